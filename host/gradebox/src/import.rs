//! `gradebox import`: makes a suite from another tool's log, and grades the log's outputs with it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use gradebox_analysis::calibration::Disagreement;
use gradebox_core::{Error, Folder, Place, Result};
use gradebox_engine::LockPolicy;
use gradebox_logs::{CASES_FILE, Log, OUTPUTS_FILE, Trace, Traces};
use gradebox_record::{Attempt, Run, Status};
use serde::Serialize;

pub use gradebox_logs::LogFormat;

use crate::grade::GradeOptions;
use crate::host::Gradebox;
use crate::init::{NewFiles, write_new};

/// The result of importing another tool's log as a suite.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// The format of the log, which tells the tool that wrote it.
    pub format: LogFormat,
    /// The files that the import wrote.
    pub files: Vec<PathBuf>,
    /// The number of cases in the log.
    pub cases: usize,
    /// The number of outputs in the log.
    pub outputs: usize,
    /// The standard graders that replace the log's scorers, by name.
    pub mapped: BTreeMap<String, ScorerMapping>,
    /// The log's scorers that no grader replaces, each with the reason.
    pub unmapped: BTreeMap<String, String>,
    /// The parts of the log that could not be read.
    pub problems: Vec<String>,
    /// A draft run of the log's outputs, or `None` if no scorer has a grader.
    #[serde(skip)]
    pub run: Option<Run>,
}

/// The standard grader that replaces one of an imported log's scorers, and where their verdicts differ.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ScorerMapping {
    /// The grader's `use` value in the new suite.
    #[serde(rename = "use")]
    pub source: String,
    /// The number of outputs that have a verdict from both the grader and the scorer.
    pub compared: u64,
    /// The outputs on which the grader and the scorer differ. Each label is the scorer's verdict.
    pub disagreements: Vec<Disagreement>,
}

impl Gradebox {
    /// Writes a suite, outputs and labels from the log at `path` into `folder`, and overwrites nothing.
    /// It leaves the suite unlocked, since its graders are only a proposal.
    pub fn import(&self, path: &Path, folder: &Path) -> Result<ImportReport> {
        path.metadata().map_err(|cause| Error::io("read", path, cause))?;
        let format = LogFormat::detect_ambient(path).ok_or_else(|| {
            Error::new("this is no log that gradebox knows").at(Place::file(path)).help(
                "give Inspect's `.eval` or `.json`, promptfoo's results, lm-eval's `samples_*.jsonl`, \
                 OpenAI's batch output, an ATIF trajectory, a Harbor job's folder, or traces as JSON from \
                 OpenTelemetry, Tempo, Jaeger, Phoenix or Langfuse",
            )
        })?;
        if format == LogFormat::Traces {
            return import_traces(path, folder);
        }
        let log = format.read_ambient(path)?;
        let files: NewFiles =
            log.files().into_iter().map(|(name, text)| (name.into(), text.into())).collect();
        let files = write_new(folder, &files)?;
        let mapping = |(name, source)| {
            (name, ScorerMapping { source, compared: 0, disagreements: Vec::new() })
        };
        let mut mapped: BTreeMap<_, _> = log.graders().into_iter().map(mapping).collect();
        let options = GradeOptions { lock: LockPolicy::Draft, ..GradeOptions::default() };
        let mut run = None;
        if !mapped.is_empty() {
            let note = "the files were written; mend this, and `gradebox grade` them";
            let graded = self.grade(folder, &folder.join(OUTPUTS_FILE), &options);
            compare_verdicts(
                &log,
                run.insert(graded.map_err(|error| error.note(note))?),
                &mut mapped,
            )?;
        }
        Ok(ImportReport {
            format,
            files,
            cases: log.cases(),
            outputs: log.outputs(),
            problems: log.problems(),
            unmapped: log.unmapped,
            mapped,
            run,
        })
    }
}

/// Makes a case and an output of each trace. No grader is proposed, since traces say nothing of how to grade.
fn import_traces(path: &Path, folder: &Path) -> Result<ImportReport> {
    let mut traces = Traces::open_ambient(path)?;
    let first = traces.next().transpose()?;
    let manifest =
        Log::new(path).files().into_iter().map(|(name, text)| (name.into(), text.into()));
    let empty = [CASES_FILE, OUTPUTS_FILE].map(|name| (name.into(), Vec::new()));
    let files = write_new(folder, &manifest.chain(empty).collect())?;
    let written = append_traces(first.map(Ok).into_iter().chain(&mut traces), folder);
    // A file that was cut short could pass for complete.
    let cases =
        written.inspect_err(|_| files.iter().for_each(|file| drop(fs::remove_file(file))))?;
    let (format, problems, run) = (LogFormat::Traces, traces.problems(), None);
    let (mapped, unmapped) = Default::default();
    Ok(ImportReport { format, files, cases, outputs: cases, mapped, unmapped, problems, run })
}

fn append_traces(traces: impl Iterator<Item = Result<Trace>>, folder: &Path) -> Result<usize> {
    let failed = |cause| Error::io("write the suite in", folder, cause);
    let open = |name| Folder::open_ambient(folder)?.open_to_append(name).map(BufWriter::new);
    let (mut cases, mut outputs, mut count) = (open(CASES_FILE)?, open(OUTPUTS_FILE)?, 0);
    for trace in traces {
        let trace = trace?;
        cases.write_all(trace.case_line().as_bytes()).map_err(failed)?;
        outputs.write_all(trace.output_line(&trace.id, 0).as_bytes()).map_err(failed)?;
        count += 1;
    }
    cases.flush().and(outputs.flush()).map_err(failed).map(|()| count)
}

fn compare_verdicts(
    log: &Log,
    run: &Run,
    mapped: &mut BTreeMap<String, ScorerMapping>,
) -> Result<()> {
    for attempt in run.results()? {
        let Attempt { case, trial, grades, .. } = attempt?;
        for (name, grade) in &grades {
            let Some(mapping) = mapped.get_mut(name) else { continue };
            let Some(passed) = log.verdict(&case, trial, name) else { continue };
            let label = if passed { Status::Pass } else { Status::Fail };
            mapping.compared += 1;
            if grade.status != label {
                let (case, status, reason) =
                    (case.clone(), grade.status, grade.explanation().into());
                mapping.disagreements.push(Disagreement { case, trial, label, status, reason });
            }
        }
    }
    Ok(())
}
