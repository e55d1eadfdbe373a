//! Set-up that is done for each call, until it has cost as much as a snapshot of it would.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::Sandbox;
use crate::call::Call;
use crate::instance::Contract;

// All are about what the engine would charge for the time that each takes.
const INSTANCE_PRICE: u64 = 200_000;
const SNAPSHOT_PRICE_PER_BYTE: u64 = 4;

/// Each holds a file open, and a suite may give every case a config of its own.
const MOST_SNAPSHOTS: usize = 64;

/// A larger memory would take too long to copy.
const MAX_SNAPSHOT: u64 = 512 << 20;

#[derive(Default)]
pub(crate) struct Prepared {
    spent: AtomicU64,
    snapshot: OnceLock<Option<Snapshot>>,
}

pub(crate) struct Snapshot {
    pub(crate) contract: Contract,
    /// What the set-up took.
    pub(crate) fuel: u64,
    /// Counts it among the sandbox's.
    _token: Arc<()>,
}

impl Prepared {
    pub(crate) fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.get()?.as_ref()
    }

    /// Call this right after set-up on an instance of `plain`. It may take the snapshot from that.
    pub(crate) fn note(&self, sandbox: &Sandbox, plain: &Contract, call: &mut Call) {
        let (fuel, bytes) = (call.used(), call.store.data().memory.used());
        let spent = self.spent.fetch_add(fuel + INSTANCE_PRICE, Ordering::Relaxed);
        let is_due = spent >= bytes * SNAPSHOT_PRICE_PER_BYTE && bytes <= MAX_SNAPSHOT;
        if sandbox.snapshots
            && is_due
            && Arc::strong_count(&sandbox.snapshot_tokens) <= MOST_SNAPSHOTS
        {
            self.snapshot.get_or_init(|| {
                // A new instance would number its handles otherwise.
                let image = (call.store.data().handles_made == 0).then(|| call.snapshot())??;
                let mut contract = plain.with_image(image).ok()?;
                contract.clock = call.store.data().clock.clone();
                Some(Snapshot { contract, fuel, _token: Arc::clone(&sandbox.snapshot_tokens) })
            });
        }
    }
}
