//! Whatever stops gradebox, nothing finished is lost, and nothing partial passes for whole.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::harness::{Project, finish};

const KILLS: usize = 100;

fn project(cases: usize) -> Project {
    let project = Project::with_outputs(
        "use = \"std/number@1\"\n[targets.t]\ncommand = [\"sh\", \"agent.sh\"]",
        &vec!["It is 7."; cases],
    );
    project.write("agent.sh", r#"read -r request; echo "$request" >>"${0%/*}/log"; echo 7"#);
    project
}

fn command(project: &Project, arguments: &str) -> Command {
    let mut command = project.gradebox(arguments);
    // A killed run leaves its trials' folders behind.
    command.env("PATH", "/usr/bin:/bin").env("TMPDIR", project.path(""));
    command
}

/// Calls `trial` with seeded points from the start of `arguments` to about its end.
fn at_each_point(project: &Project, arguments: &str, mut trial: impl FnMut(Duration)) {
    let started = Instant::now();
    finish(&mut command(project, arguments)).assert(0, &[]);
    let (whole, mut dice) = (started.elapsed(), Rng::with_seed(1));
    (0..KILLS).for_each(|_| trial(whole.mul_f64(dice.f64())));
}

fn kill(project: &Project, arguments: &str, after: Duration) {
    let mut child = command(project, arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .expect("it starts");
    std::thread::sleep(after);
    child.kill().expect("it is ours");
    let stopped = child.wait_with_output().expect("it ends");
    assert!(
        matches!(stopped.status.code(), None | Some(0)),
        "{}",
        String::from_utf8_lossy(&stopped.stderr)
    );
}

/// What is there is either refused or whole, and resuming gives the digest of a run that was let be.
#[track_caller]
fn assert_resumes(project: &Project, arguments: &str, digest: &Value) {
    let shown = project.run("show killed --json --limit 1");
    assert!(shown.code == 2 || shown.json()["digest"] == *digest, "{}", shown.stderr);
    assert_eq!(
        finish(&mut command(project, &format!("{arguments} --resume --json")))
            .assert(0, &[])
            .json()["digest"],
        *digest
    );
    project.run("verify killed").assert(0, &[]);
    fs::remove_dir_all(project.path("killed")).expect("it is there");
}

#[test]
fn a_killed_lock_leaves_the_old_revision_or_the_new() {
    let project = project(300);
    project.run("lock").assert(0, &[]);
    let old = project.read("suite.lock");
    project.edit("cases.jsonl", "c0", "renamed");
    let mut new = None;
    at_each_point(&project, "lock", |after| {
        let new = new.get_or_insert_with(|| project.read("suite.lock"));
        project.write("suite.lock", &old);
        fs::remove_dir_all(project.path("upkeep")).unwrap();
        kill(&project, "lock", after);
        assert!([&old, &*new].contains(&&project.read("suite.lock")));
        project.run("lock").assert(0, &[]);
        assert_eq!(project.read("suite.lock"), *new);
        project.run("diff").assert(0, &["1 case added"]);
    });
}

#[test]
fn a_killed_grade_is_refused_or_whole_and_resumes() {
    let project = project(300);
    let (digest, arguments) =
        (project.grade("").summary["digest"].clone(), "grade . outputs.jsonl --out killed");
    at_each_point(&project, "grade . outputs.jsonl", |after| {
        kill(&project, arguments, after);
        assert_resumes(&project, arguments, &digest);
    });
}

#[test]
fn a_killed_run_asks_for_no_finished_trial_again() {
    let project = project(8);
    let digest = finish(&mut command(&project, "run . --trust --json")).json()["digest"].clone();
    let arguments = "run . --trust --out killed";
    at_each_point(&project, "run . --trust", |after| {
        project.write("log", "");
        kill(&project, arguments, after);
        let kept = fs::read_to_string(project.path("killed/unfinished.jsonl")).unwrap_or_default();
        let finished: BTreeSet<_> = kept
            .lines()
            .filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["case"].to_string()))
            .collect();
        assert_resumes(&project, arguments, &digest);
        let log = project.read("log");
        assert!(finished.iter().all(|id| log.matches(id).count() == 1), "{log}");
    });
}

/// A limit on the size of files makes writes fail as a full disk does.
#[test]
fn a_full_disk_leaves_the_lock_and_no_run() {
    let project = project(300);
    project.run("lock").assert(0, &[]);
    let cramped = |arguments: &str| {
        finish(&mut project.limited("ulimit -f 8", arguments)).assert(2, &["cannot write"]);
    };
    let lock = project.read("suite.lock");
    cramped("grade . outputs.jsonl --out run");
    assert!(!project.path("run").exists());
    project.edit("cases.jsonl", "c0", "renamed");
    cramped("lock");
    assert_eq!(project.read("suite.lock"), lock);
}

#[test]
fn a_full_disk_leaves_no_half_of_an_import() {
    let project = Project::empty();
    let body = json!({"choices": [{"message": {"content": "word ".repeat(10_000)}}]});
    project.write_rows(
        "log",
        &[json!({"custom_id": "a", "response": {"status_code": 200, "body": body}})],
    );
    finish(&mut project.limited("ulimit -f 8", "import log --into s")).assert(2, &["cannot write"]);
    project.run("import log --into s").assert(0, &[]);
}

#[test]
fn several_processes_share_a_suite_and_a_cold_home() {
    let project = project(50);
    let start = |arguments| {
        let mut command = project.gradebox(arguments);
        command.env("GRADEBOX_HOME", project.path("home")).stdout(Stdio::piped()).spawn().unwrap()
    };
    let children = [
        "lock --json",
        "grade . outputs.jsonl --json",
        "lock --json",
        "grade . outputs.jsonl --json",
    ]
    .map(start);
    let printed = children.map(|child| {
        serde_json::from_slice::<Value>(&child.wait_with_output().unwrap().stdout).unwrap()
    });
    assert!(printed.iter().all(|one| one["revision"] == printed[0]["revision"]));
    assert_ne!(printed[1]["run"], printed[3]["run"]);
    for run in [&printed[1], &printed[3]] {
        project.run(&format!("verify {} --suite .", run["run"].as_str().unwrap())).assert(0, &[]);
    }
}
