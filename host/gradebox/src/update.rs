//! Moving plugins to newer versions, knowing what that moves.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gradebox_sandbox::Role;
use gradebox_suite::{Code, Found, Limits, LockedPlugin, Moving, PluginPin, Suite};
use serde::Serialize;

use crate::judge::Judges;
use crate::locking::Loaded;
use crate::outputs::Outputs;
use crate::run::Plan;
use crate::supply::{Freshness, Supply};
use crate::{
    Change, Comparison, Digest, Error, Event, Flips, GradeFlip, Gradebox, Halt, JudgeOptions, Lock,
    LockPolicy, Result, Run, Status,
};

/// What to update, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct UpdateOptions {
    /// Of graders and generators. None is all.
    pub names: Vec<String>,
    /// First grade this run's outputs with the new versions.
    pub against: Option<PathBuf>,
    /// Leave the lock alone.
    pub dry_run: bool,
    /// How judges are asked.
    pub judges: JudgeOptions,
}

/// What an update does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// The suite's name.
    pub suite: String,
    /// The revision that it comes to.
    pub revision: Digest,
    /// Whether the lock now has that.
    pub written: bool,
    /// The plugins that move, by the suite's names for them.
    pub upgrades: BTreeMap<String, Upgrade>,
    /// All that differs from the lock before.
    pub changes: Vec<Change>,
    /// How the run that it was tried against would have come out.
    pub against: Option<Rehearsal>,
    /// Why the new versions cannot be used as the suite stands.
    #[serde(skip)]
    pub refusal: Option<Error>,
}

/// One plugin, before and after.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Upgrade {
    /// As it was locked.
    pub from: PluginPin,
    /// As it will be.
    pub to: PluginPin,
    /// What it can ask for, or says that it needs, and did not before. None is granted by this.
    pub new_capabilities: Vec<String>,
}

/// An earlier run, against its own outputs under the new versions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rehearsal {
    /// The figures.
    pub comparison: Comparison,
    /// The verdicts.
    #[serde(flatten)]
    pub flips: Flips,
}

impl Gradebox {
    /// Moves plugins of the suite at `path` to the newest versions that its manifest allows. The
    /// lock is written last, and only if nothing is refused.
    pub fn update(&self, path: &Path, options: &UpdateOptions) -> Result<Update> {
        let earlier = options.against.as_deref().map(Run::open).transpose()?;
        let moving =
            if options.names.is_empty() { Moving::All } else { Moving::Named(&options.names) };
        let (suite, lock) = self.freeze(path, LockPolicy::Draft, Freshness::Newest, moving)?;
        let Some(stored) = suite.lock.clone() else {
            return Err(Error::new("the suite has no lock to update")
                .help("`gradebox lock` writes one, with the newest versions"));
        };
        let mut update = Update {
            suite: lock.suite.clone(),
            revision: lock.revision,
            written: false,
            upgrades: self.upgrades(&suite, &stored, &lock)?,
            changes: stored.changes(&lock),
            against: None,
            refusal: None,
        };
        let suite = match self.seat(suite, lock, LockPolicy::Draft) {
            Ok(suite) => suite,
            Err(refusal) => {
                return Ok(Update {
                    refusal: Some(refusal.note("the lock was left as it was")),
                    ..update
                });
            }
        };
        update.changes = stored.changes(&suite.panel.lock);
        if let Some(earlier) = earlier {
            if earlier.record.plan.revision != stored.revision {
                let warning = Error::new(
                    "the run is not of the revision that is locked, so more than this update may move its verdicts",
                );
                self.tell(Event::Warning(&warning));
            }
            let rehearsal = self.rehearse(&suite, &earlier, &options.judges)?;
            update.refusal = rehearsal.refusal();
            update.against = Some(rehearsal);
        }
        if !options.dry_run && update.refusal.is_none() {
            suite.write_lock(false)?;
            update.written = true;
        }
        Ok(update)
    }

    fn upgrades(&self, suite: &Suite, old: &Lock, new: &Lock) -> Result<BTreeMap<String, Upgrade>> {
        let (supply, mut upgrades) = (self.supply(Some(&suite.folder)), BTreeMap::new());
        for (name, found) in &suite.plugins {
            let Some((old, new)) = old.graders.get(name).zip(new.graders.get(name)) else {
                continue;
            };
            let upgrade =
                self.upgrade(suite, &supply, [old, new], found, (Role::Grader, &new.rules.limits))?;
            upgrades.extend(upgrade.map(|upgrade| (name.clone(), upgrade)));
        }
        for (generator, found) in &suite.generators {
            let Some((old, new)) =
                old.generators.get(&generator.name).zip(new.generators.get(&generator.name))
            else {
                continue;
            };
            let upgrade = self.upgrade(
                suite,
                &supply,
                [old, new],
                found,
                (Role::Generator, &new.rules.limits),
            )?;
            upgrades.extend(upgrade.map(|upgrade| (generator.name.clone(), upgrade)));
        }
        Ok(upgrades)
    }

    fn upgrade<T>(
        &self,
        suite: &Suite,
        supply: &Supply<'_>,
        [old, new]: [&LockedPlugin<T>; 2],
        found: &Found,
        (role, limits): (Role, &Limits),
    ) -> Result<Option<Upgrade>> {
        if (old.plugin.digest, &old.script) == (new.plugin.digest, &new.script) {
            return Ok(None);
        }
        // Every script has its runtime's imports, so only what it says of itself tells two apart.
        let asks = |mut code: Code, source: &str| {
            supply.fetch_wheels(&mut code)?;
            let ready = self.load(&code, source, limits)?;
            let mut description = ready.describe(role)?;
            description.needs.extend(ready.plugin.reach().into_iter().filter(|_| !ready.is_script));
            Ok::<_, Error>(description)
        };
        let now = asks(found.code.clone(), &new.source)
            .map_err(|error| error.within(format_args!("`{}`", new.source)))?;
        // If the old one cannot be had any more, all that the new one asks for is listed.
        let before = old.found(&suite.folder, supply).and_then(|code| asks(code, &old.source).ok());
        let before = before.map(|before| before.needs).unwrap_or_default();
        Ok(Some(Upgrade {
            from: old.plugin.clone(),
            new_capabilities: now.needs.difference(&before).map(ToString::to_string).collect(),
            to: PluginPin { name: now.name, version: now.version, digest: new.plugin.digest },
        }))
    }

    fn rehearse(&self, suite: &Loaded, earlier: &Run, options: &JudgeOptions) -> Result<Rehearsal> {
        let panel = &suite.panel;
        let (source, rows) = Outputs::open(earlier.path(), panel.lock.workspace_patterns()?)?;
        let source = source.only(panel.cases.iter());
        let judges = Judges::new(
            self,
            &panel.lock,
            Some((&suite.folder, &suite.manifest)),
            Some(earlier),
            options,
        )?;
        let plan = Plan::of_suite(suite, source.origin())?;
        self.with_regraded(panel, judges, plan, (source, rows), None, |regraded| {
            Ok(Rehearsal {
                comparison: Comparison::of([earlier, &regraded])?,
                flips: regraded.flips_since(earlier)?,
            })
        })
    }
}

impl Rehearsal {
    fn refusal(&self) -> Option<Error> {
        let is_new_error = |grade: &&GradeFlip| grade.after == Some(Status::Error);
        let broken = self
            .flips
            .flipped
            .iter()
            .flat_map(|flip| flip.grades.values())
            .filter(is_new_error)
            .count();
        (broken > 0).then(|| {
            Error::new(format!("the new versions turn {broken} of the run's grades into errors"))
                .halting(Halt::Pause)
                .note("the lock was left as it was")
                .help("mend the suite; or update without `--against` to take them anyway")
        })
    }
}
