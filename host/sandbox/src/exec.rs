//! The types through which a call's state refers to the instances that `exec` runs.
//!
//! `exec` runs a driver, which the grader supplies, and a submission, which is the code under test.
//! The traits here keep a call's state independent of `exec_runtime`, which makes calls of its own.

use std::sync::Arc;
use std::time::Duration;

use wasmtime::Result;

use crate::bindings::imports::exec::Stop;
use crate::failure::CallFailure;
use crate::limits::CallLimits;
use crate::log::PluginLog;

/// All the tests of one grade together may use this many times the fuel of one.
const TOTAL_BUDGETS: u64 = 100;

/// A runtime that can run both sides of `exec`, with the limits of each side in one grade.
#[derive(Clone)]
pub struct Executor(pub(crate) Arc<dyn ExecBackend>);

impl Executor {
    /// Runs `driver` on `input` with no submission, as a call of its own under `limits`.
    pub fn run_alone(
        &self,
        driver: &str,
        input: String,
        limits: CallLimits,
    ) -> Result<String, CallFailure> {
        self.0.run_alone(driver, input, limits)
    }
}

/// Runs a grader's test driver against submitted code.
pub(crate) trait ExecBackend: Send + Sync {
    /// Runs `driver` on `input`, against the submission in `source`. Adds to the grade's `usage`
    /// and `log`.
    fn run(
        self: Arc<Self>,
        driver: &str,
        source: String,
        input: String,
        usage: &mut ExecUsage,
        log: &mut PluginLog,
    ) -> Result<Result<String, Stop>>;

    fn run_alone(
        &self,
        driver: &str,
        input: String,
        limits: CallLimits,
    ) -> Result<String, CallFailure>;
}

/// A driver's connection to its submission.
pub(crate) trait SubmissionHandle: Send {
    /// Passes `request` to the submission, and returns its reply. Adds to the driver's `usage`.
    fn call(&mut self, request: &[u8], usage: &mut ExecUsage) -> Result<Result<Vec<u8>, Stop>>;

    /// Renews the submission's fuel and timeout. If it has stopped, it stays so until a restart.
    fn start_test(&mut self) -> Result<()>;

    /// Releases the submission's instance, so that the next request gets a pristine one.
    fn restart(&mut self);

    /// Releases the submission's instance, and adds what it used to the grade's `usage`.
    fn finish(self: Box<Self>, usage: &mut ExecUsage);
}

/// What the drivers and submissions of one call have used so far.
#[derive(Default)]
pub(crate) struct ExecUsage {
    pub(crate) driver_fuel: u64,
    pub(crate) submission_fuel: SubmissionFuel,
    /// Whether a driver or a submission ran out of stack.
    pub(crate) overflowed: bool,
    /// Time spent waiting for tests that have their own timeouts. It extends the call's timeout.
    pub(crate) extra_time: Duration,
}

/// The fuel that a submission has used, and how much more it may use.
#[derive(Clone, Copy, Default)]
pub(crate) struct SubmissionFuel {
    pub(crate) spent: u64,
    /// What `spent` may reach in the current test. `None` until the driver starts a test.
    pub(crate) ceiling: Option<u64>,
    /// How many tests have run out of fuel.
    pub(crate) exhausted: u32,
}

impl SubmissionFuel {
    pub(crate) fn left(&self, limits: &CallLimits) -> u64 {
        self.ceiling.unwrap_or(limits.fuel).saturating_sub(self.spent)
    }

    /// Gives the next test its fuel. Each test that runs out halves the fuel of those after it, so
    /// code that never ends takes at most twice as long on many tests as on one.
    pub(crate) fn start_test(&mut self, limits: &CallLimits) {
        let fuel = limits.fuel.checked_shr(self.exhausted).unwrap_or(0);
        let total = limits.fuel.saturating_mul(TOTAL_BUDGETS);
        self.ceiling = Some(self.spent.saturating_add(fuel).min(total));
    }
}
