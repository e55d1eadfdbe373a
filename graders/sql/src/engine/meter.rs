//! Counts a query's work, roughly in fuel, so that it is stopped before the sandbox stops the grader.

use std::cell::Cell;

#[cfg(target_arch = "wasm32")]
use crate::wasm::sqlite_work;

/// How many steps of its program SQLite takes between calls of [`check`].
pub(super) const STEPS_PER_CHECK: i32 = 16;

/// In WebAssembly SQLite counts its own work, and this is only for the check itself. A native test
/// has no other measure, so there it is about what ordinary steps cost.
const CHECK_PRICE: u64 = if cfg!(target_arch = "wasm32") { 100 } else { 3_000 };

thread_local! {
    /// The value of [`sqlite_work`] at which the query must stop. Other work brings it closer.
    static DEADLINE: Cell<u64> = const { Cell::new(u64::MAX) };
}

#[cfg(not(target_arch = "wasm32"))]
fn sqlite_work() -> u64 {
    0
}

pub(super) fn start(budget: u64) {
    DEADLINE.set(sqlite_work().saturating_add(budget));
}

/// Lifts the budget, and gives what was left of it.
pub(super) fn stop() -> u64 {
    DEADLINE.replace(u64::MAX).saturating_sub(sqlite_work())
}

pub(super) fn charge(work: u64) {
    DEADLINE.set(DEADLINE.get().saturating_sub(work));
}

pub(super) fn left() -> u64 {
    DEADLINE.get().saturating_sub(sqlite_work())
}

pub(super) fn is_spent() -> bool {
    left() == 0
}

/// SQLite's progress handler: whether to stop.
pub(super) fn check() -> bool {
    charge(CHECK_PRICE);
    is_spent()
}
