//! Replaces repeated set-up by a snapshot, once the repeats have cost as much as the snapshot would.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once, OnceLock};

use tracing::{debug, info};
use wasmtime::{Result, ensure};

use crate::call::Call;
use crate::component::LinkedComponent;
use crate::sandbox::Sandbox;

// Each cost is about the fuel that guest code would burn in the same time.
const INSTANCE_COST: u64 = 200_000;
const SNAPSHOT_COST_PER_BYTE: u64 = 4;

/// The most snapshots of set-up in one sandbox. Each holds a file open, and a suite may give every
/// case a config of its own.
const MAX_SNAPSHOTS: usize = 256;

/// The largest memory to snapshot, in bytes. A larger one would take too long to copy.
const MAX_SNAPSHOT_BYTES: u64 = 512 << 20;

/// Tracks what one set-up, such as configuring a grader, has cost, and holds its snapshot.
pub(crate) struct SetupCache {
    spent: AtomicU64,
    /// Holds `None` if taking the snapshot failed, so that it is not tried again.
    snapshot: OnceLock<Option<SetupSnapshot>>,
    limit_logged: Once,
}

pub(crate) struct SetupSnapshot {
    /// The component, with instances that start where set-up ended.
    pub(crate) component: LinkedComponent,
    /// The fuel that set-up used.
    pub(crate) fuel: u64,
    /// Counts this snapshot toward [`MAX_SNAPSHOTS`].
    _counted: Arc<()>,
}

impl SetupCache {
    pub(crate) fn new() -> Self {
        Self { spent: AtomicU64::new(0), snapshot: OnceLock::new(), limit_logged: Once::new() }
    }

    pub(crate) fn snapshot(&self) -> Option<&SetupSnapshot> {
        self.snapshot.get()?.as_ref()
    }

    /// Records that `call` has just run set-up on an instance of `component`, and snapshots that
    /// instance if it is time to. `plugin` is a name for log events.
    pub(crate) fn record(
        &self,
        sandbox: &Sandbox,
        plugin: &str,
        component: &LinkedComponent,
        call: &mut Call,
    ) {
        let (fuel, bytes) = (call.fuel_used(), call.store.data().memory.used());
        let spent = self.spent.fetch_add(fuel + INSTANCE_COST, Ordering::Relaxed);
        if !sandbox.snapshots || spent < bytes * SNAPSHOT_COST_PER_BYTE {
            return;
        }
        let log_fallback = |reason: &str| info!(plugin, reason, "set-up will run for each call");
        if bytes > MAX_SNAPSHOT_BYTES {
            self.limit_logged.call_once(|| log_fallback("its memory is too large to snapshot"));
        } else if Arc::strong_count(&sandbox.snapshot_count) > MAX_SNAPSHOTS {
            self.limit_logged.call_once(|| log_fallback("there are too many snapshots already"));
        } else {
            self.snapshot.get_or_init(|| {
                let component = take_snapshot(component, call)
                    .inspect_err(|error| log_fallback(&format!("{error:#}")))
                    .ok()?;
                debug!(plugin, bytes, "took a snapshot of set-up");
                let _counted = Arc::clone(&sandbox.snapshot_count);
                Some(SetupSnapshot { component, fuel, _counted })
            });
        }
    }
}

fn take_snapshot(component: &LinkedComponent, call: &mut Call) -> Result<LinkedComponent> {
    // An instance of the snapshot would give its handles different numbers from this one's.
    ensure!(call.store.data().handles_made == 0, "set-up opened a WASI handle");
    let mut component = component.with_image(call.snapshot()?)?;
    component.clock = call.store.data().clock.clone();
    Ok(component)
}
