//! Grading saved outputs into a run.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gradebox_suite::{Blobs, Output, RUNS_FOLDER, Row};

use crate::locking::Loaded;
use crate::outputs::Outputs;
use crate::panel::Panel;
use crate::run::{FORMAT, RunWriter};
use crate::tally::Tally;
use crate::{
    Attempt, Digest, Error, Event, Gradebox, LockPolicy, Place, Result, Run, RunRecord, pipeline,
};

/// How to grade.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GradeOptions {
    /// A new or empty folder for the run. By default, a new one in the suite's `runs/`.
    pub out: Option<PathBuf>,
    /// What to do about the suite's lock.
    pub lock: LockPolicy,
    /// Leave out a case that has no output, instead of counting it as an error.
    pub partial: bool,
}

/// A result with all that can be made of it on a worker.
struct Graded {
    position: usize,
    attempt: Attempt,
    digest: Digest,
    line: Vec<u8>,
    blobs: Blobs,
}

impl Gradebox {
    /// Grades `outputs`, a file or an earlier run, with the suite at `suite`. If it fails, it leaves
    /// no run and no lock.
    pub fn grade(&self, suite: &Path, outputs: &Path, options: &GradeOptions) -> Result<Run> {
        let Loaded { panel, folder, stored, .. } = self.load_suite(suite, options.lock)?;
        let (source, rows, origin) = Outputs::open(outputs, panel.lock.workspace_patterns()?)?;
        let mut writer =
            RunWriter::create(options.out.as_deref(), folder.join(RUNS_FOLDER), &panel)?;
        let mut tally = Tally::new(&panel.lock, &panel.cases);

        let work = |row: Row| {
            source
                .read(&row)?
                .map(|output| Ok((grade(&panel, output, &row)?, row.place())))
                .transpose()
        };
        pipeline::for_each(self.options.jobs, rows, work, |graded| {
            self.tell(Event::Graded);
            graded.map_or(Ok(()), |(graded, place)| graded.record(place, &mut tally, &mut writer))
        })?;
        source.warning().iter().for_each(|warning| self.tell(Event::Warning(warning)));

        if let Some((fewest, most)) = tally.uneven_trials() {
            let warning = Error::new(format!("cases have from {fewest} to {most} outputs each"))
                .note("the pass rate is over trials, so a case with more of them counts for more");
            self.tell(Event::Warning(&warning));
        }

        let ungraded = tally.ungraded();
        if options.partial && ungraded.len() == panel.cases.len() {
            return Err(Error::new("there are no outputs to grade").at(Place::file(outputs)));
        }
        for (position, case) in ungraded.into_iter().filter(|_| !options.partial) {
            let missing = Graded::new(position, panel.missing(case), Blobs::new());
            missing.record(Place::file(outputs), &mut tally, &mut writer)?;
        }

        let (summary, digest) = tally.finish();
        if stored.is_none() && options.lock == LockPolicy::Create {
            panel
                .lock
                .write(folder.path())
                .map_err(|error| error.help("`--draft` grades without writing a lock"))?;
        }
        let record = RunRecord {
            format: FORMAT,
            created: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            gradebox: env!("CARGO_PKG_VERSION").into(),
            engine: gradebox_sandbox::engine_version(),
            suite: panel.lock.suite.clone(),
            revision: panel.lock.revision,
            digest,
            draft: options.lock == LockPolicy::Draft,
            partial: summary.ungraded_cases > 0,
            source: origin,
            results_file: writer.results_digest(),
            summary,
        };
        writer.finish(record)
    }
}

fn grade(panel: &Panel, output: Output, row: &Row) -> Result<Graded> {
    let position = panel.position(&output.case).map_err(|error| error.at(row.place()))?;
    let attempt = panel.grade(&panel.cases[position], output.trial, output.response, &output.blobs);
    Ok(Graded::new(position, attempt, output.blobs))
}

impl Graded {
    fn new(position: usize, attempt: Attempt, blobs: Blobs) -> Self {
        let mut line = serde_json::to_vec(&attempt).expect("every key is text");
        line.push(b'\n');
        Self { position, digest: attempt.digest(), attempt, line, blobs }
    }

    fn record(self, place: Place, tally: &mut Tally<'_>, writer: &mut RunWriter) -> Result<()> {
        let Attempt { case, trial, .. } = &self.attempt;
        tally.add(self.position, &self.attempt, self.digest, place.line.unwrap_or(0)).map_err(
            |first| {
                Error::new(format!("duplicate output for case `{case}`, trial {trial}"))
                    .at(place)
                    .note(format!("the first is on line {first}"))
                    .help("number the outputs of one case with `trial`: 0, 1, 2 and so on")
            },
        )?;
        writer.store(&self.blobs)?;
        writer.append(&self.line)
    }
}
