//! `gradebox health`: checks whether a suite's score still means what it used to.

use std::path::Path;

use gradebox_analysis::health::assess_health;
use gradebox_core::Result;

pub use gradebox_analysis::health::{
    AlarmState, CaseLists, ChartPoint, DriftBasis, DriftReport, HealthFinding, HealthOptions,
    HealthReport, InputRegion, Monitor,
};

use crate::host::Gradebox;
use crate::traces::{self, TraceVerdicts};

impl Gradebox {
    /// Reads the runs of the suite at `path`, and checks them against the thresholds in its manifest.
    pub fn health(&self, path: &Path, options: &HealthOptions) -> Result<HealthReport> {
        let (suite, lock) = self.engine.current_suite(path)?;
        let mut verdicts = TraceVerdicts::default();
        let path = options.production.as_deref();
        let traces = path.map(|path| traces::open(path, &mut verdicts, &self.engine.reporter));
        assess_health(&suite, lock, options, traces.transpose()?)
    }
}
