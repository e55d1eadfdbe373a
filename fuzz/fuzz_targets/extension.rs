//! A wheel's extension module, as it is linked into the Python runtime.
#![no_main]

use std::sync::LazyLock;

static RUNTIME: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let newest = gradebox_released::all().iter().rfind(|release| release.name == "std/python");
    newest.expect("it is released").component()
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(code) = wat::parse_bytes(bytes) {
        gradebox_sandbox::fuzzing::link(&RUNTIME, &code);
    }
});
