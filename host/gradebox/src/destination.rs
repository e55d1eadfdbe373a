//! What `grade` and `run` share: where the run goes, and whether it is a new one.

use std::path::PathBuf;

use gradebox_suite::{Folder, RUNS_FOLDER};

use crate::locking::Loaded;
use crate::run::{PLAN_FILE, Plan, RunWriter, is_run, runs_of};
use crate::{Error, Event, Gradebox, Result};

/// Where a run is written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Destination {
    /// A new or empty folder. By default, a new one in the suite's `runs/`.
    pub out: Option<PathBuf>,
    /// Go on with the run at `out`, or start it if there is none yet. Without `out`, go on with the
    /// suite's newest of the same kind. Errors that may pass are tried again.
    pub resume: bool,
}

impl Destination {
    /// The run to go on with, if any. `is_same_kind` picks among the suite's own.
    pub(crate) fn resumed(
        &self,
        suite: &Folder,
        is_same_kind: impl Fn(&Plan) -> bool,
    ) -> Result<Option<Folder>> {
        match (&self.out, self.resume) {
            (_, false) => Ok(None),
            (Some(out), true) => Ok(Folder::open_ambient(out).ok().filter(is_run)),
            (None, true) => {
                let runs = runs_of(suite)
                    .into_iter()
                    .filter(|run| Plan::read(run).is_ok_and(|plan| is_same_kind(&plan)));
                runs.max_by_key(|run| run.has(PLAN_FILE)).map(Some).ok_or_else(|| {
                    Error::new("the suite has no such run to resume")
                        .help("give the run's folder: `--resume RUN`")
                })
            }
        }
    }
}

impl Gradebox {
    pub(crate) fn writer(
        &self,
        suite: &Loaded,
        plan: Plan,
        destination: &Destination,
        resumed: Option<Folder>,
    ) -> Result<RunWriter> {
        let writer = match resumed {
            Some(folder) => RunWriter::resume(folder, plan, &suite.panel),
            None => RunWriter::create(
                destination.out.as_deref(),
                &suite.folder.join(RUNS_FOLDER),
                plan,
                &suite.panel,
            ),
        }?;
        self.tell(Event::Writing(writer.folder().path()));
        Ok(writer)
    }
}
