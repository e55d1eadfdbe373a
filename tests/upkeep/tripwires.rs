use serde_json::{Value, json};

use super::{case, signs, suite, system};
use crate::harness::Project;

fn wired(wires: &[&str], settings: &str) -> String {
    wires
        .iter()
        .map(|wire| {
            format!(
                "[tripwires.{wire}]\nowner = \"trainer\"\nresponse = \"roll back\"\n{settings}\n"
            )
        })
        .collect()
}

/// Each channel's scores are at the exposures 0, 100, 200 and so on.
fn signal(project: &Project, n: u32, scores: [&[f64]; 3]) -> (i32, Value) {
    let channels = ["optimized", "anchor", "production"].into_iter().zip(scores);
    let lines = channels.flat_map(|(channel, scores)| (0..).step_by(100).zip(scores).map(move |(exposure, score)| json!({"channel": channel, "exposure": exposure, "score": score, "n": n})));
    project.write_rows("signals.jsonl", &Vec::from_iter(lines));
    let finished = project.run("health --signals signals.jsonl --json");
    (finished.code, finished.json())
}

#[test]
fn each_wire_fires_on_its_own_pattern_and_says_when_it_cannot_tell() {
    let project = suite(&wired(&["corruption", "mismatch", "gap"], ""), [case(0)]);
    let rising: &[f64] = &[0.5, 0.6, 0.7];
    for (n, scores, states) in [
        (1000, [rising, rising, rising], ["quiet", "quiet", "quiet"]),
        (1000, [rising, &[0.75, 0.7, 0.65], rising], ["fired", "quiet", "quiet"]),
        (1000, [rising, rising, &[0.5, 0.51, 0.5]], ["quiet", "fired", "quiet"]),
        (1000, [rising, &[0.5, 0.52, 0.5], rising], ["quiet", "quiet", "fired"]),
        (10, [rising, &[0.6, 0.5, 0.4], rising], ["unknown", "unknown", "unknown"]),
        (1000, [&[0.5], &[], &[]], ["unknown", "unknown", "unknown"]),
    ] {
        let (code, health) = signal(&project, n, scores);
        let due: Vec<_> = ["corruption", "mismatch", "gap"]
            .iter()
            .zip(states)
            .map(|(wire, state)| format!("{wire} {state}"))
            .collect();
        assert_eq!(
            (code, signs(&health), &health["healthy"]),
            (states.contains(&"fired").into(), due, &json!(states == ["quiet"; 3]))
        );
    }
    let printed = project
        .run("health --signals signals.jsonl")
        .assert(0, &["too little data"])
        .stdout
        .to_lowercase();
    assert!(!printed.contains("healthy"));
    let (_, health) = signal(&project, 1000, [rising, &[0.5, 0.52, 0.5], &[]]);
    assert_eq!(health["wires"][2]["largest_exposure_inside"], 100.0);
    project.run("health --signals signals.jsonl").assert(1, &["trainer: roll back"]);
}

#[test]
fn a_window_looks_only_at_the_latest_points() {
    let scores: [&[f64]; 3] = [&[0.4, 0.6, 0.8], &[0.4, 0.6, 0.5], &[]];
    let fires =
        |settings| signal(&suite(&wired(&["corruption"], settings), [case(0)]), 1000, scores).0;
    assert_eq!([fires(""), fires("window = 2"), fires("window = 2\ntolerance = 0.2")], [0, 1, 0]);
}

#[test]
fn a_stale_anchor_a_peak_or_a_fall_in_production_is_not_called_healthy() {
    let project = suite(&wired(&["corruption", "mismatch"], ""), [case(0)]);
    let rising: &[f64] = &[0.5, 0.55, 0.6, 0.65, 0.7];
    for (scores, wire, words) in [
        ([rising, &rising[..2], rising], 0, "from exposure 0 to 100, optimized moved +5.0"),
        ([rising, &[0.5, 0.7, 0.8, 0.75, 0.7], rising], 0, "since its peak at 200"),
        ([rising, &[0.5; 5], &[0.8, 0.7, 0.6, 0.5, 0.5]], 1, "production -"),
    ] {
        let sign = &signal(&project, 2000, scores).1["wires"][wire];
        assert!(
            sign["state"] == "unknown" && sign["message"].as_str().unwrap().contains(words),
            "{sign}"
        );
    }
}

#[test]
fn lock_in_fires_while_uncovered_failures_keep_coming_and_stops_when_they_are_decided() {
    let project = suite(&wired(&["lock-in"], ""), [case(0)]);
    let mut states = Vec::new();
    for input in ["Translate a menu", "Plan my wedding", "Debug some Rust"] {
        project.write_rows("traces.jsonl", &[json!({"input": input})]);
        project.run("candidate add . traces.jsonl").assert(0, &["uncovered"]);
        states.extend(signs(&signal(&project, 1000, [&[0.7, 0.7], &[], &[]]).1));
    }
    assert_eq!(states, ["lock-in quiet", "lock-in quiet", "lock-in fired"]);
    assert_eq!(signal(&project, 1000, [&[0.7, 0.5], &[], &[]]).0, 0);
    let id = project.run("candidate list --json").json()["candidates"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    project.run(&format!("candidate reject . {id} {}", super::SIGNED)).assert(0, &[]);
    assert_eq!(signal(&project, 1000, [&[0.7, 0.7], &[], &[]]).0, 0);
}

#[test]
fn runs_of_a_split_are_points() {
    let cases = (0..200).map(|number| {
        let mut case = case(number);
        case["split"] = if number < 100 { "train" } else { "test" }.into();
        case
    });
    let project = suite(&wired(&["corruption"], ""), cases);
    for (exposure, train, test) in [(0, 50, 60), (10, 85, 30)] {
        for (split, channel) in [("train", "optimized"), ("test", "anchor")] {
            let flags = format!("--split {split} --channel {channel} --exposure {exposure}");
            system(&project, &format!("{split}-{exposure}"), &flags, |position| {
                position < train || (100..100 + test).contains(&position)
            });
        }
    }
    project.run("verify runs/test-10").assert(0, &[]);
    project.run("grade . runs/test-10").assert(0, &["100 trials"]);
    project.run("grade . outputs.jsonl --draft --channel anchor --exposure 20").assert(0, &[]);
    project.run("health").assert(
        1,
        &["optimized moved +35.0 points", "anchor -30.0 points (-42.2 to -16.3)", "it is a draft"],
    );
    project.run(&format!("retire . c199 {}", super::SIGNED)).assert(0, &[]);
    system(&project, "later", "--split test --channel anchor --exposure 10", |position| {
        position < 130
    });
    project.run("health").assert(1, &["anchor -30.3 points"]);
    project.run("grade . outputs.jsonl --split tset").assert(2, &["did you mean `test`"]);
}

#[test]
fn bad_wires_and_signals_are_refused_with_their_place() {
    let project = suite(&wired(&["gap"], ""), [case(0)]);
    for (line, words) in [
        (json!({"channel": "anchr", "exposure": 1, "score": 0.5, "n": 9}), "did you mean `anchor`"),
        (
            json!({"channel": "anchor", "exposure": 1, "score": 50, "n": 9}),
            "`score` must be from 0 to 1",
        ),
        (json!({"channel": "anchor", "exposure": 1, "score": 0.5}), "`n`"),
    ] {
        project.write_rows("signals.jsonl", &[line]);
        project.run("health --signals signals.jsonl").assert(2, &[words, "signals.jsonl:1"]);
    }
    project.edit("suite.toml", "response = \"roll back\"", "");
    project.run("health").assert(2, &["`response`", "suite.toml:"]);
}
