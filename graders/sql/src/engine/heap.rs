//! Bounds the memory that SQLite takes.

#![allow(unsafe_code, reason = "rusqlite does not wrap these settings")]

use rusqlite::ffi;

/// A sort cannot be stopped part way, so a large one must go to a temporary file in short runs.
pub(super) fn sort_in_small_runs() {
    const PAGES_PER_RUN: std::ffi::c_uint = 32;
    // SAFETY: the option takes one unsigned integer, and no other thread is in SQLite. Once SQLite
    // has started, the call is refused and does nothing.
    unsafe { ffi::sqlite3_config(ffi::SQLITE_CONFIG_PMASZ, PAGES_PER_RUN) };
}

/// While it lives, an allocation past the limit fails, and with it the query.
pub(super) struct HeapLimit;

impl HeapLimit {
    pub(super) fn above_current_use(bytes: i64) -> Self {
        // SAFETY: both calls take and give only numbers, and may be made at any time.
        unsafe { ffi::sqlite3_hard_heap_limit64(ffi::sqlite3_memory_used() + bytes) };
        Self
    }
}

impl Drop for HeapLimit {
    fn drop(&mut self) {
        // SAFETY: as above. Zero lifts the limit.
        unsafe { ffi::sqlite3_hard_heap_limit64(0) };
    }
}
