//! Configures and starts the wasmtime engine.

use std::num::NonZeroUsize;
use std::time::Duration;
use std::{io, thread};

use tracing::info;
use wasmtime::{Config, Enabled, Engine, PoolingAllocationConfig, WasmFeatures};

use crate::failure::DEEP_RECURSION;
use crate::limits::{MAX_CORE_INSTANCES, MAX_MEMORIES, MAX_TABLE_ELEMENTS, MAX_TABLES};

/// How much native stack a plugin may use. A plugin's depth of recursion is part of its results, so
/// its size must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuestStack {
    /// 4 MiB.
    Usual,
    /// 32 MiB, with which CPython recurses at least as deeply as it does on Linux.
    Large,
}

impl GuestStack {
    pub(crate) const fn bytes(self) -> usize {
        match self {
            Self::Usual => 4 << 20,
            Self::Large => 32 << 20,
        }
    }
}

/// The stack size to give a thread that grades. A smaller one is safe, but slower.
pub const THREAD_STACK: usize = GuestStack::Large.bytes() + 2 * GuestStack::Usual.bytes();

/// How often wall-clock timeouts are checked.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// The least and the most restored instances that one job may keep. Further graders get new ones.
const IDLE_PER_JOB: (usize, usize) = (12, 128);

/// How many restored instances all jobs may keep together. Each reserves 8 GiB of address space.
const IDLE_IN_ALL: usize = 2048;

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

/// Returns the name and full version of the WebAssembly engine, on which fuel counts depend.
pub fn engine_version() -> String {
    format!("wasmtime {}", wasmtime_environ::VERSION)
}

/// The settings of an engine that compiled code does not depend on, and its allocation.
#[derive(Clone, Copy)]
pub(crate) struct EngineOptions {
    pub(crate) allocation: Allocation,
    pub(crate) jobs: NonZeroUsize,
    pub(crate) idle_per_job: usize,
    pub(crate) parallel_compilation: bool,
    pub(crate) stack: GuestStack,
}

impl EngineOptions {
    pub(crate) fn new(allocation: Allocation, jobs: NonZeroUsize, is_parallel: bool) -> Self {
        let idle_per_job = (IDLE_IN_ALL / jobs).clamp(IDLE_PER_JOB.0, IDLE_PER_JOB.1);
        let stack = GuestStack::Usual;
        Self { allocation, jobs, idle_per_job, parallel_compilation: is_parallel, stack }
    }
}

/// Starts an engine, and returns it with the options that the machine has allowed.
pub(crate) fn start(options: EngineOptions) -> io::Result<(Engine, EngineOptions)> {
    let mut config = config(options.allocation);
    config.parallel_compilation(options.parallel_compilation).max_wasm_stack(options.stack.bytes());
    if options.allocation == Allocation::Pooled {
        config.allocation_strategy(pool(options));
    }
    match Engine::new(&config) {
        Ok(engine) => start_ticking(&engine).map(|()| (engine, options)),
        Err(error) if options.allocation == Allocation::OnDemand => Err(io::Error::other(error)),
        Err(_) if options.idle_per_job > IDLE_PER_JOB.0 => {
            start(EngineOptions { idle_per_job: IDLE_PER_JOB.0, ..options })
        }
        Err(error) => {
            info!(reason = format!("{error:#}"), "no instance pool: memory is allocated on demand");
            start(EngineOptions { allocation: Allocation::OnDemand, ..options })
        }
    }
}

/// Returns the features of WebAssembly that a plugin may use.
pub(crate) fn features() -> WasmFeatures {
    // Threads and relaxed SIMD are left out because their results vary, and garbage collection
    // because its heap is not metered.
    (WasmFeatures::WASM2 - WasmFeatures::GC_TYPES)
        | WasmFeatures::COMPONENT_MODEL
        | WasmFeatures::EXTENDED_CONST
        | WasmFeatures::MULTI_MEMORY
        | WasmFeatures::TAIL_CALL
}

/// Returns the engine settings that compiled code depends on.
pub(crate) fn config(allocation: Allocation) -> Config {
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(features(), true)
        .cranelift_nan_canonicalization(true)
        .consume_fuel(true)
        .epoch_interruption(true)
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

fn pool(EngineOptions { jobs, idle_per_job, .. }: EngineOptions) -> PoolingAllocationConfig {
    // A grade that uses `exec` has three instances at once. An idle instance has two memories: the
    // live one and its pristine copy.
    let jobs = u32::try_from(jobs.get()).unwrap_or(u32::MAX);
    let (busy, idle) = (jobs.saturating_mul(3), jobs.saturating_mul(idle_per_job as u32));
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

fn start_ticking(engine: &Engine) -> io::Result<()> {
    let engine = engine.weak();
    let tick = move || {
        while let Some(()) = engine.upgrade().map(|engine| engine.increment_epoch()) {
            thread::sleep(TICK);
        }
    };
    thread::Builder::new().name("gradebox-timer".into()).spawn(tick).map(drop)
}
