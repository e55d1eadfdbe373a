//! Lets a server give up on a call that turns out to be slow, and run it again where it delays less.
//!
//! A call gives the same result whenever it is run, so giving up on one changes no verdict.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::failure::{CallFailure, FailureKind};

thread_local! {
    static SLICE: Cell<Option<TimeSlice>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct TimeSlice {
    length: Duration,
    /// When the call that is running on this thread has had its time.
    end: Instant,
    has_run_out: bool,
}

/// Runs `work` on this thread, and ends any call into a plugin that takes longer than `length`.
/// Returns `None` if one did, since the result of `work` then means nothing.
pub fn within_time_slice<T>(length: Duration, work: impl FnOnce() -> T) -> Option<T> {
    SLICE.set(Some(TimeSlice { length, end: Instant::now() + length, has_run_out: false }));
    let result = work();
    if SLICE.take().is_some_and(|slice| slice.has_run_out) { None } else { Some(result) }
}

/// Starts the time of a call, so that waiting for a worker slot or a judge does not count.
pub(crate) fn begin_call() {
    SLICE.set(SLICE.get().map(|slice| TimeSlice { end: Instant::now() + slice.length, ..slice }));
}

/// Returns how much of `timeout` the running call may use, or fails if it has had its time.
pub(crate) fn limit(timeout: Duration) -> Result<Duration, CallFailure> {
    let Some(slice) = SLICE.get() else { return Ok(timeout) };
    match slice.end.checked_duration_since(Instant::now()) {
        Some(left) => Ok(left.min(timeout)),
        None => interrupt().map(|()| timeout),
    }
}

/// Fails if the running call is in a time slice, which has then run out.
pub(crate) fn interrupt() -> Result<(), CallFailure> {
    let Some(slice) = SLICE.get() else { return Ok(()) };
    SLICE.set(Some(TimeSlice { has_run_out: true, ..slice }));
    Err(CallFailure::new(FailureKind::Shortage, "the call has had its time slice"))
}
