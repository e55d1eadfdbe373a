//! Each hostile act costs at most its own grade, with the right kind of error.

use serde_json::{Value, json};

use crate::harness::{Graded, Project};

/// Grades `act` between two other outputs, pooled and not, and checks what became of it.
#[track_caller]
fn check(guest: &str, settings: &str, input: Value, outcome: &str) -> Graded {
    let grader = format!("[graders.g]\nuse = \"./{guest}.wasm\"\n{settings}");
    let outputs: Vec<_> = (0..)
        .zip(["before", "act", "after"])
        .map(|(trial, output)| json!({"case": "c", "trial": trial, "output": output}))
        .collect();
    let project = Project::new(&grader, &[json!({"id": "c", "input": input})], &outputs);
    let (pooled, on_demand) = (project.grade("--jobs 1"), project.grade("--no-pool"));
    assert_eq!(pooled.outcomes(), ["pass", outcome, "pass"], "{}", pooled.grade(1));
    assert_eq!(pooled.digest(), on_demand.digest());
    if outcome == "pass" {
        assert_eq!(pooled.code, 0);
    } else {
        assert_eq!((pooled.code, &pooled.results[1]["status"]), (3, &json!("error")));
        assert_eq!(
            (&pooled.results[1]["score"], &pooled.summary["score"]),
            (&Value::Null, &json!(1.0))
        );
    }
    pooled
}

#[track_caller]
fn assert_message(graded: &Graded, words: &str) {
    let message = graded.grade(1)["error"]["message"].as_str().unwrap_or_default();
    assert!(message.contains(words), "{message}");
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    assert_message(&check("endless_loop", "", json!(0), "fuel"), "limits.fuel");
}

#[test]
fn the_backstop_ends_what_fuel_does_not() {
    check("costly_fill", "limits = { fuel = 1e18, timeout = \"1s\" }", json!(0), "timeout");
}

#[test]
fn memory_growth_ends_the_grade_though_the_guest_would_carry_on() {
    assert_message(
        &check("memory_growth", "limits = { memory = \"32MiB\" }", json!(0), "memory"),
        "32.0 MiB",
    );
}

#[test]
fn table_growth_ends_the_grade_though_the_guest_would_carry_on() {
    assert_message(&check("table_growth", "", json!(0), "memory"), "table");
}

#[test]
fn deep_recursion_is_a_stack_error_on_either_stack() {
    check("recursion", "", json!(0), "stack");
    check("native_recursion", "", json!(0), "stack");
}

#[test]
fn a_huge_reply_is_refused() {
    for mebibytes in [2, 100] {
        let graded = check("huge_reply", "", json!(mebibytes), "verdict");
        assert!(graded.results[1].to_string().len() < 1000);
    }
}

#[test]
fn a_long_log_is_cut_and_moves_no_verdict() {
    let graded = check("log_flood", "", json!(10_000), "pass");
    let log = graded.grade(1)["log"].as_str().unwrap();
    assert!(log.len() < 17 << 10 && log.ends_with("more bytes were dropped]\n"));
}

#[test]
fn an_endless_log_runs_out_of_fuel() {
    check("log_flood", "", json!("for ever"), "fuel");
}

#[test]
fn a_long_sleep_only_moves_the_virtual_clock() {
    assert_eq!(check("long_sleep", "", json!(0), "pass").grade(1)["reason"], "365 days");
}

#[test]
fn a_nan_score_is_refused() {
    assert_message(&check("nan_score", "", json!(0), "verdict"), "NaN");
}

#[test]
fn a_panic_is_a_trap_that_says_why() {
    assert_message(&check("crash", "", json!(0), "trap"), "a bug in the grader");
}

#[test]
fn an_ungranted_capability_is_denied_with_the_line_to_add() {
    assert_message(&check("ungranted_judge", "", json!(0), "denied"), "grant = { judge =");
}

#[test]
fn an_import_from_outside_the_contract_is_denied() {
    assert_message(&check("unknown_import", "", json!(0), "denied"), "escape");
}

#[test]
fn nothing_is_kept_from_the_last_sample() {
    for guest in ["counter", "residue"] {
        let project = Project::with_outputs(&format!("use = \"./{guest}.wasm\""), &["same"; 20]);
        for flags in ["--jobs 1", "--jobs 2", "--jobs 1 --no-pool"] {
            assert_eq!(project.grade(flags).outcomes(), ["pass"; 20], "{guest} {flags}");
        }
    }
}

#[test]
fn wasi_shows_nothing_of_the_machine() {
    let project = Project::with_outputs("use = \"./surroundings.wasm\"", &["a", "b"]);
    let (graded, again) = (project.grade(""), project.grade(""));
    let random = &again.seen(0)["random"];
    let expected = json!({
        "time": 946_684_800, "random": random, "variables": [], "arguments": [], "folders": 0,
        "socket": "access-denied", "stdin": null,
    });
    assert_eq!(graded.seen(0), expected);
    assert_ne!(&graded.seen(1)["random"], random);
    assert_eq!(graded.grade(0)["log"], "printed\n");
}
