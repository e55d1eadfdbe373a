//! `gradebox grade`: grades saved outputs into a run.

pub(crate) mod destination;
pub(crate) mod judges;
pub(crate) mod outputs;
pub(crate) mod rebuild;
pub(crate) mod rows;
mod traces;

use std::collections::BTreeMap;
use std::path::Path;

use gradebox_core::{Error, Event, Result};
use gradebox_engine::LockPolicy;
use gradebox_record::{OutputOrigin, Run};

pub use self::destination::RunDestination;
pub use self::judges::JudgeOptions;
pub use gradebox_engine::JudgeBudget;
pub use gradebox_record::{CaseFilter, RunTracking, Shard};
pub use gradebox_suite::ScoreChannel;

use self::destination::{open_writer, plan_for};
use self::judges::{record_judges, suite_judges};
use self::outputs::OutputsInput;
use self::rows::{CaseSelection, RunGrader, grade_rows};
use crate::host::Gradebox;

/// Options for grading saved outputs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GradeOptions {
    /// Where the run is written.
    pub destination: RunDestination,
    /// How the suite's lock file is treated.
    pub lock: LockPolicy,
    /// Leave out a case that has no output, instead of counting it as an error.
    pub partial: bool,
    /// For each key of an output that the file has under another name, that column or dotted path.
    pub fields: BTreeMap<String, String>,
    /// Grade only the outputs for this shard of the cases.
    pub shard: Option<Shard>,
    /// Labels that say what the run measures. By default, those of the run that the outputs come from.
    pub tracking: RunTracking,
    /// The budget for judges, and the recorded replies to reuse.
    pub judges: JudgeOptions,
}

impl Gradebox {
    /// Grades `outputs`, a file or an earlier run, with the suite at `suite`. A failure leaves no new lock, and leaves
    /// a run only if a judge has already been paid.
    pub fn grade(&self, suite: &Path, outputs: &Path, options: &GradeOptions) -> Result<Run> {
        let suite = self.engine.load_suite(suite, options.lock)?;
        let revision = &suite.revision;
        let (mut source, rows) = OutputsInput::open(outputs, revision)?;
        source.rename(&options.fields)?;
        let (source, changed) = source.without_changed(&revision.cases)?;
        if let Some(first) = changed.first() {
            let warning = Error::new(format!(
                "{} of the cases, such as `{first}`, no longer ask what that run was asked, so they have no output",
                changed.len()
            ));
            self.engine.reporter.warn(&warning.help("run the target again"));
        }
        let judges = suite_judges(&self.engine, &suite, source.run(), &options.judges)?;
        let mut plan = plan_for(&suite, source.origin())?;
        let tracking = source.run().map(|run| run.record.plan.tracking.clone()).unwrap_or_default();
        let tracking = &options.tracking.clone().or(&tracking);
        let selection = CaseSelection { partial: options.partial, shard: options.shard, tracking };
        (plan.shard, plan.tracking) = (options.shard, tracking.clone());
        plan.target = source.run().and_then(|run| run.record.plan.target.clone());
        let resumed = options.destination.resumed(&suite.folder, |earlier| {
            !matches!(earlier.source, OutputOrigin::Target { .. })
                && (&earlier.source, earlier.shard) == (&plan.source, plan.shard)
        })?;
        let writer = open_writer(&suite, plan, options.destination.out.as_deref(), resumed)?;
        self.engine.reporter.send(Event::Writing(writer.folder().path()));
        writer.complete(|| {
            let judges = record_judges(judges, &writer)?;
            let grading = RunGrader::new(revision, &judges, &writer);
            let totals = grade_rows(&self.engine, &grading, &source, rows, selection)?;
            suite.write_missing_lock()?;
            Ok(totals)
        })
    }
}
