//! Cases in a table.
#![no_main]

use gradebox_fuzz::suite::check_cases;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_cases("cases.csv", bytes));
