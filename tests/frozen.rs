//! Nothing that can move a verdict changes silently.

use std::fs;

use crate::harness::Project;

fn locked() -> Project {
    let graders = "use = \"./read_file.wasm\"\ngrant.files = [\"data/*\"]\n\
                   [graders.near]\nuse = \"std/number@1\"\nconfig = { tolerance = 0.1 }";
    let project = Project::with_outputs(graders, &["data/key.txt", "data/key.txt"]);
    project.write("data/key.txt", "abc");
    project.run("lock").assert(0, &["2 cases, 2 graders, 1 granted file"]);
    project
}

#[track_caller]
fn check_refused(change: impl FnOnce(&Project), words: &[&str]) -> Project {
    let project = locked();
    let lock = project.read("suite.lock");
    change(&project);
    let listing = project.listing();
    project.run("grade . outputs.jsonl").assert(2, words).assert(2, &["gradebox lock"]);
    assert_eq!((project.read("suite.lock"), project.listing()), (lock, listing));
    project
}

#[test]
fn one_byte_of_a_plugin() {
    let flip = |project: &Project| {
        let mut bytes = fs::read(project.path("read_file.wasm")).unwrap();
        bytes[1000] ^= 1;
        project.write("read_file.wasm", bytes);
    };
    check_refused(flip, &["grader `g` has changed", "./read_file.wasm"]);
}

#[test]
fn one_byte_of_a_case() {
    check_refused(
        |project| project.edit("cases.jsonl", "\"7\"", "\"8\""),
        &["case `c0` has changed"],
    );
}

#[test]
fn one_byte_of_a_config() {
    check_refused(
        |project| project.edit("suite.toml", "0.1", "0.2"),
        &["grader `near` has changed", "config.tolerance: 0.1 → 0.2"],
    );
}

#[test]
fn one_byte_of_a_granted_file() {
    check_refused(
        |project| project.write("data/key.txt", "abd"),
        &["file `data/key.txt` has changed"],
    );
    check_refused(
        |project| project.write("data/more.txt", ""),
        &["file `data/more.txt` was added"],
    );
}

#[test]
fn every_rule() {
    for rule in [
        "weight = 2",
        "required = false",
        "hide = [\"metadata\"]",
        "when.tags = [\"t\"]",
        "limits.memory = \"1GiB\"",
    ] {
        let key = rule.split(' ').next().unwrap();
        check_refused(
            |project| project.write("suite.toml", project.read("suite.toml") + rule),
            &["grader `near`", key],
        );
    }
}

#[test]
fn a_file_that_a_case_names() {
    let project = locked();
    project.write("fixture.json", "1");
    project.edit("cases.jsonl", "\"id\"", "\"files\":{\"db.json\":\"fixture.json\"},\"id\"");
    project.run("lock").assert(0, &[]);
    project.write("fixture.json", "2");
    project.run("grade . outputs.jsonl").assert(2, &["case `c0` has changed"]);
}

#[test]
fn lock_accepts_a_change_as_a_new_revision_and_lists_the_old() {
    let first = locked().run("lock --json").json();
    let project = check_refused(|project| project.write("data/key.txt", "abd"), &[]);
    let second = project.run("lock --json").json();
    assert_ne!(second["revision"], first["revision"]);
    assert_eq!(
        (&second["earlier"][0], &second["changes"][0]["name"]),
        (&first["revision"], &"data/key.txt".into())
    );
    assert_eq!(project.grade("--locked").summary["revision"], second["revision"]);

    let lock = project.read("suite.lock");
    project.run("lock").assert(0, &["unchanged"]);
    assert_eq!(project.read("suite.lock"), lock);
}

#[test]
fn names_paths_and_order_are_not_part_of_the_revision() {
    let project = locked();
    let revision = project.grade("").summary["revision"].clone();
    fs::rename(project.path("read_file.wasm"), project.path("renamed.wasm")).unwrap();
    project.write(
        "other.jsonl",
        project.read("cases.jsonl").lines().rev().collect::<Vec<_>>().join("\n"),
    );
    project.edit("suite.toml", "read_file", "renamed");
    project.edit(
        "suite.toml",
        "cases.jsonl\"",
        "other.jsonl\"\n[suite]\nname = \"new\" # A comment.",
    );
    assert_eq!(project.grade("--locked").summary["revision"], revision);
}

#[test]
fn a_draft_neither_checks_nor_writes_the_lock() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["7", "7.05"]);
    project.run("grade . outputs.jsonl --locked").assert(2, &["no lock"]);
    assert_eq!(project.grade("--draft").summary["draft"], true);
    assert!(!project.path("suite.lock").exists());

    assert_eq!(project.grade("--out first").summary["draft"], false);
    let lock = project.read("suite.lock");
    project.write("suite.toml", project.read("suite.toml") + "config.tolerance = 0.1");
    project
        .run("grade . first --draft --against first")
        .assert(0, &["1 of 2 shared trials flipped", "c1 trial 0: fail → pass"]);
    assert_eq!(project.read("suite.lock"), lock);
}

#[test]
fn a_lock_that_was_edited_damaged_or_made_by_a_newer_gradebox_is_refused() {
    let zeros = format!("revision = \"sha256:{}\"\n# \"", "0".repeat(64));
    for (old, new, words) in [
        ("revision = \"", &*zeros, "`revision` is not that of what it pins"),
        ("[cases]", "<<<<<<< HEAD\n[cases]", "the lock is damaged"),
        ("format = 1", "format = 0", "the lock is damaged"),
        ("format = 1", "format = 2\nnew_key = 1", "upgrade gradebox"),
    ] {
        let project = locked();
        project.edit("suite.lock", old, new);
        project.run("grade . outputs.jsonl").assert(2, &[words, "suite.lock"]);
    }
}
