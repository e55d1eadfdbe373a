//! `suite.lock`.
#![no_main]

use gradebox_fuzz::scratch;
use gradebox_fuzz::suite::check_lock;
use gradebox_suite::{LOCK_FILE, Lock};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = scratch(&[(LOCK_FILE, bytes)]);
    if let Ok(lock) = Lock::read(&folder) {
        check_lock(&lock, &folder);
    }
});
