//! What SQLite needs in WebAssembly: a clock and a seed that never change, and its count of work.

#![allow(unsafe_code, reason = "these symbols are shared with C")]

/// What `'now'` means: 2025-01-01 00:00:00 UTC.
const NOW_IN_MILLISECONDS: i64 = 1_735_689_600_000;

/// The fuel that a basic block of SQLite takes, with its hook. Most take a little less.
const BLOCK_PRICE: u64 = 38;

// Defined in meter.h.
unsafe extern "C" {
    static mut meter_blocks: u64;
    static mut meter_bytes: u64;
    static mut meter_instructions: u64;
}

/// About the fuel that SQLite has used so far.
pub(crate) fn sqlite_work() -> u64 {
    // SAFETY: there is one thread, and the counters are only copied.
    unsafe { meter_blocks * BLOCK_PRICE + meter_bytes + meter_instructions }
}

#[unsafe(no_mangle)]
extern "C" fn sqlite_wasm_sleep(_microseconds: u32) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn sqlite_wasm_now_ms(now: *mut i64) -> i32 {
    // SAFETY: the caller passes a place for the result.
    unsafe { now.write(NOW_IN_MILLISECONDS) };
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sqlite_wasm_tz_offset(_time: i64, seconds: *mut i32) -> i32 {
    // SAFETY: the caller passes a place for the result.
    unsafe { seconds.write(0) };
    0
}

/// Seeds the generator behind `random()`.
#[unsafe(no_mangle)]
unsafe extern "C" fn sqlite_wasm_random(seed: *mut u8, length: usize) -> i32 {
    // SAFETY: the caller passes a buffer of this length.
    unsafe { seed.write_bytes(0, length) };
    0
}
