//! Settings that shorten the stretches in which SQLite does not ask whether to stop.

#![allow(unsafe_code, reason = "rusqlite does not wrap these settings")]

use std::ffi::{c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

use rusqlite::ffi;

use super::meter;

/// A sort cannot be stopped part way, so a large one must go to a temporary file in short runs.
const PAGES_PER_RUN: c_uint = 32;

type Allocate = unsafe extern "C" fn(c_int) -> *mut c_void;

/// SQLite's own allocator.
static ALLOCATE: OnceLock<Option<Allocate>> = OnceLock::new();

/// Must come before the first connection. After that SQLite refuses the calls, and nothing changes.
pub(super) fn configure() {
    // SAFETY: each option is given the type that it takes, and no other thread is in SQLite. All
    // zeros is a valid table of methods, and SQLite copies the one that it is given.
    ALLOCATE.get_or_init(|| unsafe {
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_PMASZ, PAGES_PER_RUN);
        let mut methods: ffi::sqlite3_mem_methods = mem::zeroed();
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods);
        let original = methods.xMalloc.replace(allocate_unless_spent)?;
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods);
        Some(original)
    });
}

/// Planning seldom calls the progress handler, but it gives up as soon as memory is refused.
unsafe extern "C" fn allocate_unless_spent(bytes: c_int) -> *mut c_void {
    match ALLOCATE.get() {
        // SAFETY: this is the call that SQLite would have made.
        Some(Some(allocate)) if !meter::is_spent() => unsafe { allocate(bytes) },
        _ => ptr::null_mut(),
    }
}
