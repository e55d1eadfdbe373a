//! What a lock holds of a script.

use std::fs;

use super::project;
use crate::harness::{Project, finish};

fn with_siblings() -> Project {
    let project = project(
        "graders/tone.py",
        "import statistics\nfrom lib import words\ndef grade(s): return words.OK and statistics.MINE",
        "",
        &["x"],
    );
    project.write("graders/statistics.py", "MINE = True");
    project.write("graders/lib/words.py", "from .deep import OK");
    project.write("graders/lib/deep.py", "OK = True");
    project.write("graders/unrelated.py", "syntax error");
    project
}

#[test]
fn the_script_its_modules_and_its_runtime_are_pinned_apart() {
    let project = with_siblings();
    assert_eq!(project.grade("--out run").outcomes(), ["pass"]);
    let lock = project.read("suite.lock");
    assert!(
        lock.contains("std/python")
            && lock.contains(&xtask::project::digest(project.read("graders/tone.py")))
    );

    project.write("graders/unrelated.py", "another");
    project.run("grade . outputs.jsonl").assert(0, &[]);
    project.write("graders/lib/deep.py", "OK = False");
    project
        .run("grade . outputs.jsonl")
        .assert(2, &["grader `g` has changed", "module `lib/deep.py` has changed"]);
    project.edit("graders/tone.py", "and", "or");
    project.run("grade . outputs.jsonl").assert(2, &["./graders/tone.py: sha256:"]);

    fs::remove_dir_all(project.path("graders")).unwrap();
    project.run("verify run").assert(0, &[]);
}

#[test]
fn the_revision_is_the_same_on_a_bare_machine_and_under_another_name() {
    let revision = with_siblings().run("lock --json").json()["revision"].take();
    let elsewhere = with_siblings();
    fs::rename(elsewhere.path("graders"), elsewhere.path("moved")).unwrap();
    fs::rename(elsewhere.path("moved/tone.py"), elsewhere.path("moved/renamed.py")).unwrap();
    elsewhere.edit("suite.toml", "graders/tone", "moved/renamed");
    let locked = finish(
        elsewhere
            .gradebox("lock --json")
            .env("GRADEBOX_HOME", elsewhere.path("empty"))
            .env("PATH", ""),
    );
    assert_eq!(locked.assert(0, &["compiling std/python"]).json()["revision"], revision);
    assert_eq!(locked.json()["graders"]["g"]["name"], "renamed");
}

#[test]
fn a_script_may_name_itself() {
    let project = Project::empty();
    project.write(
        "a.py",
        "'''Checks the tone.'''\nNAME, VERSION = 'team/tone', '1.2'\ndef grade(s): ...",
    );
    project.write("a.js", "export const NAME = 'team/tone', VERSION = '1.2', SUMMARY = 'Checks the tone.', grade = () => null");
    for (file, runtime) in [("a.py", "std/python@"), ("a.js", "std/javascript@")] {
        project
            .run(&format!("plugin inspect {file}"))
            .assert(0, &["team/tone 1.2.0", "Checks the tone.", runtime]);
    }
}
