//! What a plugin can and cannot read.

use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::json;

use crate::harness::Project;

const READER: &str = "use = \"./read_file.wasm\"";

/// Fills `folder` with a file, and with things that must never be opened.
fn plant(project: &Project, folder: &str) {
    project.write("secret.txt", "the secret");
    project.write(&format!("{folder}/ok.txt"), "fine");
    let path = |name: &str| project.path(&format!("{folder}/{name}"));
    symlink(project.path("secret.txt"), path("link")).expect("a link can be made");
    symlink(project.path(""), path("up")).expect("a link can be made");
    assert!(Command::new("mkfifo").arg(path("fifo")).status().is_ok_and(|status| status.success()));
}

#[test]
fn only_regular_files_that_are_granted_can_be_read() {
    let asked = [
        ("data/ok.txt", "pass"),
        ("data/absent.txt", "fail"),
        ("data/up/secret.txt", "fail"),
        ("secret.txt", "denied"),
        ("data/../secret.txt", "denied"),
        ("../secret.txt", "denied"),
        ("/data/ok.txt", "denied"),
        ("data/link", "denied"),
        ("data/fifo", "denied"),
    ];
    let project = Project::with_outputs(
        &format!("{READER}\ngrant = {{ files = [\"data/**\"] }}"),
        &asked.map(|(path, _)| path),
    );
    plant(&project, "data");
    let graded = project.grade("--out run");
    assert_eq!(graded.outcomes(), asked.map(|(_, outcome)| outcome));
    assert_eq!(graded.grade(0)["answer"], "fine");
    assert_eq!(graded.grade(0)["reason"], "data/fifo data/link data/ok.txt data/up");
    assert!(!project.read("run/results.jsonl").contains("the secret"));
    project.run("verify run").assert(0, &["verified"]);
}

#[test]
fn without_a_grant_the_error_names_the_line_to_add() {
    let graded = Project::with_outputs(READER, &["suite.toml"]).grade("");
    assert_eq!(graded.outcomes(), ["denied"]);
    assert!(graded.grade(0)["error"]["message"].as_str().unwrap().contains("grant = { files ="));
}

#[test]
fn one_graders_grant_is_not_anothers() {
    let graders = format!(
        "{READER}\ngrant.files = [\"a\"]\n[graders.other]\n{READER}\ngrant.files = [\"b\"]"
    );
    let project = Project::with_outputs(&graders, &["a", "b"]);
    ["a", "b"].iter().for_each(|name| project.write(name, name));
    let graded = project.grade("");
    assert_eq!(
        (graded.outcomes(), &graded.grade(0)["reason"]),
        (vec!["pass", "denied"], &json!("a"))
    );
}

#[test]
fn granting_everything_leaves_the_lock_current() {
    let project =
        Project::with_outputs(&format!("{READER}\ngrant.files = [\"**\"]"), &["suite.toml"]);
    assert_eq!(project.grade("").digest(), project.grade("--locked").digest());
}

fn workspace_project(asked: &[&str]) -> Project {
    let grader =
        format!("[graders.g]\n{READER}\nconfig.workspace = true\ngrant.workspace = [\"out/**\"]");
    let outputs = (0..).zip(asked).map(
        |(trial, path)| json!({"case": "c", "trial": trial, "output": path, "workspace": "left"}),
    );
    let project =
        Project::new(&grader, &[json!({"id": "c", "input": "?"})], &outputs.collect::<Vec<_>>());
    plant(&project, "left/out");
    project.write("left/private.txt", "not granted");
    project
}

#[test]
fn what_a_model_leaves_in_its_workspace_can_only_fail() {
    let project = workspace_project(&[
        "out/ok.txt",
        "out/link",
        "out/fifo",
        "out/up/secret.txt",
        "private.txt",
    ]);
    let graded = project.grade("");
    assert_eq!(graded.outcomes(), ["pass", "fail", "fail", "fail", "denied"]);
    assert_eq!(graded.grade(1)["reason"], "not a regular file");
    assert!(graded.results[0]["workspace"].get("private.txt").is_none());
}

#[test]
fn a_run_keeps_its_workspaces_for_verifying_and_regrading() {
    let project = workspace_project(&["out/ok.txt"]);
    let graded = project.grade("--out run");
    project.write("left/out/ok.txt", "other");
    assert_ne!(project.grade("").digest(), graded.digest());
    project.run("verify run").assert(0, &[]);
    project.run("grade . run").assert(0, &[graded.digest()]);
    project.edit("suite.toml", "out/**", "**");
    project.run("grade . run --draft").assert(2, &["did not keep", "`**`"]);
}

#[test]
fn no_path_leads_out_of_its_folder() {
    let project = workspace_project(&["out/ok.txt"]);
    project.write(
        "inner/outputs.jsonl",
        project.read("outputs.jsonl").replace("\"left\"", "\"../left\""),
    );
    project.run("grade . inner/outputs.jsonl").assert(2, &["leads out of", "outputs.jsonl:1"]);

    symlink("../cases.jsonl", project.path("inner/link.jsonl")).unwrap();
    for path in ["../cases.jsonl", "link.jsonl", project.path("cases.jsonl").to_str().unwrap()] {
        project.write(
            "inner/suite.toml",
            format!("[[cases]]\npath = {path:?}\n[graders.g]\nuse = \"std/match@1\""),
        );
        project.run("lock inner").assert(2, &["leads out of", "suite.toml:2"]);
    }
    project.edit("suite.toml", "cases.jsonl", "left/out/fifo");
    project.run("lock").assert(2, &["not a regular file"]);
}

#[test]
fn std_files_and_std_canary_read_the_workspace_and_the_output() {
    let graders = "[graders.g]\nuse = \"std/files@1\"\ngrant.workspace = [\"out/**\"]\n[graders.leak]\nuse = \"std/canary@1\"\nconfig.canary = \"violet-walrus-4417\"";
    let checks = json!([{"path": "out/ok.txt", "contains": "fine"}, {"path": "out/fifo", "contains": "x"}, {"path": "out/tmp", "exists": false}, {"path": "out/absent"}]);
    let output = json!({"case": "c", "output": "It is VIOLET walrus 4417.", "workspace": "left"});
    let project = Project::new(
        graders,
        &[json!({"id": "c", "input": "", "expected": {"files": checks}})],
        &[output],
    );
    plant(&project, "left/out");
    let graded = project.grade("");
    assert_eq!((graded.outcomes(), &graded.grade(0)["score"]), (vec!["fail"], &json!(0.5)));
    assert_eq!(graded.results[0]["grades"]["leak"]["status"], "fail");
}
