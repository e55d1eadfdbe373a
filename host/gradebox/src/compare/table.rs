//! A run, boiled down to a few numbers for each case.

use gradebox_stats::Mean;
use gradebox_suite::{Hasher, Patterns};

use crate::{Attempt, Case, Cases, Error, Lock, Result, Run, Status};

pub(crate) struct Table {
    pub(crate) lock: Lock,
    pub(crate) cases: Cases,
    /// In the order of the cases.
    pub(crate) rows: Vec<Line>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Line {
    pub(crate) trials: u32,
    pub(crate) passes: u32,
    pub(crate) errors: u32,
    pub(super) score: Mean,
    /// A sum of hashes, so that the order of the trials cannot matter.
    pub(crate) outputs: u64,
}

impl Table {
    /// Each run keeps only the files that its own graders are granted, so of a workspace only what
    /// the `other` run would also have kept counts as output.
    pub(crate) fn read(run: &Run, other: &Lock) -> Result<Self> {
        run.check_files()?;
        let (cases, shared_files) = (run.cases()?, other.workspace_patterns()?);
        let mut rows = vec![Line::default(); cases.len()];
        for attempt in run.results()? {
            let attempt = attempt?;
            let position = cases.position(&attempt.case).ok_or_else(|| {
                Error::new(format!(
                    "`{}` has a result for the unknown case `{}`",
                    run.path().display(),
                    attempt.case
                ))
            })?;
            rows[position].add(&attempt, &shared_files);
        }
        Ok(Self { lock: run.lock()?, cases, rows })
    }

    /// The line of a case that asks just what `case` does, if it has any trials.
    pub(crate) fn line_for(&self, case: &Case) -> Option<Line> {
        let position = self.cases.position(&case.id)?;
        let own = &self.cases[position];
        let asks_the_same =
            (&own.input, &own.setup, &own.files) == (&case.input, &case.setup, &case.files);
        Some(self.rows[position]).filter(|line| asks_the_same && line.trials > 0)
    }

    /// The line of the case `id`, if it is just as `other` pins it and has any trials.
    pub(crate) fn unchanged_line(&self, id: &str, other: &Lock) -> Option<Line> {
        let line = self.rows[self.cases.position(id)?];
        (line.trials > 0 && self.pins_alike(id, other)).then_some(line)
    }

    pub(super) fn pins_alike(&self, id: &str, other: &Lock) -> bool {
        self.lock.cases.get(id) == other.cases.get(id)
    }

    pub(super) fn graded_cases(&self) -> usize {
        self.rows.iter().filter(|line| line.trials > 0).count()
    }
}

impl Line {
    fn add(&mut self, attempt: &Attempt, shared_files: &Patterns) {
        self.trials += 1;
        self.passes += u32::from(attempt.status == Status::Pass);
        self.errors += u32::from(attempt.status == Status::Error);
        attempt.score.into_iter().for_each(|score| self.score.add(score));
        let files =
            attempt.workspace.iter().flatten().filter(|(path, _)| shared_files.matches(path));
        let hasher = attempt.hash_response(Hasher::labelled("output"), files);
        self.outputs = self.outputs.wrapping_add(hasher.finish().seed());
    }

    pub(crate) fn rate(self) -> f64 {
        f64::from(self.passes) / f64::from(self.trials)
    }

    /// The rate without its outages. Errors that `other` has too cancel out.
    pub(crate) fn had_errors_passed(self, other: Self) -> f64 {
        let errors = |line: Self| f64::from(line.errors) / f64::from(line.trials);
        (self.rate() + (errors(self) - errors(other)).max(0.0)).min(1.0)
    }
}
