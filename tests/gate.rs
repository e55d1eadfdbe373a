//! `gradebox gate`.

use crate::compare::{answer, systems};
use crate::harness::{Project, finish};

/// The gate's status under these rules, with the exit status that goes with it.
#[track_caller]
fn ruling(project: &Project, arguments: &str, rules: &str) -> String {
    project.write("policy.toml", rules);
    let gated = project.run(&format!("gate {arguments} --policy policy.toml --json"));
    let status = gated.json()["status"].as_str().expect("it has a status").to_owned();
    assert_eq!(gated.code, i32::from(status != "pass"));
    status
}

#[test]
fn each_rule_is_held_at_its_bar() {
    let project = systems("", &[("run", "777777717 ")]);
    for (rules, status) in [
        ("min_pass_rate = 0.8", "pass"),
        ("[gate]\nmin_pass_rate = 0.81", "fail"),
        ("min_lower_bound = 0.45", "pass"),
        ("min_lower_bound = 0.7", "inconclusive"),
        ("min_lower_bound = 0.99", "fail"),
        ("tags.odd.min_pass_rate = 0.6", "pass"),
        ("tags.odd.min_pass_rate = 0.7", "fail"),
        ("tags.even.min_lower_bound = 0.9", "inconclusive"),
        ("must_pass = [\"even\"]", "pass"),
        ("must_pass = [\"odd\"]", "fail"),
        ("must_pass = [\"gone\"]", "fail"),
        ("max_errors = 1\nmax_abstentions = 0", "pass"),
        ("max_errors = 0\nmin_lower_bound = 0.7", "fail"),
    ] {
        assert_eq!(ruling(&project, "run", rules), status, "{rules}");
    }
    for (rules, words) in [
        ("", "has no rules"),
        ("min_pass_rate = 80", "from 0 to 1"),
        ("[gate]\nmin_pas_rate = 1", "did you mean"),
        ("max_drop = 0.1", "no rule of the policy applies"),
    ] {
        project.write("policy.toml", rules);
        project.run("gate run --policy policy.toml").assert(2, &[words]);
    }
}

#[test]
fn the_rules_are_the_suites_unless_a_policy_is_given() {
    let project =
        systems("[gate]\nmin_pass_rate = 0.9", &[("runs/inside", "71"), ("outside", "71")]);
    project.edit("suite.toml", "0.9", "0.5");
    project.run("gate runs/inside").assert(0, &[]);
    project.run("gate outside").assert(1, &["as it was when the run was made"]);
    project.run("gate outside --suite .").assert(0, &[]);
    assert_eq!(ruling(&project, "runs/inside", "min_pass_rate = 0.9"), "fail");
}

#[test]
fn a_drop_is_held_against_the_paired_interval() {
    let with_losses = |losses: usize| "1".repeat(losses) + &"7".repeat(200 - losses);
    let outage = " ".repeat(40) + &with_losses(40)[40..];
    let project = systems(
        "",
        &[
            ("base", &with_losses(0)),
            ("slip", &with_losses(6)),
            ("fall", &with_losses(40)),
            ("outage", &outage),
        ],
    );
    let rulings = [
        "base --baseline base",
        "slip --baseline base",
        "fall --baseline base",
        "fall --baseline outage",
    ];
    assert_eq!(
        rulings.map(|runs| ruling(&project, runs, "max_drop = 0.05")),
        ["pass", "inconclusive", "fail", "inconclusive"]
    );

    let unsure = project.run("gate slip --baseline base --policy policy.toml --json").json();
    let needed = unsure["cases_needed"].as_u64().unwrap() as usize;
    let copies = needed.div_ceil(200);
    let larger = systems(
        "",
        &[("base", &with_losses(0).repeat(copies)), ("slip", &with_losses(6).repeat(copies))],
    );
    assert_eq!(
        (needed > 200, &*ruling(&larger, "slip --baseline base", "max_drop = 0.05")),
        (true, "pass")
    );
}

#[test]
fn a_run_that_is_not_fit_to_judge_is_refused() {
    let project = systems(
        "[gate]\nmax_drop = 0.5\nmin_pass_rate = 0.9",
        &[("base", "71"), ("edited", "71"), ("gap", "7 ")],
    );
    project.grade("--partial --out partial");
    project.grade("--draft --out draft");
    project.edit("edited/run.json", "\"pass_rate\": 0.5", "\"pass_rate\": 1.0");
    project.edit("suite.toml", "@1\"", "@1\"\nconfig.tolerance = 9");
    project.run("lock").assert(0, &[]);
    answer(&project, "lenient", "71");
    for (arguments, words) in [
        ("partial", "is partial"),
        ("draft", "is a draft"),
        ("base --baseline draft", "the baseline `draft` is a draft"),
        ("edited", "does not follow from its results"),
        ("lenient --baseline base", "graded differently"),
    ] {
        project.run(&format!("gate {arguments}")).assert(2, &[words]);
    }
}

#[test]
fn junit_and_markdown_keep_text_as_text() {
    let project = systems(
        "[gate]\nmin_pass_rate = 0.5\nmax_drop = 0\nmust_pass = [\"<b>&\\\"|![x](y)\\u0007\"]",
        &[("run", "71")],
    );
    project.run("gate run --junit ci/gate.xml --markdown ci/gate.md").assert(1, &[]);
    let read = "import xml.etree.ElementTree as t; r = t.parse('ci/gate.xml').getroot()\n\
        print(r.get('tests'), r.get('failures'), [(c.get('name'), c[0].tag) for c in r.iter('testcase')])";
    let mut python = project.command("python3");
    finish(python.env("PATH", std::env::var_os("PATH").unwrap()).args(["-c", read])).assert(
        0,
        &[
            "3 1 [('min_pass_rate', 'system-out'), ('must_pass.<b>&\"|![x](y)",
            "'failure'), ('max_drop', 'skipped')]",
        ],
    );
    assert!(project.read("ci/gate.md").contains(r"| must_pass.&lt;b&gt;&amp;&quot;\|\!\[x\](y)"));
}

#[test]
fn an_older_run_does_not_stand_in_for_one_that_cannot_be_read() {
    let project =
        Project::with_outputs("use = \"std/number@1\"\n[gate]\nmin_pass_rate = 1", &["7"]);
    project.grade("--out runs/old");
    project.grade("--out runs/new");
    project.run("gate .").assert(0, &["runs/new"]);
    project.edit("runs/new/run.json", "\"format\": 1", "\"format\": 2");
    for command in ["gate .", "health", "history"] {
        project.run(command).assert(2, &["runs/new", "upgrade gradebox"]);
    }
    project.write("runs/new/run.json", "{");
    project.run("gate .").assert(2, &["runs/new", "damaged"]);
}
