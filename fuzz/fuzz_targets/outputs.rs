//! Outputs, labels, traces, signals and outcomes, in JSON Lines and in a table.
#![no_main]

use gradebox_core::{Json, Place};
use gradebox_fuzz::suite::check_outputs;
use gradebox_fuzz::{assert_is_stored_whole, scratch};
use gradebox_suite::{Case, Cases, ExternalScore, Labels, ProductionMetric, ProductionTrace};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = if bytes.starts_with(b"{") { "rows.jsonl" } else { "rows.csv" };
    let path = scratch(&[(name, bytes)]).join(name);
    check_outputs(&path).iter().flatten().for_each(assert_is_stored_whole);

    let mut cases = Cases::default();
    cases
        .push(Case::new("a", Json::empty_object()), Place::file("cases"))
        .expect("it is the first");
    Labels::read_ambient(&path, "pass", &cases, &Default::default()).ok();
    ProductionTrace::read_ambient(&path).into_iter().flatten().for_each(drop);
    ExternalScore::read_ambient(&path).ok();
    ProductionMetric::read_ambient(&path).ok();
});
