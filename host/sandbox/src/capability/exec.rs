//! Runs a driver and a submission, each on an instance of its own, and relays bytes between them.

use wasmtime::Result;

use crate::bindings::imports::exec::{self, Cause, Stop};
use crate::bindings::imports::submission;
use crate::bindings::program;
use crate::call::{Call, with_stack};
use crate::plugin::Contract;
use crate::state::State;
use crate::wasi::Exit;
use crate::{Access, Capability, Failure, FailureKind, Limits, Sandbox};

/// About what the engine would charge for the time that making an instance takes.
const INSTANCE_PRICE: usize = 5_000_000;

/// A runtime that can run both sides of `exec`, and what each side may use in one grade.
#[derive(Clone)]
pub struct Executor {
    pub(crate) sandbox: Sandbox,
    pub(crate) runtime: Contract,
    pub(crate) limits: Limits,
}

/// Fuel that the two sides have used so far in a grade.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    driver: u64,
    submission: u64,
}

/// What the driver's instance holds of the other side.
pub(crate) struct Submission {
    executor: Executor,
    source: String,
    spent: u64,
    /// None until it is first called, and after a restart.
    side: Option<Side>,
    stop: Option<Stop>,
}

struct Side {
    call: Call,
    exports: program::Guest,
}

impl Side {
    /// It is granted nothing, and its seed is fixed, so it can learn nothing of the sample.
    fn start(executor: &Executor, spent: u64) -> Result<Self> {
        let mut call = Call::new(&executor.sandbox, &executor.limits);
        let instance = executor.runtime.start(&mut call)?;
        let exports = executor.runtime.program(&mut call, instance)?;
        call.admit(0, Access::default(), executor.limits.fuel.saturating_sub(spent))?;
        Ok(Self { call, exports })
    }
}

/// What ended a side. The wall clock is the machine's doing, so that ends the grade instead.
fn stop(error: wasmtime::Error) -> Result<Stop> {
    let failure = Failure::classify(&error, 0, "");
    let (cause, detail) = match failure.kind {
        _ if error.is::<Exit>() => (Cause::Exited, "it exited"),
        FailureKind::Timeout => return Err(failure.into()),
        FailureKind::Fuel => (Cause::Fuel, "it ran out of fuel"),
        FailureKind::Memory => (Cause::Memory, "it ran out of memory"),
        FailureKind::Stack => (Cause::Stack, "it recursed too deeply"),
        _ => (Cause::Crashed, "it crashed"),
    };
    Ok(Stop { cause, detail: detail.into() })
}

impl exec::Host for State {
    fn run(
        &mut self,
        driver: String,
        source: String,
        input: String,
    ) -> Result<Result<String, Stop>> {
        self.host.charge(INSTANCE_PRICE + driver.len() + source.len() + input.len())?;
        let executor = self.access()?.exec.clone().ok_or_else(|| Capability::Exec.refusal())?;
        with_stack(|| {
            let mut side = Side::start(&executor, self.spent.driver)?;
            let submission = Submission {
                executor,
                source,
                spent: self.spent.submission,
                side: None,
                stop: None,
            };
            side.call.store.data_mut().submission = Some(Box::new(submission));
            let result = side.exports.call_drive(&mut side.call.store, &driver, &input);

            self.spent.driver += side.call.used();
            let state = side.call.store.data_mut();
            self.spent.submission =
                state.submission.take().map_or(0, |submission| submission.spent());
            self.log.append(std::mem::take(&mut state.log).into_text().as_bytes());
            match result {
                Ok(result) => Ok(result.map_err(|detail| Stop { cause: Cause::Crashed, detail })),
                Err(error) => stop(error).map(Err),
            }
        })
    }
}

impl Submission {
    fn spent(&self) -> u64 {
        self.spent + self.side.as_ref().map_or(0, |side| side.call.used())
    }

    fn answer(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let side = match &mut self.side {
            Some(side) => side,
            none => {
                let side = none.insert(Side::start(&self.executor, self.spent)?);
                side.exports.call_receive(&mut side.call.store, &self.source)?;
                side
            }
        };
        side.exports.call_answer(&mut side.call.store, request)
    }
}

impl State {
    fn submission(&mut self, price: usize) -> Result<&mut Submission> {
        self.host.charge(price)?;
        let not_a_driver = || {
            Failure::denied(
                "the plugin used `submission`, which only the driver's side of `exec` may",
            )
        };
        Ok(self.submission.as_deref_mut().ok_or_else(not_a_driver)?)
    }
}

impl submission::Host for State {
    fn call(&mut self, request: Vec<u8>) -> Result<Result<Vec<u8>, Stop>> {
        let submission = self.submission(request.len())?;
        if let Some(stop) = &submission.stop {
            return Ok(Err(stop.clone()));
        }
        match with_stack(|| submission.answer(&request)) {
            Ok(reply) => self.host.charge(reply.len()).map(|()| Ok(reply)),
            Err(error) => Ok(Err(submission.stop.insert(stop(error)?).clone())),
        }
    }

    fn restart(&mut self) -> Result<()> {
        let submission = self.submission(INSTANCE_PRICE)?;
        (submission.spent, submission.side, submission.stop) = (submission.spent(), None, None);
        Ok(())
    }
}
