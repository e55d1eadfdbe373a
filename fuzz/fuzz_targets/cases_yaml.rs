//! Cases in YAML.
#![no_main]

use gradebox_fuzz::suite::check_cases;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_cases("cases.yaml", bytes));
