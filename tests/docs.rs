//! What a newcomer is told to run works.

use std::fs;

use xtask::project::root;

use crate::harness::Project;

#[test]
fn the_readmes_first_command_prints_what_the_readme_shows() {
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    let arguments =
        readme.lines().find_map(|line| line.strip_prefix("cargo run --release -- ")).unwrap();
    let scratch = Project::empty();
    let mut command = scratch.gradebox(arguments);
    let finished = crate::harness::finish(
        command.current_dir(root()).arg("--locked").arg("--out").arg(scratch.path("run")),
    );
    let shown = readme.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    finished.assert(0, &[shown]);
}

#[test]
fn the_commands_that_init_suggests_work() {
    let project = Project::empty();
    let printed = project.run("init first").assert(0, &[]).stdout.clone();
    let commands: Vec<_> =
        printed.lines().filter_map(|line| line.trim().strip_prefix("gradebox ")).collect();
    assert_eq!(project.run(commands[0]).assert(0, &["3 pass, 1 fail"]).stderr, "");
    project.run(commands[1]).assert(0, &["fail frost"]);
}
