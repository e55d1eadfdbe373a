use serde_json::json;

use super::{Registry, script};

#[test]
fn lock_keeps_a_pin_and_update_shows_what_moving_it_flips() {
    let registry = Registry::start(false);
    registry.publish("1.0.0", "output != 'c'").assert(0, &[]);
    let project = registry.suite("^1");
    project.edit("suite.toml", "[graders.g]", &format!("[graders.other]\nuse = \"oci://{}/team/tone@1\"\nrequired = false\nweight = 0\n[graders.g]", registry.host));
    project.grade("--out before");
    let lock = project.read("suite.lock");
    project.run("update").assert(0, &["up to date"]);
    registry.publish("1.1.0", "output == 'a'").assert(0, &[]);
    registry.publish("2.0.0", "false").assert(0, &[]);
    project.run("lock").assert(0, &["unchanged"]);

    let rehearsed = project.run("update g --against before --dry-run --json").assert(0, &[]).json();
    let against = &rehearsed["against"];
    assert_eq!(
        json!([
            against["flipped"][0]["case"],
            against["comparison"]["cause"],
            rehearsed["written"]
        ]),
        json!(["c1", "graders", false])
    );
    assert!(
        (against["comparison"]["score"]["difference"].as_f64().unwrap() + 1.0 / 3.0).abs() < 1e-9
    );
    assert_eq!(project.read("suite.lock"), lock);

    project.run("update gg").assert(2, &["did you mean `g`"]);
    project.run("update . g --against before").assert(
        0,
        &[
            "tone@1.0.0 → tone@1.1.0",
            "1 of 3 shared trials flipped",
            "c1 trial 0: pass → fail",
            "0.667 → 0.333",
            "95% interval",
        ],
    );
    let locked = project.run("lock --json").json();
    assert_eq!(
        [&locked["graders"]["g"]["version"], &locked["graders"]["other"]["version"]],
        ["1.1.0", "1.0.0"]
    );
    assert_eq!(
        (&locked["revision"], project.grade("--locked").outcomes()),
        (&rehearsed["revision"], vec!["pass", "fail", "fail"])
    );
    project.run("verify before").assert(0, &[]);
}

#[test]
fn a_new_version_gains_no_grant() {
    let registry = Registry::start(false);
    registry.publish("1.0.0", "true").assert(0, &[]);
    let project = registry.suite("1");
    project.write("secret.txt", "a");
    project.grade("--out before");
    let lock = project.read("suite.lock");
    let publish = |text: String| {
        registry.author.write("tone.js", text);
        registry
            .author
            .run(&format!("plugin push tone.js oci://{}/team/tone", registry.host))
            .assert(0, &[]);
    };

    publish("export const VERSION = '1.1.0';\nexport const grade = (sample) => sample.files.paths().length > 0;".into());
    project.run("update --against before").assert(
        3,
        &[
            "pass → error",
            "`files`, which is not allowed",
            "turn 3 of the run's grades into errors",
        ],
    );
    publish(script("1.2.0", "true") + "export const NEEDS = ['files'];");
    project
        .run("update --against before")
        .assert(2, &["newly asks for files", "which the suite does not allow"]);
    assert_eq!(project.read("suite.lock"), lock);

    project.edit("suite.toml", "[graders.g]", "[graders.g]\ngrant.files = [\"secret.txt\"]");
    assert_eq!(
        project.run("update --json").assert(0, &[]).json()["upgrades"]["g"]["new_capabilities"],
        json!(["files"])
    );
}

#[test]
fn an_update_does_not_move_back_when_the_locked_version_is_withdrawn() {
    let registry = Registry::start(false);
    for version in ["1.0.0", "1.1.0"] {
        registry.publish(version, "true").assert(0, &[]);
    }
    let project = registry.suite("1");
    project.run("lock").assert(0, &[]);
    let tags = "data/docker/registry/v2/repositories/team/tone/_manifests/tags";
    std::fs::remove_dir_all(registry.author.path(tags).join("1.1.0")).unwrap();
    project.run("update").assert(2, &["no longer has 1.1.0", "`@1.0.0`"]);
    project.edit("suite.toml", "@1", "@1.0.0");
    project.run("lock").assert(0, &["tone@1.0.0"]);
}
