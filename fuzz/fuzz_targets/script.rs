//! A script's imports and requirements.
#![no_main]

use gradebox_fuzz::scratch;
use gradebox_fuzz::suite::check_suite;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let manifest =
        b"cases = [{ path = 'cases.jsonl' }]\ngraders = { a.use = 'a/a.py', b.use = 'a/a.js' }";
    let scripts = ["a/a.py", "a/a.js", "a/b/c.py", "a/b/c.js"].map(|name| (name, bytes));
    check_suite(&scratch(
        &[&[("suite.toml", &manifest[..]), ("cases.jsonl", br#"{"input": 1}"#)], &scripts[..]]
            .concat(),
    ))
    .ok();
});
