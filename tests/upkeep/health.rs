use serde_json::{Value, json};

use super::{SIGNED, case, signs, suite, system};
use crate::harness::Project;

const GENERATED: &str = "[[cases]]\ngenerator = \"std/template@1\"\ncount = 60\nseed = 1\nconfig = { input = \"Take {n} from {n + 7}\", answer = \"7\", parameters = { n = { min = 1, max = 1000000 } }, tags = [\"sums\"] }";

fn tagged(number: usize, tag: &str) -> Value {
    let mut case = case(number);
    case["tags"] = json!([tag]);
    case
}

fn health(project: &Project, flags: &str) -> Value {
    project.run(&format!("health --json {flags}")).json()
}

#[test]
fn a_suite_is_healthy_only_once_it_has_told_systems_apart() {
    let project = suite("", (0..100).map(case));
    assert_eq!(signs(&health(&project, "")), ["saturation unknown", "separation unknown"]);
    for (name, passes) in [("a", 30), ("b", 50), ("c", 70)] {
        project.run("health").assert(0, &["too little data"]);
        system(&project, name, "", |position| position < passes);
    }
    project.run("health").assert(0, &["Healthy"]);
}

#[test]
fn a_saturated_slice_lists_its_cases_and_graduating_them_mends_it() {
    let project = suite(
        "",
        (0..200).map(|number| tagged(number, if number < 150 { "easy" } else { "hard" })),
    );
    for (name, passes) in [("a", 150), ("b", 160), ("c", 175)] {
        system(&project, name, "", |position| position < passes);
    }
    let found = health(&project, "");
    assert_eq!(
        signs(&found),
        ["saturation quiet", "separation quiet", "saturation easy fired", "separation easy fired"]
    );
    let sizes = |found: &Value| {
        ["graduate", "never_passed", "idle"]
            .map(|list| found["cases"][list].as_array().unwrap().len())
    };
    assert_eq!(sizes(&found), [150, 25, 0]);

    let made = serde_json::from_str::<Value>(&project.read("runs/a/run.json")).unwrap()["created"]
        .as_str()
        .unwrap()
        .to_owned();
    project.edit("runs/a/run.json", &made, "2020-01-01T00:00:00.000Z");
    assert_eq!(sizes(&health(&project, "")), [150, 25, 175]);

    let ids: Vec<_> = (0..150).map(|number| format!("c{number}")).collect();
    project.run(&format!("graduate . {} {SIGNED}", ids.join(" "))).assert(0, &[]);
    project.run("health").assert(0, &["Healthy"]);
}

#[test]
fn memorised_cases_and_a_canary_are_noticed() {
    let project = suite(
        &format!("{GENERATED}\n[health]\ncanary = \"leaky says\""),
        (0..60).map(|number| tagged(number, "sums")),
    );
    let contamination = || {
        signs(&health(&project, ""))
            .into_iter()
            .filter(|sign| sign.starts_with("canary") || sign.starts_with("fresh"))
            .collect::<Vec<_>>()
    };
    system(&project, "fair", "", |position| position % 2 == 0);
    assert_eq!(contamination(), ["canary quiet", "fresh sums quiet"]);
    system(&project, "leaky", "", |position| position < 55 || position % 2 == 0);
    assert_eq!(contamination(), ["canary fired", "fresh sums fired"]);
}

#[test]
fn drift_names_what_is_under_covered_and_how_to_cover_it() {
    let topics = [
        "Refund the broken lamp",
        "Track a late parcel",
        "Reset a forgotten password",
        "Erase personal records",
    ];
    let asked = |number: usize, kinds: usize| json!({"id": number, "input": format!("{} {number}", topics[number % kinds]), "expected": "7", "pass": true});
    let project = suite(
        "",
        (0..90).map(|number| asked(number, 3)).map(|mut case| {
            case.as_object_mut().unwrap().remove("pass");
            case
        }),
    );
    for (count, kinds, state) in
        [(300, 3, "drift quiet"), (8, 4, "drift unknown"), (300, 4, "drift fired")]
    {
        project.write_rows(
            "traces.jsonl",
            &Vec::from_iter((0..count).map(|number| asked(number, kinds))),
        );
        assert_eq!(signs(&health(&project, "--production traces.jsonl")).last().unwrap(), state);
    }
    let words = [
        "25.0% of production and 0.0%",
        "candidate add . traces.jsonl --matching 'erase, personal, records'",
    ];
    project.run("health --production traces.jsonl").assert(1, &words);
    let mut advised = project.gradebox("candidate add . traces.jsonl --matching");
    crate::harness::finish(advised.arg("erase, personal, records"))
        .assert(0, &["75 matching inputs, and 1 candidate", "uncovered"]);

    let project = suite(GENERATED, (0..240).map(|number| tagged(number, "other")));
    project.write_rows(
        "traces.jsonl",
        &Vec::from_iter(
            (0..200).map(|number| tagged(number, if number < 160 { "sums" } else { "other" })),
        ),
    );
    project
        .run("health --production traces.jsonl")
        .assert(1, &["by their tags", "sums is 80.0% of production and 20.0%", "`count = 240`"]);
}

#[test]
fn validity_is_given_overall_and_by_tag() {
    let project = suite("", (0..200).map(|number| tagged(number, ["even", "odd"][number % 2])));
    let mut outcomes = Vec::new();
    for number in 0..10 {
        let (run, skill) = (format!("s{number}"), 20 + 15 * number);
        system(&project, &run, "", |position| position < skill);
        outcomes.extend([
            json!({"run": run, "outcome": skill + number % 2}),
            json!({"run": run, "tag": "odd", "outcome": number % 2}),
        ]);
    }
    project.write_rows("outcomes.jsonl", &outcomes);
    assert_eq!(
        signs(&health(&project, "--outcomes outcomes.jsonl"))[2..],
        ["validity quiet", "validity odd unknown"]
    );
    outcomes
        .iter_mut()
        .for_each(|line| line["outcome"] = (-line["outcome"].as_i64().unwrap()).into());
    project.write_rows("outcomes.jsonl", &outcomes);
    project.run("health --outcomes outcomes.jsonl").assert(1, &["correlate by -1.00"]);
    project.write_rows("outcomes.jsonl", &[json!({"run": "gone", "outcome": 1})]);
    project
        .run("health --outcomes outcomes.jsonl")
        .assert(2, &["unknown run `gone`", "outcomes.jsonl:1"]);
}
