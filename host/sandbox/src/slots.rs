//! Limits how many calls run at once, and keeps restored instances between calls.
//!
//! There is one worker slot for each job, so a call waits for room where the instance pool would
//! fail it. A thread returns to the slot that it last had, so threads share almost nothing.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use tracing::debug;

use crate::call::Call;
use crate::snapshot::dirty::PageMap;
use crate::snapshot::restore::RestoreError;

thread_local! {
    static LAST_SLOT: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct WorkerSlots {
    all: Vec<WorkerSlot>,
    waiting: AtomicUsize,
    queue: Mutex<()>,
    freed: Condvar,
}

/// The right to run one call. The alignment keeps two slots from sharing a cache line.
#[derive(Default)]
#[repr(align(128))]
struct WorkerSlot {
    is_taken: AtomicBool,
    idle: Mutex<IdleInstances>,
}

#[derive(Default)]
struct IdleInstances {
    /// Calls whose instances have been restored, the least recently used first.
    calls: Vec<Call>,
    pages: Option<PageMap>,
}

/// Holds a worker slot until it is dropped.
pub(crate) struct SlotGuard<'a>(&'a WorkerSlots, &'a WorkerSlot);

impl WorkerSlots {
    pub(crate) fn new(count: NonZeroUsize) -> Self {
        let all = std::iter::repeat_with(WorkerSlot::default).take(count.get()).collect();
        Self { all, waiting: AtomicUsize::new(0), queue: Mutex::new(()), freed: Condvar::new() }
    }

    /// Takes a slot for this thread, waiting until one is free.
    pub(crate) fn acquire(&self) -> SlotGuard<'_> {
        if let Some(guard) = self.try_acquire() {
            return guard;
        }
        let mut queue = lock(&self.queue);
        self.waiting.fetch_add(1, SeqCst);
        loop {
            if let Some(guard) = self.try_acquire() {
                self.waiting.fetch_sub(1, SeqCst);
                return guard;
            }
            queue = self.freed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn try_acquire(&self) -> Option<SlotGuard<'_>> {
        let mut order =
            (LAST_SLOT.get()..).take(self.all.len()).map(|index| index % self.all.len());
        let index = order.find(|index| !self.all[*index].is_taken.swap(true, SeqCst))?;
        LAST_SLOT.set(index);
        Some(SlotGuard(self, &self.all[index]))
    }

    /// Locks the idle instances of the slot that this thread holds.
    fn idle(&self) -> MutexGuard<'_, IdleInstances> {
        lock(&self.all[LAST_SLOT.get() % self.all.len()].idle)
    }

    /// Takes a restored instance of the component with this `id`.
    pub(crate) fn take_idle(&self, id: u64) -> Option<Call> {
        let calls = &mut self.idle().calls;
        let index = calls.iter().rposition(|call| call.component_id() == Some(id))?;
        Some(calls.remove(index))
    }

    /// Restores and keeps the instance of a call that succeeded, as one of at `most` that many.
    pub(crate) fn keep_idle(&self, call: Call, most: usize) {
        if let Err(reason) = self.idle().restore(call, most) {
            debug!(%reason, "discarded an instance");
        }
    }
}

impl IdleInstances {
    fn restore(&mut self, mut call: Call, most: usize) -> Result<(), RestoreError> {
        let pages = match &mut self.pages {
            Some(pages) if pages.is_this_process() => pages,
            stale => stale.insert(PageMap::open()?),
        };
        call.restore(pages)?;
        self.calls.drain(..self.calls.len().saturating_sub(most - 1));
        self.calls.push(call);
        Ok(())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for SlotGuard<'_> {
    fn drop(&mut self) {
        let Self(slots, slot) = self;
        slot.is_taken.store(false, SeqCst);
        // A notification is a system call even when nobody waits.
        if slots.waiting.load(SeqCst) > 0 {
            let _queue = lock(&slots.queue);
            slots.freed.notify_one();
        }
    }
}
