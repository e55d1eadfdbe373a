//! Bounds the memory that SQLite takes.

#![allow(unsafe_code, reason = "rusqlite does not wrap the heap limit")]

use rusqlite::ffi;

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
