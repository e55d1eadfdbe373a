//! Logs as many lines of 1 KiB as the case's input says, or else for ever.

gradebox_test_guests::on_cue!(|sample| {
    let line = "x".repeat(1023);
    for _ in 0..sample.input.parse().unwrap_or(u64::MAX) {
        gradebox_sdk::log!("{line}");
    }
    gradebox_sdk::Verdict::pass("done")
});
