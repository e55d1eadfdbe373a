//! Writes the results that a program has graded into a run.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use gradebox_core::{Digest, Error, Folder, Result};
use gradebox_engine::LoadedSuite;
use gradebox_record::{
    Attempt, AttemptIndex, OutputOrigin, Run, RunPlan, RunWriter, exchanges, json_line,
};

use super::ScoredOutput;
use crate::grade::destination::{open_writer, plan_for};

/// A run that a program is adding results to. It can be read as a [`Run`] once it is finished.
pub struct Recording {
    suite: Arc<LoadedSuite>,
    writer: RunWriter,
    /// The case index and trial number of each result so far, but for those below `next_trials`.
    taken: HashSet<(usize, u32)>,
    /// For each case, a trial number below which all numbers are taken.
    next_trials: Vec<u32>,
    exchanges: HashSet<Digest>,
}

impl Recording {
    pub(super) fn start(suite: Arc<LoadedSuite>, out: Option<&Path>) -> Result<Self> {
        let plan = plan_for(&suite, OutputOrigin::Program)?;
        let existing = out.and_then(|out| Folder::open_ambient(out).ok());
        let unfinished = existing.filter(RunPlan::is_unfinished_recording);
        let writer = open_writer(&suite, plan, out, unfinished)?;
        let trial = |(case, trial): (&str, u32)| Ok((suite.revision.position(case)?, trial));
        let taken =
            AttemptIndex::read(writer.folder())?.trials().map(trial).collect::<Result<_>>()?;
        let exchanges = exchanges(writer.folder())?.map(|exchange| Ok(exchange?.1.digest));
        let exchanges = exchanges.collect::<Result<_>>()?;
        let next_trials = vec![0; suite.revision.cases.len()];
        Ok(Self { suite, writer, taken, next_trials, exchanges })
    }

    /// Returns the run's folder.
    pub fn path(&self) -> &Path {
        self.writer.folder().path()
    }

    /// Adds results, and writes them to disk. Fails on a trial that the recording already has.
    pub fn add<'a>(&mut self, results: impl IntoIterator<Item = &'a ScoredOutput>) -> Result<()> {
        results.into_iter().try_for_each(|scored| self.add_one(scored)).and(self.writer.flush())
    }

    fn add_one(&mut self, scored: &ScoredOutput) -> Result<()> {
        let (revision, Attempt { case, .. }) = (&self.suite.revision, &scored.attempt);
        if scored.revision != revision.lock.revision {
            let message =
                format!("the result for case `{case}` is not of this revision of the suite");
            return Err(Error::new(message));
        }
        let mut files =
            scored.attempt.workspace.iter().flatten().filter_map(|(_, pin)| pin.digest());
        if files.any(|digest| !scored.blobs.contains_key(&digest)) {
            let message =
                format!("the workspace of case `{case}` stayed in the process that graded it");
            return Err(Error::new(message).help("record it there, and `gradebox merge` the runs"));
        }
        let position = revision.position(case)?;
        let next = &mut self.next_trials[position];
        while self.taken.remove(&(position, *next)) {
            *next += 1;
        }
        let trial = if scored.is_numbered { scored.attempt.trial } else { *next };
        if trial < *next || !self.taken.insert((position, trial)) {
            return Err(Error::new(format!("duplicate result for case `{case}`, trial {trial}")));
        }
        let mut new =
            scored.exchanges.iter().filter(|exchange| self.exchanges.insert(exchange.digest));
        new.try_for_each(|exchange| self.writer.copy_exchange(exchange))?;
        self.writer.store(&scored.blobs)?;
        self.writer.append(&json_line(&Attempt { trial, ..scored.attempt.clone() }))
    }

    /// Finishes the run, which is marked as partial if some case has no result.
    pub fn finish(self) -> Result<Run> {
        self.writer.finish(self.writer.totals(&self.suite.revision.run_inputs())?)
    }
}
