//! A trainer's query, from which the prompt is taken off.
#![no_main]

use gradebox_server::fuzzing::response;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (prompt, query) = text.split_once('\n').unwrap_or(("", text));
    assert!(response(query, prompt).is_none_or(|response| query.contains(response)));
    let whole = format!("{prompt}{query}");
    assert!(response(&whole, prompt).is_some_and(|response| query.starts_with(response)));
});
