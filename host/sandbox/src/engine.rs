use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmFeatures};

use crate::compile::{Cache, Compiler};
use crate::desk::{Desks, MOST_IDLE};
use crate::failure::DEEP_RECURSION;
use crate::limits::{MAX_CORE_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES};
use crate::snapshot::PageMap;

/// Native stack that a plugin may use.
pub(crate) const GUEST_STACK: usize = 4 << 20;

/// The stack to give a thread that grades. A smaller one is safe, but slower.
pub const THREAD_STACK: usize = 2 * GUEST_STACK;

/// How often the wall-clock backstop is checked.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// How a [`Sandbox`] works. None of it can move a verdict.
#[derive(Clone, Debug)]
pub struct Options {
    /// How many plugins may run at once. Further calls wait.
    pub jobs: NonZeroUsize,
    /// Where to keep compiled plugins. It is used only if no other user can write to it.
    pub cache: Option<PathBuf>,
    /// Where instances get their memory.
    pub allocation: Allocation,
    /// Whether a script is loaded, and a plugin configured, once and not for each call.
    pub snapshots: bool,
    /// Whether an instance is restored after a call, and not replaced. It needs `snapshots`, pooled
    /// allocation and Linux 6.7, and is left off without them.
    pub restoring: bool,
    /// Compiles plugins in another process, under limits. Without one they compile in this process.
    pub compiler: Option<Compiler>,
}

/// Where instances get their memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Allocation {
    /// From slots that are reserved once and wiped between uses. Where there is too little address
    /// space for them, `OnDemand` is used instead.
    #[default]
    Pooled,
    /// From the operating system, as it is needed. Slower, but it works under `ulimit -v`.
    OnDemand,
}

/// Loads plugins and runs them. Clones share one engine.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) engine: Engine,
    pub(crate) allocation: Allocation,
    pub(crate) snapshots: bool,
    pub(crate) cache: Option<Cache>,
    pub(crate) compiler: Option<Compiler>,
    pub(crate) restoring: bool,
    pub(crate) desks: Arc<Desks>,
    /// Each snapshot of set-up holds a clone.
    pub(crate) snapshot_tokens: Arc<()>,
}

impl Sandbox {
    /// Starts an engine.
    pub fn new(options: Options) -> std::io::Result<Self> {
        let config = |allocation| {
            let mut config = config(allocation);
            // The compiler's threads would be gone after a fork, and waited for all the same.
            config.parallel_compilation(options.compiler.is_none());
            config
        };
        let pooled = (options.allocation == Allocation::Pooled)
            .then(|| {
                Engine::new(config(Allocation::Pooled).allocation_strategy(pool(options.jobs)))
            })
            .and_then(Result::ok);
        let (engine, allocation) = match pooled {
            Some(engine) => (engine, Allocation::Pooled),
            None => {
                let engine = Engine::new(&config(Allocation::OnDemand));
                (engine.map_err(std::io::Error::other)?, Allocation::OnDemand)
            }
        };
        start_ticking(&engine)?;
        Ok(Self {
            cache: options.cache.and_then(|folder| Cache::open(folder, &engine)),
            compiler: options.compiler,
            snapshots: options.snapshots,
            restoring: options.restoring
                && options.snapshots
                && allocation == Allocation::Pooled
                && PageMap::open().is_some(),
            desks: Arc::new(Desks::new(options.jobs)),
            snapshot_tokens: Arc::default(),
            allocation,
            engine,
        })
    }
}

/// The settings that compiled code depends on.
pub(crate) fn config(allocation: Allocation) -> Config {
    // Left out: threads and relaxed SIMD, whose results vary, and features with unmetered heaps.
    let features = (WasmFeatures::WASM2 - WasmFeatures::GC_TYPES)
        | WasmFeatures::COMPONENT_MODEL
        | WasmFeatures::EXTENDED_CONST
        | WasmFeatures::MULTI_MEMORY
        | WasmFeatures::TAIL_CALL;
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(features, true)
        .cranelift_nan_canonicalization(true)
        .consume_fuel(true)
        .epoch_interruption(true)
        .max_wasm_stack(GUEST_STACK)
        .async_stack_size(THREAD_STACK)
        .wasm_backtrace_max_frames(NonZeroUsize::new(DEEP_RECURSION))
        .generate_address_map(false)
        .native_unwind_info(cfg!(windows));
    if allocation == Allocation::OnDemand {
        config
            .memory_reservation(0)
            .memory_reservation_for_growth(16 << 20)
            .memory_guard_size(1 << 16);
    }
    config
}

fn pool(jobs: NonZeroUsize) -> PoolingAllocationConfig {
    // A grade that uses `exec` has three instances at once. An idle one has a memory and its twin.
    let jobs = u32::try_from(jobs.get()).unwrap_or(u32::MAX);
    let (busy, idle) = (jobs.saturating_mul(3), jobs.saturating_mul(MOST_IDLE as u32));
    let slots = busy.saturating_add(idle);
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_core_instances(slots.saturating_mul(MAX_CORE_INSTANCES))
        .total_memories(busy.saturating_mul(MAX_MEMORIES).saturating_add(idle.saturating_mul(2)))
        .total_tables(slots.saturating_mul(MAX_TABLES))
        .max_memories_per_module(MAX_MEMORIES)
        .max_tables_per_module(MAX_TABLES)
        .table_elements(MAX_TABLE_ELEMENTS)
        .max_core_instance_size(64 << 20)
        .max_component_instance_size(64 << 20);
    // Restoring only the pages that were written beats giving them back to the kernel. Without a
    // way to find them, keeping pages resident would mean rewriting them all.
    if PoolingAllocationConfig::is_pagemap_scan_available() {
        pool.pagemap_scan(Enabled::Auto)
            .linear_memory_keep_resident(8 << 20)
            .table_keep_resident(1 << 20);
    }
    pool
}

fn start_ticking(engine: &Engine) -> std::io::Result<()> {
    let engine = engine.weak();
    let tick = move || {
        while let Some(()) = engine.upgrade().map(|engine| engine.increment_epoch()) {
            thread::sleep(TICK);
        }
    };
    thread::Builder::new().name("gradebox-backstop".into()).spawn(tick).map(drop)
}
