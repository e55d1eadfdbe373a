//! `gradebox compare`.

use serde_json::{Value, json};

use crate::harness::Project;

/// Case n expects 7, is tagged `even` or `odd`, and is answered by the nth character of a system.
pub(crate) fn systems(tables: &str, systems: &[(&str, &str)]) -> Project {
    let tag = |index: usize| ["even", "odd"][index % 2];
    let case = |index| json!({"id": format!("c{index}"), "input": index, "expected": "7", "tags": [tag(index)]});
    let cases: Vec<_> = (0..systems[0].1.len()).map(case).collect();
    let project =
        Project::new(&format!("[graders.g]\nuse = \"std/number@1\"\n{tables}"), &cases, &[]);
    systems.iter().for_each(|(name, answers)| answer(&project, name, answers));
    project
}

/// A space is a missing output.
pub(crate) fn answer(project: &Project, run: &str, answers: &str) {
    let output = |(index, answer)| json!({"case": format!("c{index}"), "output": answer});
    project.write_rows(
        "outputs.jsonl",
        &answers
            .char_indices()
            .filter(|(_, answer)| *answer != ' ')
            .map(output)
            .collect::<Vec<_>>(),
    );
    project.grade(&format!("--out {run}"));
}

fn compare(project: &Project, arguments: &str) -> Value {
    project.run(&format!("compare {arguments} --json")).assert(0, &[]).json()
}

#[test]
fn two_systems_are_paired_by_case() {
    let project = systems("", &[("a", "71111111117777711111"), ("b", "17777777777777711111")]);
    let found = compare(&project, "a b");
    // scipy.stats.binomtest(1, 10).pvalue
    assert!((found["p_value"].as_f64().unwrap() - 0.021484375).abs() < 1e-12);
    let fields = ["difference", "gained", "lost", "cause", "test"].map(|key| found[key].clone());
    assert_eq!(json!(fields), json!([0.4, 9, 1, "outputs", "mcnemar"]));
    assert!(found["interval"][0].as_f64() > Some(0.0) && found["detectable"].as_f64() > Some(0.2));
    assert_eq!(
        [&found["tags"]["even"]["difference"], &found["tags"]["odd"]["difference"]],
        [0.3, 0.5]
    );
    assert_eq!(
        (&found["flipped"][0]["case"], found["flipped"].as_array().unwrap().len()),
        (&json!("c0"), 10)
    );
    assert_eq!(compare(&project, "b a")["difference"], -0.4);
    project
        .run("compare a b")
        .assert(0, &["+40.0 points", "B is better", "c0  100% → 0%  in B, g: "]);
    let same = compare(&project, "a a");
    assert_eq!(
        json!([same["cause"], same["difference"], same["p_value"]]),
        json!(["none", 0.0, 1.0])
    );
}

#[test]
fn a_change_of_grader_is_never_presented_as_the_systems() {
    let project = systems("", &[("a", "7888811111")]);
    project.edit("suite.toml", "@1\"", "@1\"\nconfig.tolerance = 1");
    project.run("lock").assert(0, &[]);
    project.run("grade . a --out lenient").assert(0, &[]);
    assert_eq!(compare(&project, "a lenient")["cause"], "graders");

    answer(&project, "b", "7881111111");
    assert_eq!(compare(&project, "a b")["cause"], "several");
    let printed = project.run("compare a b");
    printed.assert(
        0,
        &["not the system's alone", "config.tolerance: unset → 1", "compare a b --regrade"],
    );
    assert!(!printed.stdout.contains("B is "));

    std::fs::remove_file(project.path("suite.toml")).unwrap();
    let found = compare(&project, "a b --regrade --out between");
    let shares = [&found, &found["split"]["graders"], &found["split"]["system"]]
        .map(|effect| &effect["difference"]);
    assert_eq!(shares, [0.2, 0.4, -0.2]);
    let lost = found["split"]["flipped"].as_array().unwrap().iter().map(|flip| &flip["case"]);
    assert_eq!(lost.collect::<Vec<_>>(), ["c3", "c4"]);
    assert_eq!(compare(&project, "lenient between")["cause"], "none");
    project
        .run("compare a b --regrade")
        .assert(0, &["the graders' share  +40.0", "the system's share  -20.0"]);
}

#[test]
fn a_case_is_paired_only_where_it_asks_the_same() {
    let project = systems("", &[("a", "8777")]);
    project.edit("cases.jsonl", "\"7\"", "\"8\"");
    project.edit("cases.jsonl", "\"input\":3", "\"input\":4");
    project.run("lock").assert(0, &[]);
    answer(&project, "b", "8771");
    let found = compare(&project, "a b");
    assert_eq!(
        json!([
            found["cause"],
            found["cases"],
            found["gained"],
            found["lost"],
            found["b"]["unpaired"]
        ]),
        json!(["cases", 3, 1, 0, 1])
    );

    project.write("cases.jsonl", r#"{"id": "c0", "input": "new", "expected": 7}"#);
    project.run("lock").assert(0, &[]);
    answer(&project, "c", "7");
    project.run("compare a c").assert(2, &["no case in common"]);
}

#[test]
fn variants_of_one_parent_are_not_taken_as_independent() {
    let figures = |has_parents: bool| {
        let case = |index: usize| json!({"id": format!("c{index}"), "input": index, "expected": 7, "parent": has_parents.then_some(index / 10)});
        let project = Project::new(
            "[graders.g]\nuse = \"std/number@1\"",
            &(0..40).map(case).collect::<Vec<_>>(),
            &[],
        );
        answer(&project, "a", &"1".repeat(40));
        answer(&project, "b", &("7".repeat(20) + &"1".repeat(20)));
        (
            project.run("show b --json").json()["interval"][0].as_f64().unwrap(),
            compare(&project, "a b")["p_value"].as_f64().unwrap(),
        )
    };
    let ((low, p), (clustered_low, clustered_p)) = (figures(false), figures(true));
    assert!(low > 0.35 && p < 1e-5 && clustered_low < 0.16 && clustered_p == 0.5);
}

#[test]
fn an_outage_is_not_presented_as_a_worse_system() {
    let project = systems("", &[("a", "7777777777777777"), ("b", "7777            ")]);
    for order in ["a b", "b a"] {
        assert_eq!(compare(&project, order)["reading"], "errors");
    }
    project.run("compare a b").assert(0, &["Errors could explain"]);
}
