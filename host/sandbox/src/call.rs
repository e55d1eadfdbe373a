//! One call into a plugin, on an instance that exists for nothing else.

use std::panic::{AssertUnwindSafe, catch_unwind};

use wasmtime::Store;
use wasmtime::component::Instance;

use crate::engine::{GUEST_STACK, THREAD_STACK, TICK};
use crate::limits::HostMeter;
use crate::state::State;
use crate::{Failure, FailureKind, Limits, Plugin};

/// The least fuel for each step of set-up. Each step has its own budget, because what
/// instantiation costs depends on the operating system and must not count against a grade.
const SETUP_FUEL: u64 = 5_000_000_000;

/// The most that a plugin can hand the host at once.
const MAX_TRANSFER: usize = 64 << 20;

const MAX_HANDLES: usize = 10_000;

/// The host's own frames, above and below the guest's.
const HOST_STACK: usize = 1 << 20;

/// What came of a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome<T> {
    /// What the plugin returned, or why it returned nothing.
    pub result: Result<T, Failure>,
    /// What it logged or printed.
    pub log: String,
    /// What it used.
    pub usage: Usage,
}

/// What a call used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Fuel, without set-up.
    pub fuel: u64,
    /// Bytes of memory at the end, which is also the most, since memory never shrinks.
    pub memory: u64,
}

pub(crate) struct Call {
    pub(crate) store: Store<State>,
    limits: Limits,
    budget: u64,
}

impl Plugin {
    pub(crate) fn call<T>(
        &self,
        limits: &Limits,
        steps: impl FnOnce(&mut Call, Instance) -> wasmtime::Result<T>,
    ) -> Outcome<T> {
        let _slot = self.sandbox.slots.take();
        let run = || {
            let mut call = Call::new(self, limits);
            let result = call.instantiate(self).and_then(|instance| steps(&mut call, instance));
            call.finish(result)
        };
        // A guest that outran the thread's own stack would abort the process.
        let run = || stacker::maybe_grow(GUEST_STACK + HOST_STACK, THREAD_STACK, run);
        catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Outcome {
            result: Err(Failure::new(FailureKind::Trap, "gradebox panicked; please report this")),
            log: String::new(),
            usage: Usage::default(),
        })
    }
}

impl Call {
    fn new(plugin: &Plugin, limits: &Limits) -> Self {
        let mut store = Store::new(&plugin.sandbox.engine, State::new(limits));
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_TRANSFER);
        store.set_max_component_handles(MAX_HANDLES);
        Self { store, limits: *limits, budget: 0 }
    }

    fn instantiate(&mut self, plugin: &Plugin) -> wasmtime::Result<Instance> {
        self.budget_setup()?;
        let instance = plugin.linked.instantiate(&mut self.store).map_err(|error| {
            match Failure::classify(&error, self.budget, "").kind {
                // Nothing was returned, so it is no reply that could not be read.
                FailureKind::Verdict => Failure::crashed(&format!("{error:#}"), "").into(),
                _ => error,
            }
        })?;
        self.budget_setup()?;
        Ok(instance)
    }

    fn budget_setup(&mut self) -> wasmtime::Result<()> {
        self.budget(self.limits.fuel.max(SETUP_FUEL))
    }

    /// Gives the next step `fuel`, and the whole of the timeout.
    pub(crate) fn budget(&mut self, fuel: u64) -> wasmtime::Result<()> {
        self.budget = fuel;
        self.store.data_mut().host = HostMeter::new(fuel);
        let ticks = self.limits.timeout.as_nanos().div_ceil(TICK.as_nanos()) + 1;
        self.store.set_epoch_deadline(u32::try_from(ticks).unwrap_or(u32::MAX).into());
        self.store.set_fuel(fuel)
    }

    fn finish<T>(mut self, result: wasmtime::Result<T>) -> Outcome<T> {
        let fuel = self.budget.saturating_sub(self.store.get_fuel().unwrap_or(0));
        let state = self.store.data_mut();
        let log = std::mem::take(&mut state.log).into_text();
        Outcome {
            result: result.map_err(|error| Failure::classify(&error, self.budget, &log)),
            usage: Usage { fuel, memory: state.memory.used() },
            log,
        }
    }
}
