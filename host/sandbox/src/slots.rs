use std::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Makes a call wait for room in the instance pool, where the pool itself would fail it.
pub(crate) struct Slots {
    counts: Mutex<Counts>,
    freed: Condvar,
}

struct Counts {
    free: usize,
    waiting: usize,
}

pub(crate) struct Slot<'a>(&'a Slots);

impl Slots {
    pub(crate) fn new(count: NonZeroUsize) -> Self {
        Self { counts: Mutex::new(Counts { free: count.get(), waiting: 0 }), freed: Condvar::new() }
    }

    pub(crate) fn take(&self) -> Slot<'_> {
        let mut counts = self.lock();
        while counts.free == 0 {
            counts.waiting += 1;
            counts = self.freed.wait(counts).unwrap_or_else(PoisonError::into_inner);
            counts.waiting -= 1;
        }
        counts.free -= 1;
        Slot(self)
    }

    fn lock(&self) -> MutexGuard<'_, Counts> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let mut counts = self.0.lock();
        counts.free += 1;
        // A notification is a system call even when nobody waits.
        if counts.waiting > 0 {
            self.0.freed.notify_one();
        }
    }
}
