//! Where outputs come from: a file, or an earlier run.

use std::path::Path;

use gradebox_suite::{Output, OutputReader, Patterns, Row, Rows};

use crate::run::RESULTS_FILE;
use crate::{Attempt, Error, Origin, Result, Run};

pub(crate) enum Outputs {
    File(OutputReader),
    Run {
        run: Box<Run>,
        granted: Patterns,
        /// A granted pattern that the run did not keep the files of.
        unkept: Option<String>,
    },
}

impl Outputs {
    /// Of each workspace, only what `granted` matches will be read.
    pub(crate) fn open(path: &Path, granted: Patterns) -> Result<(Self, Rows, Origin)> {
        let name = |path: &Path| {
            path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
        };
        if !Run::is_named_by(path) {
            let (reader, rows) = OutputReader::open_ambient(path, granted)?;
            return Ok((Self::File(reader), rows, Origin::File { name: name(path) }));
        }
        let run = Run::open(path)?;
        run.check_results_file()?;
        let kept = run.lock()?.workspace_patterns()?;
        let is_kept = |pattern: &&String| kept.texts().iter().any(|kept| covers(kept, pattern));
        let unkept = granted.texts().iter().find(|pattern| !is_kept(pattern)).cloned();
        let (rows, origin) = (
            run.rows(RESULTS_FILE)?,
            Origin::Run { name: name(run.path()), digest: run.record.digest },
        );
        Ok((Self::Run { run: Box::new(run), granted, unkept }, rows, origin))
    }

    /// None for a result that had no output.
    pub(crate) fn read(&self, row: &Row) -> Result<Option<Output>> {
        let (run, granted, unkept) = match self {
            Self::File(reader) => return reader.read(row).map(Some),
            Self::Run { run, granted, unkept } => (run, granted, unkept),
        };
        let attempt: Attempt = row.parse()?;
        let (case, trial) = (attempt.case.clone(), attempt.trial);
        let Some(mut response) = attempt.into_response() else { return Ok(None) };
        let mut blobs = Default::default();
        if let Some(pins) = &mut response.workspace {
            if let Some(pattern) = unkept {
                return Err(Error::new(format!(
                    "the run did not keep the files of a workspace that `{pattern}` matches"
                ))
                .at(row.place())
                .help("grade the original outputs, whose workspaces are whole"));
            }
            pins.retain(|path, _| granted.matches(path));
            blobs = run.blobs(pins)?;
        }
        Ok(Some(Output { case, trial, response, blobs }))
    }

    /// What was passed over in the rows read so far.
    pub(crate) fn warning(&self) -> Option<Error> {
        let Self::File(reader) = self else { return None };
        let keys: Vec<_> = reader.ignored_keys().iter().map(|key| format!("`{key}`")).collect();
        (!keys.is_empty()).then(|| {
            Error::new(format!("these keys of the outputs were ignored: {}", keys.join(", ")))
        })
    }
}

/// Whether all that the pattern `narrow` matches is plainly matched by `wide`.
fn covers(wide: &str, narrow: &str) -> bool {
    let folder =
        wide.strip_suffix("**").filter(|folder| folder.is_empty() || folder.ends_with('/'));
    wide == narrow || folder.is_some_and(|folder| narrow.starts_with(folder))
}
