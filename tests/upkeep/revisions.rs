use serde_json::json;

use super::{SIGNED, case, suite, system};

#[test]
fn graduating_and_retiring_are_revisions_with_reasons() {
    let project = suite("", (0..3).map(case));
    system(&project, "a", "", |_| true);
    project
        .run(&format!("graduate . c0 {SIGNED}"))
        .assert(0, &["new revision", "role: unset → \"regression\""]);
    project.run("diff").assert(0, &["reopens no evidence"]);
    project.run(&format!("graduate . c0 {SIGNED}")).assert(2, &["already"]);
    project.run(&format!("retire . c0 c1 c2 {SIGNED}")).assert(2, &["no cases"]);
    project.run(&format!("retire . c1 {SIGNED}")).assert(0, &["case `c1` was removed"]);

    let summary = project.grade("").summary;
    assert_eq!([&summary["trials"], &summary["tags"]["role:regression"]["pass"]], [2, 1]);
    project.run("verify .").assert(0, &[]);
    project.write_rows(
        "labels.jsonl",
        &["c0", "c1", "c2"].map(|id| json!({"case": id, "pass": true})),
    );
    assert_eq!(
        project.run("check --outputs outputs.jsonl --labels labels.jsonl --json").json()["calibrations"]
            [0]["agreement"]["of"],
        2
    );

    let history = project.run("history --json").json();
    let revisions = history["revisions"].as_array().unwrap().iter().map(|one| {
        json!([one["cases"], one["decisions"][0]["action"], one["runs"].as_array().unwrap().len()])
    });
    assert_eq!(
        Vec::from_iter(revisions),
        [json!([3, null, 1]), json!([3, "graduate", 0]), json!([2, "retire", 1])]
    );

    project.edit("cases.jsonl", "number 2", "number two");
    project
        .run(&format!("retire . c0 {SIGNED}"))
        .assert(2, &["case `c2` has changed", "`gradebox lock` first"]);
}

#[test]
fn a_diff_names_the_evidence_that_it_reopens() {
    let judge = "[graders.j]\nuse = \"std/judge@1\"\nconfig.rubric = \"Kind?\"\ngrant.judge = \"m\"\n[models.m]\napi = \"openai\"\nmodel = \"mock\"\nbase_url = \"http://127.0.0.1:9\"";
    let project = suite(judge, (0..3).map(case));
    project.run("diff").assert(2, &["only one revision"]);
    project.edit("suite.toml", "Kind?", "Polite?");
    project.run("lock").assert(0, &[]);
    project.edit("cases.jsonl", "number 2", "number two");
    project.run("lock").assert(0, &[]);
    let reopened = |between: &str| {
        let diff = project.run(&format!("diff . {between} --json")).assert(0, &[]).json();
        Vec::from_iter(
            diff["reopens"]
                .as_array()
                .unwrap()
                .iter()
                .map(|one| format!("{} {}", one["evidence"], one["because"]).replace('"', "")),
        )
    };
    assert_eq!(reopened("1 2"), ["calibration [j]", "verdicts [j]"]);
    assert_eq!(reopened(""), ["outputs [c2]"]);
    project.run("diff . 4").assert(2, &["from 1 to 3"]);
}

#[test]
fn a_harder_revision_is_not_taken_for_a_worse_system() {
    let project = suite("", (0..60).map(case));
    system(&project, "a", "", |position| position % 2 == 0);
    project.write_rows("cases.jsonl", &Vec::from_iter((0..100).map(case)));
    project.run("lock").assert(0, &[]);
    system(&project, "b", "", |position| position < 60 && position % 4 != 1);
    let linking = project.run("compare runs/a runs/b --json").json()["linking"].clone();
    assert_eq!(
        json!([
            linking["unchanged"]["cases"],
            linking["added"],
            linking["trend"]["difference"],
            linking["reading"]
        ]),
        json!([60, {"cases": 40, "before": null, "after": 0.0}, 0.25, "better"])
    );
    // Of the second run, 75% of the linking cases pass, and 45% of all.
    let [low, harder, high] = [
        &linking["difficulty_interval"][0],
        &linking["difficulty"],
        &linking["difficulty_interval"][1],
    ]
    .map(|number| number.as_f64().unwrap());
    assert!((harder - 0.3).abs() < 1e-9 && 0.2 < low && low < harder && harder < high);

    project.write_rows("cases.jsonl", &Vec::from_iter((50..150).map(case)));
    project.run("lock").assert(0, &[]);
    system(&project, "c", "", |_| true);
    project.run("compare runs/a runs/c").assert(0, &["No trend is given", "10 of 100"]);
    let linking = project.run("compare runs/a runs/c --json").json()["linking"].clone();
    assert!(linking["trend"].is_null() && linking["difficulty"].is_null());
}
