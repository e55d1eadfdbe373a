//! Freezing a suite, and refusing one that has changed since.

use std::path::Path;

use gradebox_suite::{Blobs, Code, Folder, LOCK_FILE, Suite};

use crate::packages::Freshness;
use crate::panel::{Ingredients, Panel};
use crate::{Change, Error, Event, Gradebox, Lock, Place, Result};

/// What grading does about the suite's lock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LockPolicy {
    /// Write one if there is none, and refuse one that no longer matches.
    #[default]
    Create,
    /// Refuse a missing one too.
    Require,
    /// Neither check nor write it, and mark the run as a draft.
    Draft,
}

/// What locking a suite did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Locked {
    /// The lock as it now is.
    pub lock: Lock,
    /// How it differs from the one before. None if there was none.
    pub changes: Option<Vec<Change>>,
}

/// A suite that is ready to grade.
pub(crate) struct Loaded {
    pub(crate) panel: Panel,
    pub(crate) folder: Folder,
    /// The lock in that folder.
    pub(crate) stored: Option<Lock>,
    /// The content of every file that the suite names.
    pub(crate) blobs: Blobs,
}

impl Gradebox {
    /// Freezes the suite at `path`, as a new revision if anything has changed.
    pub fn lock(&self, path: &Path) -> Result<Locked> {
        let Loaded { panel, folder, stored, .. } =
            self.load_with(path, LockPolicy::Draft, Freshness::Newest)?;
        if stored.as_ref() != Some(&panel.lock) {
            panel.lock.write(folder.path())?;
        }
        Ok(Locked { changes: stored.map(|stored| stored.changes(&panel.lock)), lock: panel.lock })
    }

    pub(crate) fn load_suite(&self, path: &Path, policy: LockPolicy) -> Result<Loaded> {
        let freshness =
            if policy == LockPolicy::Draft { Freshness::Remembered } else { Freshness::Newest };
        self.load_with(path, policy, freshness)
    }

    fn load_with(&self, path: &Path, policy: LockPolicy, freshness: Freshness) -> Result<Loaded> {
        let mut suite = Suite::read(path)?;
        let may_change =
            policy == LockPolicy::Draft || (suite.lock.is_none() && policy == LockPolicy::Create);
        if may_change {
            for_each_plugin(&mut suite, |code, source| {
                self.resolve_wheels(code, source, freshness)
            })?;
        }
        let lock = Lock::new(&suite);
        let here = || Place::file(suite.folder.join(LOCK_FILE));
        // This comes first, so that a plugin that was swapped is not even compiled.
        match (&suite.lock, policy) {
            (None, LockPolicy::Require) => {
                return Err(Error::new("the suite has no lock")
                    .at(here())
                    .help("`gradebox lock` writes one"));
            }
            (None, _) | (_, LockPolicy::Draft) => {}
            (Some(stored), _) => refuse_changes(stored, &lock).map_err(|error| error.at(here()))?,
        }
        for_each_plugin(&mut suite, |code, _| self.fetch_wheels(code))?;
        if may_change {
            suite.warnings().iter().for_each(|warning| self.tell(Event::Warning(warning)));
        }
        let Suite { folder, manifest, lock: stored, cases, code, blobs, .. } = suite;
        let panel = self
            .panel(Ingredients { lock, cases, code, blobs: blobs.clone() }, &|keys| {
                manifest.place(keys)
            })?;
        Ok(Loaded { panel, folder, stored, blobs })
    }
}

fn for_each_plugin(suite: &mut Suite, step: impl Fn(&mut Code, &str) -> Result<()>) -> Result<()> {
    suite.code.iter_mut().try_for_each(|(name, code)| {
        step(code, &suite.manifest.graders[name].0.to_string()).map_err(|error| {
            error
                .within(format_args!("grader `{name}`"))
                .at(suite.manifest.place(&["graders", name, "use"]))
        })
    })
}

fn refuse_changes(stored: &Lock, now: &Lock) -> Result<()> {
    let changes = stored.changes(now);
    let error = match changes.first() {
        Some(first) => Error {
            notes: describe(&changes).into_iter().skip(1).collect(),
            ..Error::new(format!("{first} since the suite was locked"))
        },
        None if stored.revision != now.revision => {
            Error::new("the lock's `revision` is not that of what it pins")
        }
        None => return Ok(()),
    };
    Err(error.help("`gradebox lock` accepts this as a new revision; `--draft` grades without touching the lock"))
}

impl Locked {
    /// The changes as lines for people, cut short if there are many.
    pub fn describe_changes(&self) -> Vec<String> {
        describe(self.changes.as_deref().unwrap_or_default())
    }
}

pub(crate) fn describe(changes: &[Change]) -> Vec<String> {
    const MOST: usize = 10;
    let mut lines = Vec::new();
    for change in changes.iter().take(MOST) {
        lines.push(change.to_string());
        lines.extend(change.details.iter().map(|detail| format!("  {detail}")));
    }
    lines.extend((changes.len() > MOST).then(|| format!("and {} more", changes.len() - MOST)));
    lines
}
