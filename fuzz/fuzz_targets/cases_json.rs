//! Cases in JSON or JSON Lines.
#![no_main]

use gradebox_fuzz::suite::check_cases;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ["cases.json", "cases.jsonl"]
    .iter()
    .for_each(|name| check_cases(name, bytes)));
