use serde_json::{Value, json};

use super::{SIGNED, case, suite, system};
use crate::harness::Project;

fn with_failures() -> (Project, [String; 2]) {
    let project =
        suite("[definitions.sums]\nbehaviour = \"Adds\"\nsource = \"public\"", (0..3).map(case));
    let traces = [
        json!({"input": "Convert 5 miles into metres", "output": "5\u{1b}[2J", "date": "2026-01-02T10:00:00Z"}),
        json!({"transcript": [{"role": "user", "content": "Convert 12 miles into metres now"}], "pass": false}),
        json!({"input": "Sum number 900", "expected": "900", "pass": false}),
        json!({"input": "Write a poem", "pass": true}),
    ];
    project.write_rows("traces.jsonl", &traces);
    let added =
        project.run("candidate add . traces.jsonl --by anyone --json").assert(0, &[]).json();
    let found: Vec<_> = added["candidates"]
        .as_array()
        .expect("it is a list")
        .iter()
        .map(|one| json!([one["failures"], one["uncovered"], one["covered_by"]]))
        .collect();
    assert_eq!(found, [json!([2, true, null]), json!([1, false, "c0"])]);
    let ids = [0, 1]
        .map(|index| added["candidates"][index]["id"].as_str().expect("it is text").to_owned());
    (project, ids)
}

fn listed(project: &Project) -> Value {
    project.run("candidate list --json").json()["candidates"].clone()
}

#[test]
fn a_file_counts_once_and_later_failures_add_to_the_evidence() {
    let (project, _) = with_failures();
    project.run("candidate add . traces.jsonl").assert(0, &["3 failures, and 0 candidates"]);
    project
        .write("traces.jsonl", project.read("traces.jsonl") + r#"{"input": "Hi", "pass": true}"#);
    project.run("candidate add . traces.jsonl").assert(0, &["3 failures, and 0 candidates"]);
    project.write_rows("more.jsonl", &[json!({"input": "convert 3 miles into metres"})]);
    project.run("candidate add . more.jsonl").assert(0, &["1 candidate"]);
    let first = &listed(&project)[0];
    assert_eq!(
        json!([first["failures"], first["evidence"][0]["by"], first["evidence"][1]["source"]]),
        json!([3, "anyone", "more.jsonl"])
    );
    assert_eq!([&first["case"]["source"], &first["case"]["date"]], ["production", "2026-01-02"]);
    project.run("candidate add . traces.jsonl --matching poem").assert(0, &["Write a poem"]);
    project.run("lock").assert(0, &["unchanged"]);
}

#[test]
fn a_runs_fails_are_proposed_with_the_graders_reason() {
    let project = suite("", (0..4).map(case));
    system(&project, "a", "", |position| position < 2);
    project.run("candidate add . runs/a").assert(0, &["2 failures, and 1 candidate", "like c0"]);
    let example = &listed(&project)[0]["evidence"][0]["examples"][0];
    assert!(example["id"] == "c2" && example["reason"].as_str().unwrap().starts_with("g: "));
}

#[test]
fn only_the_owner_decides_and_accepting_changes_no_revision_until_the_next_lock() {
    let (project, [miles, sum]) = with_failures();
    system(&project, "first", "", |_| true);
    let (lock, before) = (project.read("suite.lock"), project.all_text("upkeep"));
    for (flags, words) in [
        ("--by other --reason r --expected 1", "owner is `lead`"),
        ("--by lead --reason= --expected 1", "needs a reason"),
        (SIGNED, "has no `expected`"),
        ("--by lead --reason r --expected 1 --definition sum", "did you mean `sums`"),
        ("c-none --by lead --reason r --expected 1", "unknown candidate"),
    ] {
        project.run(&format!("candidate accept . {miles} {flags}")).assert(2, &[words]);
    }
    assert_eq!(project.all_text("upkeep"), before);

    project
        .run(&format!("candidate accept . {miles} --expected 8047 --definition sums {SIGNED}"))
        .assert(0, &["accepted by lead"]);
    project.run(&format!("candidate reject . {sum} {SIGNED}")).assert(0, &[]);
    project
        .run(&format!("candidate reject . {miles} {SIGNED}"))
        .assert(2, &["was accepted", "retire"]);
    project.run("candidate list").assert(0, &["rejected by lead", "because"]);
    assert_eq!(project.read("suite.lock"), lock);
    project.run("grade . outputs.jsonl").assert(2, &[&format!("case `{miles}` was added")]);
    project.run("lock").assert(0, &["new revision", "4 cases"]);
    project.run("cases").assert(0, &[r#""definition":"sums","source":"production""#]);
    project.run("verify runs/first").assert(0, &[]);
}
