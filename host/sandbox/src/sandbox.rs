//! What all plugins share: the engine, the compile cache and the worker slots.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use tracing::{debug, info};

use crate::call::Call;
use crate::compile::CodeLoader;
use crate::compile::child::Compiler;
use crate::engine::{self, Allocation, EngineOptions, GuestStack};
use crate::limits::CallLimits;
use crate::slots::WorkerSlots;
use crate::snapshot::dirty::PageMap;

/// The bytes of stack for the host's own frames, above and below the guest's.
const HOST_STACK: usize = 1 << 20;

/// The settings of a [`Sandbox`]. None of them can change a verdict.
#[derive(Clone, Debug)]
pub struct SandboxOptions {
    /// How many plugins may run at once. Further calls wait.
    pub jobs: NonZeroUsize,
    /// The folder for compiled plugins. It is used only if no other user can write to it.
    pub cache: Option<PathBuf>,
    /// Where instances get their memory.
    pub allocation: Allocation,
    /// Whether a script is loaded, and a plugin configured, once instead of for each call.
    pub snapshots: bool,
    /// Whether an instance is restored after a call instead of being replaced. Restoring needs
    /// `snapshots`, pooled allocation and Linux 6.7, and is left off without them.
    pub restoring: bool,
    /// Compiles plugins in another process, under limits. Without one they compile in this process.
    pub compiler: Option<Compiler>,
}

/// Loads plugins and runs them. Clones share one engine.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) loader: CodeLoader,
    pub(crate) snapshots: bool,
    restoring: bool,
    pub(crate) slots: Arc<WorkerSlots>,
    /// Each snapshot of set-up holds a clone, so the reference count tells how many there are.
    pub(crate) snapshot_count: Arc<()>,
    engine_options: EngineOptions,
    options: Arc<SandboxOptions>,
    /// The sandbox for plugins with a large stack, which is a setting of a whole engine.
    with_large_stack: Arc<OnceLock<io::Result<Sandbox>>>,
}

impl Sandbox {
    /// Starts an engine, and the thread that enforces wall-clock timeouts.
    pub fn new(options: SandboxOptions) -> io::Result<Self> {
        // A process that has a child compiler may fork. Its compiler threads would not survive the
        // fork, and a compilation would then wait for them for ever.
        let wanted =
            EngineOptions::new(options.allocation, options.jobs, options.compiler.is_none());
        let slots = Arc::new(WorkerSlots::new(options.jobs));
        Self::start(Arc::new(options), wanted, slots)
    }

    fn start(
        options: Arc<SandboxOptions>,
        wanted: EngineOptions,
        slots: Arc<WorkerSlots>,
    ) -> io::Result<Self> {
        let (engine, engine_options) = engine::start(wanted)?;
        let (allocation, snapshots) = (engine_options.allocation, options.snapshots);
        let restoring = options.restoring
            && check_restoring(snapshots, allocation)
                .inspect_err(|reason| info!(%reason, "instances will be replaced, not restored"))
                .is_ok();
        let (cache, compiler) = (options.cache.clone(), options.compiler.clone());
        Ok(Self {
            loader: CodeLoader::new(engine, allocation, cache, compiler),
            snapshots,
            restoring,
            slots,
            snapshot_count: Arc::default(),
            engine_options,
            options,
            with_large_stack: Arc::default(),
        })
    }

    /// Returns a sandbox whose plugins have this `stack`. It shares this one's jobs.
    pub fn with_stack(&self, stack: GuestStack) -> Result<&Self, &io::Error> {
        if stack == self.engine_options.stack {
            return Ok(self);
        }
        let (options, slots) = (Arc::clone(&self.options), Arc::clone(&self.slots));
        let start = || Self::start(options, EngineOptions { stack, ..self.engine_options }, slots);
        self.with_large_stack.get_or_init(start).as_ref()
    }

    /// Runs `run` with enough stack for a guest. Overflowing the thread's stack would abort the process.
    pub(crate) fn with_room_for_guest<T>(&self, run: impl FnOnce() -> T) -> T {
        let needed = self.engine_options.stack.bytes() + HOST_STACK;
        stacker::maybe_grow(needed, needed + 3 * HOST_STACK, run)
    }

    /// Begins a call, on a restored instance of the component with this id if there is one.
    pub(crate) fn begin_call(&self, component_id: Option<u64>, limits: &CallLimits) -> Call {
        if self.restoring
            && let Some(id) = component_id
            && let Some(call) = self.slots.take_idle(id)
            && call.limits == *limits
        {
            debug!("reusing a restored instance");
            return call;
        }
        Call::new(&self.loader.engine, limits)
    }

    /// Ends a call in which nothing trapped, so that its instance may serve another.
    pub(crate) fn release(&self, call: Call) {
        if self.restoring {
            self.slots.keep_idle(call, self.engine_options.idle_per_job);
        }
    }
}

/// Fails, with the reason, if these settings or this machine do not allow restoring.
fn check_restoring(snapshots: bool, allocation: Allocation) -> Result<(), String> {
    if !snapshots {
        return Err("snapshots are off".into());
    }
    if allocation != Allocation::Pooled {
        return Err("there is no instance pool".into());
    }
    PageMap::open().map(drop).map_err(|error| {
        format!("the kernel does not report written pages, as Linux 6.7 and later do: {error}")
    })
}
