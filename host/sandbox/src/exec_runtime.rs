//! Runs a driver and a submission, each on an instance of its own, and relays bytes between them.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use wasmtime::Result;

use crate::access::CallAccess;
use crate::bindings::imports::exec::{Cause, Stop};
use crate::call::Call;
use crate::component::LinkedComponent;
use crate::exec::{ExecBackend, ExecUsage, SubmissionFuel, SubmissionHandle};
use crate::failure::{CallFailure, FailureKind, GuestExit};
use crate::instance::GuestExports;
use crate::limits::CallLimits;
use crate::log::PluginLog;
use crate::sandbox::Sandbox;
use crate::setup_cache::SetupCache;
use crate::time_slice;

/// The script runtime on which drivers and submissions run, each under `limits`.
#[derive(Clone)]
pub(crate) struct ExecRuntime {
    sandbox: Sandbox,
    component: Arc<LinkedComponent>,
    limits: CallLimits,
    /// The source of the first driver that was run. A grader usually has only one.
    first_driver: Arc<OnceLock<String>>,
    /// The snapshot of the runtime with the top level of `first_driver` run.
    driver_setup: Arc<SetupCache>,
}

/// An instance of the runtime that runs either a driver or a submission.
struct ExecInstance {
    call: Call,
    exports: Arc<GuestExports>,
}

struct Submission {
    runtime: Arc<ExecRuntime>,
    source: String,
    fuel: SubmissionFuel,
    /// The time that the submission has spent in tests that have their own timeouts.
    time_in_tests: Duration,
    /// `None` until the submission is first called, and after a restart.
    instance: Option<ExecInstance>,
    /// What ended the submission's instance, if anything has.
    stop: Option<Stop>,
    overflowed: bool,
}

impl ExecRuntime {
    pub(crate) fn new(
        sandbox: Sandbox,
        component: Arc<LinkedComponent>,
        limits: CallLimits,
    ) -> Self {
        let (first_driver, driver_setup) = (Arc::default(), Arc::new(SetupCache::new()));
        Self { sandbox, component, limits, first_driver, driver_setup }
    }

    /// Starts an instance with no grants and a fixed seed, so it can learn nothing of the sample.
    fn start(&self, component: &LinkedComponent, fuel: u64) -> Result<ExecInstance> {
        let mut call = self.sandbox.begin_call(Some(component.id), &self.limits);
        let exports = component.start(&mut call)?;
        call.finish_setup(0, CallAccess::default(), fuel)?;
        Ok(ExecInstance { call, exports })
    }

    /// Starts an instance that has prepared `driver`, and adds the fuel of that to `spent` even if a
    /// snapshot saved the work. The inner error is a failure to prepare it.
    fn start_driver(&self, driver: &str, spent: &mut u64) -> Result<Result<ExecInstance>> {
        let is_first = self.first_driver.get_or_init(|| driver.into()) == driver;
        let left = |spent: u64| self.limits.fuel.saturating_sub(spent);
        if is_first
            && let Some(snapshot) = self.driver_setup.snapshot()
            && snapshot.fuel < left(*spent)
        {
            *spent += snapshot.fuel;
            return self.start(&snapshot.component, left(*spent)).map(Ok);
        }
        let ExecInstance { mut call, exports } = self.start(&self.component, left(*spent))?;
        let compiled = exports.program()?.call_prepare(&mut call.store, driver);
        *spent += call.fuel_used();
        if is_first && compiled.is_ok() {
            self.driver_setup.record(&self.sandbox, "exec driver", &self.component, &mut call);
        }
        call.finish_setup(0, CallAccess::default(), left(*spent))?;
        Ok(compiled.map(|()| ExecInstance { call, exports }))
    }
}

impl ExecBackend for ExecRuntime {
    fn run(
        self: Arc<Self>,
        driver: &str,
        source: String,
        input: String,
        usage: &mut ExecUsage,
        log: &mut PluginLog,
    ) -> Result<Result<String, Stop>> {
        self.sandbox.with_room_for_guest(|| {
            let ExecInstance { mut call, exports } =
                match self.start_driver(driver, &mut usage.driver_fuel)? {
                    Ok(instance) => instance,
                    Err(error) => return classify_stop(error).map(Err),
                };
            call.store.data_mut().submission = Some(Box::new(Submission {
                runtime: Arc::clone(&self),
                source,
                fuel: usage.submission_fuel,
                time_in_tests: Duration::ZERO,
                instance: None,
                stop: None,
                overflowed: false,
            }));
            let result = exports.program()?.call_drive(&mut call.store, &input);

            usage.driver_fuel += call.fuel_used();
            let state = call.store.data_mut();
            if let Some(submission) = state.submission.take() {
                submission.finish(usage);
            }
            log.append(std::mem::take(&mut state.log).into_text().as_bytes());
            match result {
                Ok(result) => {
                    self.sandbox.release(call);
                    Ok(result.map_err(|detail| Stop { cause: Cause::Crashed, detail }))
                }
                Err(error) => {
                    let stop = classify_stop(error)?;
                    usage.overflowed |= stop.cause == Cause::Stack;
                    Ok(Err(stop))
                }
            }
        })
    }

    fn run_alone(
        &self,
        driver: &str,
        input: String,
        limits: CallLimits,
    ) -> Result<String, CallFailure> {
        let _slot = self.sandbox.slots.acquire();
        time_slice::begin_call();
        let (mut usage, mut log) = (ExecUsage::default(), PluginLog::default());
        let runtime = Arc::new(Self { limits, ..self.clone() });
        match runtime.run(driver, String::new(), input, &mut usage, &mut log) {
            Ok(result) => result.map_err(as_failure),
            Err(error) => Err(CallFailure::classify(&error, limits.fuel, "")),
        }
    }
}

fn as_failure(Stop { cause, detail }: Stop) -> CallFailure {
    let kind = match cause {
        Cause::Fuel => FailureKind::Fuel,
        Cause::Memory => FailureKind::Memory,
        Cause::Stack => FailureKind::Stack,
        Cause::Exited | Cause::Crashed => FailureKind::Trap,
    };
    CallFailure::new(kind, detail)
}

/// Tells the grader what ended a driver or a submission. A timeout or a shortage is the machine's
/// doing, so it is returned as an error, which ends the whole grade.
fn classify_stop(error: wasmtime::Error) -> Result<Stop> {
    let failure = CallFailure::classify(&error, 0, "");
    let (cause, detail) = match failure.kind {
        _ if error.is::<GuestExit>() => (Cause::Exited, "it exited"),
        FailureKind::Timeout | FailureKind::Shortage => return Err(failure.into()),
        FailureKind::Fuel => (Cause::Fuel, "it ran out of fuel"),
        FailureKind::Memory => (Cause::Memory, "it ran out of memory"),
        FailureKind::Stack => (Cause::Stack, "it recursed too deeply"),
        _ => (Cause::Crashed, "it crashed"),
    };
    Ok(Stop { cause, detail: detail.into() })
}

impl Submission {
    fn answer(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let ExecInstance { call, exports } = match &mut self.instance {
            Some(instance) => instance,
            none => {
                let fuel = self.fuel.left(&self.runtime.limits);
                let new = none.insert(self.runtime.start(&self.runtime.component, fuel)?);
                new.exports.program()?.call_receive(&mut new.call.store, &self.source)?;
                new
            }
        };
        exports.program()?.call_answer(&mut call.store, request)
    }
}

impl SubmissionHandle for Submission {
    fn call(&mut self, request: &[u8], usage: &mut ExecUsage) -> Result<Result<Vec<u8>, Stop>> {
        if let Some(stop) = &self.stop {
            return Ok(Err(stop.clone()));
        }
        let started = Instant::now();
        let runtime = Arc::clone(&self.runtime);
        let answer = runtime.sandbox.with_room_for_guest(|| self.answer(request));
        let has_own_timeout = self.fuel.ceiling.is_some();
        if has_own_timeout {
            let time = started.elapsed();
            self.time_in_tests += time;
            usage.extra_time += time;
        }
        match answer {
            Ok(reply) => Ok(Ok(reply)),
            Err(error) => {
                let stop = classify_stop(error).inspect_err(|_| self.instance = None)?;
                self.fuel.exhausted += u32::from(stop.cause == Cause::Fuel);
                self.overflowed |= stop.cause == Cause::Stack;
                Ok(Err(self.stop.insert(stop).clone()))
            }
        }
    }

    fn start_test(&mut self) -> Result<()> {
        let limits = &self.runtime.limits;
        self.fuel.spent += self.instance.as_ref().map_or(0, |instance| instance.call.fuel_used());
        self.fuel.start_test(limits);
        match &mut self.instance {
            Some(instance) => instance.call.set_budget(self.fuel.left(limits), limits.timeout),
            None => Ok(()),
        }
    }

    fn restart(&mut self) {
        let has_stopped = self.stop.take().is_some();
        let Some(ExecInstance { call, .. }) = self.instance.take() else { return };
        self.fuel.spent += call.fuel_used();
        if !has_stopped {
            self.runtime.sandbox.release(call);
        }
    }

    fn finish(mut self: Box<Self>, usage: &mut ExecUsage) {
        self.restart();
        usage.submission_fuel = self.fuel;
        usage.extra_time += self.time_in_tests;
        usage.overflowed |= self.overflowed;
    }
}
