//! `suite.toml`, with the sources, patterns and limits in it.
#![no_main]

use gradebox_fuzz::scratch;
use gradebox_fuzz::suite::check_suite;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    check_suite(&scratch(&[
        ("suite.toml", bytes),
        ("cases.jsonl", br#"{"id": "a", "input": "?"}"#),
        ("tone.py", b""),
    ]))
    .ok();
});
