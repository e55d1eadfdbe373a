//! Tests a suite's graders, whoever wrote them.

mod advice;
mod answers;
mod calibration;
mod probes;
mod report;
mod store;

use std::path::Path;

use serde::Serialize;

pub(crate) use self::calibration::fingerprint;
pub use self::calibration::{Calibration, Disagreement, Labelled, Rate};
pub use self::report::{Example, Finding, ProbeCount};
pub(crate) use self::store::{agreements, read_all as calibrations};
use crate::judge::Judges;
use crate::locking::Loaded;
use crate::outputs::Outputs;
use crate::{Digest, Event, Gradebox, JudgeOptions, LockPolicy, Result, pipeline};

/// What else to check.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CheckOptions {
    /// Outputs with trusted verdicts, to measure agreement with.
    pub labelled: Option<Labelled>,
    /// How judges are asked.
    pub judges: JudgeOptions,
}

/// What checking a suite found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// The suite's name.
    pub suite: String,
    /// Of the suite as it is now, locked or not.
    pub revision: Digest,
    /// How many cases it has.
    pub cases: usize,
    /// How many were probed. Of those that have a judge, only a sample is.
    pub probed_cases: usize,
    /// What is wrong with the graders. If there is nothing, they passed.
    pub findings: Vec<Finding>,
    /// What may be wrong with the suite.
    pub warnings: Vec<Finding>,
    /// How each probe went.
    pub probes: Vec<ProbeCount>,
    /// The share of the cases that doing nothing passes.
    pub doing_nothing_passes: f64,
    /// The one that was just made, or else those that are stored and still hold.
    pub calibrations: Vec<Calibration>,
}

impl Gradebox {
    /// Checks the suite at `path` as it is now. It writes nothing but a calibration.
    pub fn check(&self, path: &Path, options: &CheckOptions) -> Result<Checked> {
        let Loaded { panel, folder, manifest, blobs, .. } =
            self.load_suite(path, LockPolicy::Draft)?;
        let open = |labelled: &Labelled| {
            Outputs::open(&labelled.outputs, panel.lock.workspace_patterns()?)
        };
        let outputs = options.labelled.as_ref().map(open).transpose()?;
        let source = outputs.as_ref().and_then(|(outputs, _)| outputs.run());
        let judges =
            Judges::new(self, &panel.lock, Some((&folder, &manifest)), source, &options.judges)?;
        let mut report = report::Report::default();
        let calibration = options.labelled.as_ref().zip(outputs);
        let calibration = calibration
            .map(|(labelled, outputs)| {
                self.calibrate(&panel, &judges, labelled, outputs, &mut report)
            })
            .transpose()?;

        let prober = probes::Prober::new(&panel, &blobs, &judges);
        let probed_cases = prober.positions();
        let (pace, positions) =
            (judges.pace(self.options.jobs), probed_cases.iter().copied().map(Ok));
        pipeline::for_each(
            pace,
            positions,
            |position| prober.probe(position),
            |probed| {
                self.tell(Event::Graded);
                probed.into_iter().for_each(|probed| report.add(&panel, probed));
                Ok(())
            },
        )?;

        let (stored, lapsed) = store::sorted(&folder, &panel.lock)?;
        if let Some(calibration) = &calibration {
            store::write(&folder, calibration)?;
        }
        let is_replaced =
            |name: &String| calibration.as_ref().is_some_and(|new| new.name() == *name);
        let lapsed = lapsed.into_iter().filter(|name| !is_replaced(name));
        let (findings, mut warnings, probes, doing_nothing) = report.finish();
        warnings
            .extend(advice::on_cases(&panel.cases).into_iter().chain(lapsed.map(advice::lapsed)));
        Ok(Checked {
            suite: panel.lock.suite.clone(),
            revision: panel.lock.revision,
            cases: panel.cases.len(),
            probed_cases: probed_cases.len(),
            doing_nothing_passes: doing_nothing as f64 / probed_cases.len() as f64,
            calibrations: calibration.map_or(stored, |new| vec![new]),
            findings,
            warnings,
            probes,
        })
    }
}
