use serde_json::{Value, json};

use super::{command, run, scripted};
use crate::harness::{Project, eventually, finish, is_alive};

#[test]
fn a_command_gets_its_case_and_files_and_nothing_else() {
    let tables = r#"[graders.g]
use = "std/files@1"
grant.workspace = ["**"]
[targets.t]
command = ["python3", "agent.py"]
env = ["ALLOWED"]"#;
    let checks = json!({"files": [{"path": "data/db.txt", "equals": "old+"}]});
    let case = json!({"id": "a", "input": {"q": 1}, "expected": checks, "metadata": {"m": 1},
        "reference": "r", "setup": ["user"], "files": {"data/db.txt": "fixture.txt"}});
    let project = Project::new(tables, &[case], &[]);
    project.write("fixture.txt", "old");
    project.write(
        "agent.py",
        r#"import json, os, sys
seen = {"request": json.load(sys.stdin), "files": os.listdir(), "env": dict(os.environ)}
open("data/db.txt", "a").write("+")
print(json.dumps({"output": seen, "transcript": [{"role": "user"}], "cost": 0.25,
                  "usage": {"prompt_tokens": 3, "completion_tokens": 4}}))"#,
    );
    let mut command = command(&project, "--trials 2");
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("ALLOWED", "yes").env("OTHER", "no");
    let graded = project.graded(&mut command).sorted();
    assert_eq!(graded.outcomes(), ["pass", "pass"]);
    assert_eq!(project.read("fixture.txt"), "old");
    let seen: Value = serde_json::from_str(graded.results[1]["output"].as_str().unwrap()).unwrap();
    assert_eq!(
        seen["request"],
        json!({"id": "a", "input": {"q": 1}, "trial": 1, "setup": ["user"]})
    );
    assert_eq!(seen["files"], json!(["data"]));
    assert_eq!(
        [&seen["env"]["ALLOWED"], &seen["env"]["OTHER"], &seen["env"]["GRADEBOX_HOME"]],
        [&json!("yes"), &Value::Null, &Value::Null]
    );
    assert_eq!(graded.results[0]["transcript"], json!([{"role": "user"}]));
    let spend = &graded.summary["spend"];
    assert_eq!(
        (&spend["cost"], &spend["usage"]),
        (&json!(0.5), &json!({"input_tokens": 6, "output_tokens": 8}))
    );
    assert!(
        spend["latency_ms"]["max"].is_u64()
            && graded.summary["target"]["files"]["agent.py"].is_string()
    );
    project.run("verify . --suite .").assert(0, &["verified"]);
    assert_eq!(project.run("grade . . --json").json()["digest"], graded.digest());
}

#[test]
fn a_crash_or_a_hang_fails_with_its_cause_and_only_a_declared_outage_is_an_error() {
    let script = r#"case $case in
c0) echo 7; echo "it broke" >&2; exit 3;;
c1) echo 7; sleep 600;;
c2) kill -SEGV $$;;
c3) yes 7;;
c4) exit 75;;
c5) printf '\377 7';;
esac"#;
    let graded = run(&scripted(script, "timeout = \"3s\"\noutage_exit = 75", 6), "");
    assert_eq!(
        (graded.code, graded.outcomes()),
        (3, vec!["fail", "fail", "fail", "fail", "target", "pass"])
    );
    for (result, words) in graded.results.iter().zip([
        "status 3, after printing \"it broke\"",
        "timeout of 3s",
        "signal 11",
        "more than 64 MiB",
    ]) {
        assert!(result["failure"].as_str().unwrap().contains(words), "{}", result["failure"]);
    }
}

#[test]
fn no_child_outlives_its_trial() {
    let script = r#"(trap '' TERM; exec sleep 600) & echo $! >>"$log"
if [ $case = c0 ]; then echo 7; else trap '' TERM; wait; fi"#;
    let project = scripted(script, "timeout = \"2s\"", 2);
    assert_eq!(run(&project, "").outcomes(), ["pass", "fail"]);
    assert_eq!(project.read("log").lines().count(), 2);
    eventually(|| !project.read("log").lines().any(is_alive));
}

#[test]
fn no_child_or_folder_outlives_a_killed_gradebox() {
    let project =
        scripted(r#"sleep 600 & echo $! "$PWD" >"$log.new"; mv "$log.new" "$log"; wait"#, "", 1);
    let mut gradebox = command(&project, "").spawn().unwrap();
    eventually(|| project.path("log").exists());
    let log = project.read("log");
    let (child, folder) = log.trim().split_once(' ').unwrap();
    assert!(is_alive(child));
    gradebox.kill().and_then(|()| gradebox.wait()).unwrap();
    eventually(|| !is_alive(child) && !std::path::Path::new(folder).exists());
}

#[test]
fn a_key_that_the_command_prints_is_not_recorded() {
    let project = scripted("echo $MY_KEY; echo $MY_KEY >&2; exit 1", "env = [\"MY_KEY\"]", 1);
    let graded = project.graded(command(&project, "--out run").env("MY_KEY", "sk-very-secret"));
    assert_eq!(graded.results[0]["output"], "$MY_KEY");
    assert!(!project.all_text("run").contains("very-secret"));
}

#[test]
fn a_mistake_in_a_target_is_refused_and_leaves_no_run() {
    for (table, words) in [
        ("command = [\"no-such-program\"]", "cannot start `no-such-program`"),
        ("command = []", "a program and its arguments"),
        ("command = [\"sh\"]\nprompt = \"{input}\"", "`prompt` does not go with `command`"),
        ("command = [\"sh\"]\nenv = [\"A=b\"]", "the names of variables"),
        ("comand = [\"sh\"]", "did you mean `command`"),
        ("model = \"m\"", "add `[models.m]`"),
    ] {
        let project = super::suite(&format!("[targets.t]\n{table}"), &["?"]);
        finish(&mut command(&project, "")).assert(2, &[words]);
        assert!(!project.path("runs").exists());
    }
    finish(&mut command(&scripted("", "", 1), "--target u")).assert(2, &["unknown target `u`"]);
}

#[test]
fn the_summary_says_why_trials_failed_and_how_many_reported_a_cost() {
    let script = r#"case $case in
c0) echo '{"output": "7", "cost": "0.5"}';;
c1) echo '{"output": "7", "cost": "free"}';;
*) echo "No module named x" >&2; exit 1;;
esac"#;
    let project = scripted(script, "", 4);
    assert_eq!(run(&project, "").summary["failures"], 2);
    let words =
        ["in 2 trials, it exited with status 1", "No module named x", "0.5000, from 1 of 4 trials"];
    project.run("show . --full").assert(0, &words).assert(0, &["cannot read this `cost`"]);
}

#[test]
fn an_argument_that_names_a_cases_file_means_the_trials_copy() {
    let tables = "[graders.g]\nuse = \"std/number@1\"\n[targets.t]\ncommand = [\"sh\", \"agent.sh\", \"db\"]";
    let project =
        Project::new(tables, &[json!({"input": "?", "expected": 7, "files": {"db": "db"}})], &[]);
    project.write("agent.sh", "cat \"$1\"; echo changed >\"$1\"");
    project.write("db", "7");
    assert_eq!((run(&project, "").outcomes(), &*project.read("db")), (vec!["pass"], "7"));
}
