//! Doing a part of a suite with `--case`, `--tag` and `--limit`, and what `init` sets up for the work.

use serde_json::{Value, json};

use crate::harness::{Project, finish, rows};

fn project() -> Project {
    let case = |number: u32| json!({"id": number, "input": "?", "expected": "7", "tags": [if number < 2 { "low" } else { "high" }]});
    let outputs: Vec<_> = (0..5).map(|number| json!({"case": number, "output": "7"})).collect();
    let tables = "[graders.g]\nuse = 'std/number@1'\n[targets.t]\ncommand = ['/bin/echo', '7']\n[gate]\nmin_pass_rate = 0.5";
    Project::new(tables, &Vec::from_iter((0..5).map(case)), &outputs)
}

#[test]
fn grade_and_run_do_the_chosen_cases_as_a_partial_run() {
    let project = project();
    let choices = [
        ("--case 3 --case 1", json!(["1", "3"])),
        ("--tag high --limit 2", json!(["2", "3"])),
        ("--tag low --case 4", json!(["0", "1", "4"])),
        ("--limit 1", json!(["0"])),
    ];
    for (number, (flags, wanted)) in choices.into_iter().enumerate() {
        for (name, command) in [("graded", "grade . outputs.jsonl"), ("ran", "run . --trust")] {
            let out = format!("runs/{name}-{number}");
            let summary =
                project.run(&format!("{command} {flags} --out {out} --json")).assert(0, &[]).json();
            assert_eq!(json!([summary["partial"], summary["error"]]), json!([true, 0]));
            let mut done = Vec::from_iter(
                rows(&project.path(&format!("{out}/results.jsonl")))
                    .into_iter()
                    .map(|row| row["case"].clone()),
            );
            done.sort_by_key(Value::to_string);
            assert_eq!(json!(done), wanted, "{command} {flags}");
        }
    }
    project.run("verify runs/ran-1").assert(0, &[]);
    assert_ne!(project.run("gate runs/ran-1").code, 0, "a part of the suite passes no gate");
    project.run("run . --trust --limit 3 --resume runs/ran-3").assert(2, &["another choice"]);
    assert_eq!(project.run("health --json").json()["runs"], json!([]));
    project.run("grade . outputs.jsonl --tag hihg").assert(2, &["`high`"]);
    project.run("run . --trust --case 9").assert(2, &["`9`"]);
}

#[test]
fn a_case_of_a_hidden_split_cannot_be_chosen_by_name() {
    let project = project();
    let hidden = json!({"id": "h", "input": "?", "expected": "7", "split": "hidden"});
    project.write("cases.jsonl", format!("{}\n{hidden}", project.read("cases.jsonl")));
    for command in ["grade . outputs.jsonl", "run . --trust"] {
        project.run(&format!("{command} --case h --out run")).assert(2, &["hidden split"]);
        assert!(!project.path("run").exists());
    }
}

#[test]
fn init_names_an_owner_and_keeps_runs_out_of_git() {
    let project = Project::empty();
    finish(project.gradebox("init new").env("USER", "a \"b\"")).assert(0, &[]);
    let manifest: toml::Table = project.read("new/suite.toml").parse().unwrap();
    assert_eq!(manifest["suite"]["owner"].as_str(), Some("a \"b\""));
    assert!(project.read("new/.gitignore").lines().any(|line| line == "/runs/"));

    project.write("old/.gitignore", "mine");
    project.run("init old").assert(0, &[]);
    assert_eq!(project.read("old/.gitignore"), "mine");
}

#[test]
fn a_label_may_be_spelt_as_people_write_it() {
    let project = Project::with_outputs("use = 'std/number@1'", &["7", "7", "7", "8", "8", "8"]);
    project.write("labels.csv", "case,pass\nc0,yes\nc1,1\nc2,PASS\nc3,No\nc4,0\nc5,failed\n");
    let checked = project.run("check --outputs outputs.jsonl --labels labels.csv --json").json();
    assert_eq!(checked["calibrations"][0]["agreement"]["rate"], 1.0, "{checked}");
}
