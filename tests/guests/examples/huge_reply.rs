//! Gives a reason of as many MiB as the case's input says.

gradebox_test_guests::on_cue!(|sample| {
    let mebibytes: usize = sample.input.parse().unwrap_or(2);
    gradebox_sdk::Verdict::pass("x".repeat(mebibytes << 20))
});
