//! Splitting a component into code and state. The parts of a valid one must be valid.
#![no_main]

use gradebox_sandbox::fuzzing::split;
use wasmparser::Validator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Seeds are text, and mutations of that reach what mutated bytes seldom do.
    let Ok(component) = wat::parse_bytes(bytes) else { return };
    for part in split(&component)
        .iter()
        .flatten()
        .filter(|_| Validator::new().validate_all(&component).is_ok())
    {
        Validator::new().validate_all(part).map(drop).expect("each part is valid");
    }
});
