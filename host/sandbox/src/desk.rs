//! Where calls run. There is a desk for each job, so a call waits for room in the instance pool,
//! where the pool itself would fail it. Each desk keeps a few restored instances, and a thread goes
//! back to the desk that it last had, so that threads share next to nothing.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::call::Call;
use crate::snapshot::PageMap;

/// A suite with more graders than this gets new instances for the rest.
pub(crate) const MOST_IDLE: usize = 12;

thread_local! {
    static LAST_DESK: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct Desks {
    all: Vec<Desk>,
    waiting: AtomicUsize,
    queue: Mutex<()>,
    freed: Condvar,
}

/// On cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Desk {
    is_taken: AtomicBool,
    drawer: Mutex<Drawer>,
}

#[derive(Default)]
struct Drawer {
    /// The least recently used is first.
    idle: Vec<Call>,
    pages: Option<PageMap>,
}

pub(crate) struct Seat<'a>(&'a Desks, &'a Desk);

impl Desks {
    pub(crate) fn new(count: NonZeroUsize) -> Self {
        let all = std::iter::repeat_with(Desk::default).take(count.get()).collect();
        Self { all, waiting: AtomicUsize::new(0), queue: Mutex::new(()), freed: Condvar::new() }
    }

    pub(crate) fn take(&self) -> Seat<'_> {
        if let Some(seat) = self.try_take() {
            return seat;
        }
        let mut queue = lock(&self.queue);
        self.waiting.fetch_add(1, SeqCst);
        loop {
            if let Some(seat) = self.try_take() {
                self.waiting.fetch_sub(1, SeqCst);
                return seat;
            }
            queue = self.freed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn try_take(&self) -> Option<Seat<'_>> {
        let mut order =
            (LAST_DESK.get()..).take(self.all.len()).map(|index| index % self.all.len());
        let index = order.find(|index| !self.all[*index].is_taken.swap(true, SeqCst))?;
        LAST_DESK.set(index);
        Some(Seat(self, &self.all[index]))
    }

    /// That of the desk that this thread has taken.
    fn drawer(&self) -> MutexGuard<'_, Drawer> {
        lock(&self.all[LAST_DESK.get() % self.all.len()].drawer)
    }

    /// A restored instance of the contract with this `id`.
    pub(crate) fn idle(&self, id: u64) -> Option<Call> {
        let idle = &mut self.drawer().idle;
        idle.iter().rposition(|call| call.contract_id() == Some(id)).map(|index| idle.remove(index))
    }

    /// Keeps the instance of a call that has ended well, if it can be restored.
    pub(crate) fn put_away(&self, mut call: Call) {
        let Drawer { idle, pages } = &mut *self.drawer();
        if !pages.as_ref().is_some_and(PageMap::is_this_process) {
            *pages = PageMap::open();
        }
        if pages.as_ref().and_then(|pages| call.reset(pages)).is_some() {
            idle.drain(..idle.len().saturating_sub(MOST_IDLE - 1));
            idle.push(call);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        let Self(desks, desk) = self;
        desk.is_taken.store(false, SeqCst);
        // A notification is a system call even when nobody waits.
        if desks.waiting.load(SeqCst) > 0 {
            let _queue = lock(&desks.queue);
            desks.freed.notify_one();
        }
    }
}
