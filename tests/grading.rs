//! From grades to results, and from results to a summary.

use std::fs::File;

use serde_json::{Value, json};

use crate::harness::Project;

/// The status and score of an attempt, given each grader's status, score and other settings.
fn combined(graders: &[(&str, Option<f64>, &str)]) -> (String, Option<f64>) {
    let tables = graders.iter().enumerate().map(|(index, (status, score, settings))| {
        let score = score.map(|score| format!("config.score = {score:?}")).unwrap_or_default();
        format!("[graders.g{index}]\nuse = \"./obedient.wasm\"\nconfig.status = \"{status}\"\n{score}\n{settings}\n")
    });
    let project = Project::new(
        &tables.collect::<String>(),
        &[json!({"id": 1, "input": ""})],
        &[json!({"case": 1, "output": ""})],
    );
    let graded = project.grade("");
    assert_eq!(
        graded.code,
        if graders.iter().any(|(status, ..)| *status == "error") { 3 } else { 0 }
    );
    (
        graded.results[0]["status"].as_str().unwrap_or_default().into(),
        graded.results[0]["score"].as_f64(),
    )
}

#[test]
fn fail_outranks_error_then_abstain_then_pass() {
    let all = ["pass", "abstain", "error", "fail"].map(|status| (status, None, ""));
    let expected = [("pass", Some(1.0)), ("abstain", Some(1.0)), ("error", None), ("fail", None)];
    for (count, (status, score)) in (1..).zip(expected) {
        assert_eq!(combined(&all[..count]), (status.into(), score));
    }
}

#[test]
fn the_score_is_a_weighted_mean_that_keeps_partial_credit() {
    assert_eq!(
        combined(&[("pass", None, ""), ("fail", Some(0.5), "weight = 3")]),
        ("fail".into(), Some(0.625))
    );
    assert_eq!(combined(&[("pass", None, "weight = 0")]), ("pass".into(), None));
}

#[test]
fn a_grader_that_is_not_required_counts_only_in_the_score() {
    assert_eq!(
        combined(&[("pass", None, ""), ("fail", None, "required = false")]),
        ("pass".into(), Some(0.5))
    );
    assert_eq!(
        combined(&[("pass", None, ""), ("error", None, "required = false")]),
        ("pass".into(), None)
    );
    assert_eq!(combined(&[("pass", None, "required = false")]), ("abstain".into(), Some(1.0)));
}

fn told() -> Project {
    let case = |id: &str, tag: &str| json!({"id": id, "input": "", "tags": [tag], "config": {"g": {"status": id}}});
    let cases = [
        case("pass", "easy"),
        case("fail", "easy"),
        case("abstain", "hard"),
        case("error", "hard"),
    ];
    let outputs = cases.each_ref().map(|case| json!({"case": case["id"], "output": "7"}));
    let graders = "[graders.g]\nuse = \"./obedient.wasm\"\n\
                   [graders.easy]\nuse = \"std/match@1\"\nconfig.value = \"7\"\nwhen.tags = [\"easy\"]";
    Project::new(graders, &cases, &outputs)
}

#[test]
fn the_summary_keeps_errors_and_abstentions_apart_from_fails() {
    let summary = told().grade("").summary;
    let figures = |of: &Value| {
        ["trials", "pass", "fail", "abstain", "error", "pass_rate", "pass_rate_max", "score"]
            .map(|key| of[key].as_f64())
    };
    assert_eq!(figures(&summary), [4.0, 1.0, 1.0, 1.0, 1.0, 0.25, 0.75, 0.75].map(Some));
    assert_eq!(
        figures(&summary["graders"]["easy"]),
        [2.0, 2.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0].map(Some)
    );
    assert_eq!(figures(&summary["tags"]["hard"])[4..], [Some(1.0), Some(0.0), Some(1.0), None]);
    assert_eq!(summary["error_kinds"], json!({"grader": 1}));
    assert!(
        summary["interval"][0].as_f64() < Some(0.25)
            && summary["interval"][1].as_f64() > Some(0.25)
    );
    assert!(summary.get("pass_at_k").is_none());
    let memory = &summary["graders"]["g"]["memory"];
    assert!(memory["used"].as_u64() > Some(0) && memory["limit"] == 256 << 20);
    told().run("grade . outputs.jsonl").assert(
        3,
        &[
            "25.0%",
            "1 pass, 1 fail, 1 abstain, 1 error",
            "over the 2 trials with one",
            "hard",
            "of 256 MiB",
            "of 2.0G",
        ],
    );
}

#[test]
fn several_trials_give_pass_at_k() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["", ""]);
    let outputs = [("c0", 0, 7), ("c0", 1, 8), ("c1", 0, 7), ("c1", 1, 7)];
    project.write_rows(
        "outputs.jsonl",
        &outputs
            .map(|(case, trial, output)| json!({"case": case, "trial": trial, "output": output})),
    );
    let summary = project.grade("").summary;
    assert_eq!(
        (&summary["pass_at_k"], &summary["pass_hat_k"]),
        (&json!({"1": 0.75, "2": 1.0}), &json!({"1": 0.75, "2": 0.5}))
    );
}

#[test]
fn uneven_trials_get_a_warning() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["7", "8"]);
    project.write(
        "outputs.jsonl",
        project.read("outputs.jsonl") + r#"{"case": "c0", "trial": 1, "output": "7"}"#,
    );
    project.run("grade . outputs.jsonl").assert(0, &["from 1 to 2 outputs each"]);
}

#[test]
fn a_case_with_no_output_is_an_error_unless_the_run_is_partial() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["7", "7"]);
    project.write("outputs.jsonl", r#"{"case": "c1", "output": "7"}"#);
    let whole = project.grade("");
    assert_eq!(
        (whole.code, whole.outcomes(), &whole.summary["pass_rate"]),
        (3, vec!["pass", "missing"], &json!(0.5))
    );
    let partial = project.grade("--partial");
    assert_eq!(
        (partial.code, partial.outcomes(), &partial.summary["partial"]),
        (0, vec!["pass"], &json!(true))
    );
    project.run("verify .").assert(0, &["partial"]);
}

#[test]
fn a_target_that_failed_is_a_fail_with_its_cause() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["", ""]);
    let outputs = [
        json!({"case": "c0", "output": "7", "failure": "killed after 2m"}),
        json!({"case": "c1", "output": null}),
    ];
    project.write_rows("outputs.jsonl", &outputs);
    let graded = project.grade("");
    assert_eq!((graded.code, graded.outcomes()), (0, vec!["fail", "fail"]));
    assert_eq!(graded.results[0]["failure"], "killed after 2m");
}

fn mirrored(settings: &str, expected: i32) -> crate::harness::Graded {
    let case = json!({"id": "c", "input": {"b": 1, "a": 2}, "expected": expected, "metadata": {"level": expected}});
    let transcript =
        json!([{"role": "user", "content": "?"}, {"role": "assistant", "content": null}]);
    let outputs = [(0, "text"), (1, "transcript")].map(|(trial, output)| json!({"case": "c", "trial": trial, "output": output, "transcript": transcript}));
    Project::new(&format!("[graders.g]\nuse = \"./mirror.wasm\"\n{settings}"), &[case], &outputs)
        .grade("")
}

#[test]
fn a_grader_sees_the_sample_and_its_transcript() {
    let seen = mirrored("", 1).seen(1);
    let expected = json!({
        "id": "c", "input": r#"{"a":2,"b":1}"#, "expected": "1", "metadata": r#"{"level":1}"#,
        "roles": ["user", "assistant"], "seed": 16_284_507_415_680_402_525_u64,
    });
    assert_eq!(seen, expected);
    assert_ne!(mirrored("", 2).seen(1)["seed"], seen["seed"]);
}

#[test]
fn what_is_hidden_does_not_show_even_in_the_seed() {
    let hide = "hide = [\"expected\", \"metadata\", \"transcript\"]";
    let graded = mirrored(hide, 1);
    assert_eq!(graded.outcomes(), ["pass", "denied"]);
    assert_eq!(
        (&graded.seen(0)["expected"], &graded.seen(0)["metadata"]),
        (&Value::Null, &json!("{}"))
    );
    assert_eq!(graded.seen(0), mirrored(hide, 2).seen(0));
}

#[test]
fn outputs_can_come_from_standard_input_or_an_earlier_run() {
    let project = told();
    let first = project.grade("--out first");
    let mut piped = project.gradebox("grade . - --json");
    assert_eq!(
        project.graded(piped.stdin(File::open(project.path("outputs.jsonl")).unwrap())).digest(),
        first.digest()
    );
    project.run("grade . first --out second").assert(3, &[first.digest()]);
    let record: Value = serde_json::from_str(&project.read("second/run.json")).unwrap();
    assert_eq!(record["source"], json!({"kind": "run", "name": "first", "digest": first.digest()}));
}

#[test]
fn a_run_goes_into_a_new_or_empty_folder_and_overwrites_nothing() {
    let project = told();
    std::fs::create_dir(project.path("empty")).unwrap();
    for out in ["empty", "deep/and/new"] {
        project.grade(&format!("--out {out}"));
        project.run(&format!("grade . outputs.jsonl --out {out}")).assert(2, &["not empty"]);
        project.run(&format!("verify {out}")).assert(0, &[]);
    }
    assert_ne!(project.grade("").summary["run"], project.grade("").summary["run"]);
}
