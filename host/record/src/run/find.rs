//! Finds the run folder that a path from the user refers to.

use std::path::Path;

use gradebox_core::{Error, ErrorKind, Folder, Hint, Result};
use gradebox_suite::{RUNS_FOLDER, Suite};

use super::Run;
use crate::files::{INCOMING_FOLDER, OWN_NAMES, PLAN_FILE, RECORD_FILE, RESULTS_FILE, is_run};
use crate::plan::with_resume_hint;

impl Run {
    /// Whether `path` can only be meant as a run, and not as a file of outputs.
    pub fn is_named_by(path: &Path) -> bool {
        let has_beside = |file| path.with_file_name(file).exists();
        path.is_dir()
            || path.file_name().is_some_and(|name| name == RECORD_FILE)
            || (path.ends_with(RESULTS_FILE) && (has_beside(RECORD_FILE) || has_beside(PLAN_FILE)))
    }

    /// Returns the folder of the suite whose `runs/` holds this run, if there is one.
    pub fn enclosing_suite(&self) -> Option<Folder> {
        let path = self.path().canonicalize().ok()?;
        Suite::find(path.parent().filter(|runs| runs.ends_with(RUNS_FOLDER))?.parent()?).ok()
    }

    /// Opens each finished run in a suite's `runs/`. A damaged run yields an error.
    pub fn all_in(suite: &Folder) -> impl Iterator<Item = Result<Self>> + use<> {
        let finished = runs_of(suite).into_iter().filter(|run| run.has(RECORD_FILE));
        finished.map(|run| Self::open(run.path()))
    }

    /// Returns the folder of the finished run at `path`, or of the newest run if `path` is a suite.
    pub fn find(path: &Path) -> Result<Folder> {
        let folder = Self::find_even_unfinished(path)?;
        if !folder.has(RECORD_FILE) {
            let message = format!("the run at `{}` is unfinished", folder.path().display());
            return Err(with_resume_hint(Error::new(message), &folder));
        }
        Ok(folder)
    }

    /// Returns the folder of the run at `path` even if it is unfinished, or of a suite's newest finished run.
    pub fn find_even_unfinished(path: &Path) -> Result<Folder> {
        let is_inside = [RECORD_FILE, RESULTS_FILE].iter().any(|file| path.ends_with(file));
        let folder =
            Folder::open_ambient(if is_inside { path.parent().unwrap_or(path) } else { path });
        if let Some(folder) = folder.ok().filter(is_run) {
            return Ok(folder);
        }
        let Ok(suite) = Suite::find(path) else {
            if path.join(INCOMING_FOLDER).is_dir() {
                return Err(Error::new(format!(
                    "the recording at `{}` is unfinished",
                    path.display()
                ))
                .help("start the same server again, and stop it, to finish the run"));
            }
            return Err(Error::new(format!("there is no run at `{}`", path.display()))
                .help(format!("give a folder that has a `{RECORD_FILE}`, or a suite's folder for its newest run")));
        };
        // A run that cannot be read may be the newest, so an older run must not be used in its place.
        let runs =
            Self::all_in(&suite).collect::<Result<Vec<_>>>().map_err(|error| match error.kind {
                ErrorKind::Newer => error,
                _ => error.help("give the folder of the run that you mean, or remove this one"),
            })?;
        if let Some(newest) =
            runs.into_iter().max_by(|a, b| a.record.created.cmp(&b.record.created))
        {
            return Ok(newest.folder);
        }
        let path = suite.path().display();
        let error = Error::new(format!("the suite at `{path}` has no finished runs"));
        if runs_of(&suite).is_empty() {
            return Err(error.help("`gradebox grade` and `gradebox run` make one"));
        }
        Err(error.help("one is unfinished").hint(Hint::RepeatAndResume))
    }
}

/// Fails if writing to `path` would overwrite one of the files of a run or a suite.
pub fn refuse_overwriting(path: &Path) -> Result<()> {
    let is_a_runs = OWN_NAMES.iter().any(|name| path.ends_with(name))
        && [RECORD_FILE, PLAN_FILE].iter().any(|file| path.with_file_name(file).exists());
    if !is_a_runs && !Suite::owns(path) {
        return Ok(());
    }
    let owner = if is_a_runs { "run" } else { "suite" };
    Err(Error::new(format!("`{}` is part of a {owner}", path.display()))
        .help(format!("a {owner} is never overwritten: choose another name")))
}

/// Returns the folders of the runs in a suite's `runs/`, finished or not, in the order in which they were started.
pub fn runs_of(suite: &Folder) -> Vec<Folder> {
    let mut names = suite.names_in(RUNS_FOLDER);
    names.sort_by_key(|name| {
        let (time, number) = name.split_once("Z-").unwrap_or((name.trim_end_matches('Z'), "1"));
        (time.to_owned(), number.parse::<u32>().ok())
    });
    let open = |name: &String| Folder::open_ambient(&suite.join(RUNS_FOLDER).join(name)).ok();
    names.iter().filter_map(open).filter(is_run).collect()
}
