//! Sleeps for a year, and says how long its clock thinks that took.

use wasip2::clocks::monotonic_clock::{now, subscribe_duration};

const DAY: u64 = 86_400_000_000_000;

gradebox_test_guests::on_cue!(|_| {
    let start = now();
    subscribe_duration(365 * DAY).block();
    gradebox_sdk::Verdict::pass(format!("{} days", (now() - start) / DAY))
});
