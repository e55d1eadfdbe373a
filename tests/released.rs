//! The released components are what the index and the source say.

use std::fs;

use xtask::project::{digest, root};
use xtask::release::Plugin;

use crate::harness::Project;

#[test]
fn each_component_matches_its_entry() {
    let project = Project::empty();
    for release in gradebox::standard_plugins() {
        assert_eq!(digest(release.component()), release.digest);
        if release.is_runtime() {
            continue;
        }
        let info = project
            .run(&format!("plugin inspect {}@{} --json", release.name, release.version))
            .json();
        assert_eq!(
            (&info["name"], &info["version"]),
            (&release.name.clone().into(), &release.version.to_string().into())
        );
    }
    let files: Vec<_> =
        fs::read_dir(root().join("graders/released/components")).unwrap().flatten().collect();
    assert_eq!(files.len(), gradebox::standard_plugins().len());
    assert!(files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() < 15_000_000);
}

#[test]
fn no_source_has_changed_without_a_release() {
    for plugin in Plugin::all(root()).unwrap() {
        let mut releases = gradebox::standard_plugins().iter();
        let release = releases
            .find(|release| release.name == plugin.name && release.version == plugin.version);
        let advice =
            format!("give {} a new version, commit, and run `cargo xtask release`", plugin.name);
        assert_eq!(
            release.map(|release| &release.source),
            Some(&plugin.fingerprint().unwrap()),
            "{advice}"
        );
    }
}

#[test]
fn the_notices_name_every_crate_in_a_component() {
    let notices = fs::read_to_string(root().join("THIRD-PARTY-NOTICES.md")).unwrap();
    for plugin in Plugin::all(root()).unwrap() {
        for line in plugin.linked_crates().unwrap().iter().filter(|line| !line.contains('(')) {
            let name = line.split(' ').next().unwrap();
            assert!(notices.contains(&format!("`{name}`")), "{} embeds {name}", plugin.name);
        }
    }
}

/// Fuel may move with the engine's version, and with nothing else.
#[test]
fn a_released_grader_uses_the_fuel_that_it_always_has() {
    let project =
        Project::with_outputs("use = \"std/number@1.0.0\"", &["6 + 1 = 7, so the answer is 7."]);
    for flags in ["", "--no-pool"] {
        assert_eq!(project.grade(flags).grade(0)["usage"]["fuel"], 57_934);
    }
}
