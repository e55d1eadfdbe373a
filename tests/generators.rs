//! Cases that plugins make.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::harness::Project;

const SUM: &str = "import random\ndef generate(seed):\n    n = random.randrange(10**12)\n    return {'input': f'{n} + 1', 'expected': n + 1}";

fn generating(table: &str) -> Project {
    let project = Project::empty();
    project.write("suite.toml", format!("[graders.g]\nuse = \"std/number@1\"\n[[cases]]\n{table}"));
    project.write("sum.py", SUM);
    project
}

#[track_caller]
fn cases(project: &Project, flags: &str) -> Vec<Value> {
    let printed = project.run(&format!("cases {flags}"));
    printed
        .assert(0, &[])
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).expect("it is JSON"))
        .collect()
}

/// Grades the answer keys themselves.
fn grade_keys(project: &Project) -> Value {
    let output = |case: Value| json!({"case": case["id"], "output": case["expected"]});
    project.write_rows(
        "outputs.jsonl",
        &cases(project, "").into_iter().map(output).collect::<Vec<_>>(),
    );
    project.grade("").summary
}

#[test]
fn a_case_depends_on_its_seed_and_index_alone() {
    let project = generating("generator = \"./sum.py\"\nseed = 7\ncount = 30");
    let thirty = cases(&project, "");
    assert_eq!(project.listing(), ["suite.toml", "sum.py"]);
    project.edit("suite.toml", "30", "50");
    assert_eq!(cases(&project, "--jobs 1 --no-pool")[..30], thirty);
    project.edit("suite.toml", "seed = 7", "seed = 8");
    let inputs: HashSet<_> =
        cases(&project, "").iter().chain(&thirty).map(|case| case["input"].to_string()).collect();
    assert_eq!(inputs.len(), 80);
    assert_eq!(
        cases(&project, "--no-answers")[0].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["id", "input"]
    );
}

#[test]
fn a_generator_is_pinned_with_its_seed_and_what_it_made() {
    let project = generating("generator = \"./sum.py\"\nseed = 7\ncount = 3");
    let first = grade_keys(&project);
    assert_eq!(first["pass"], 3);
    assert!(project.read("suite.lock").contains("made = \"sha256:"));
    project.run("verify . --suite .").assert(0, &[]);
    let stale = || project.run("grade . outputs.jsonl");

    project.edit("suite.toml", "seed = 7", "seed = 8");
    stale().assert(2, &["generator `sum` has changed", "seed: 7 → 8"]);
    project.edit("suite.toml", "seed = 8", "seed = 7\nname = \"renamed\"");
    assert_eq!(project.grade("").summary["revision"], first["revision"]);
    project.write("sum.py", "raise SystemExit('it was run')");
    assert!(!stale().assert(2, &["since the suite was locked"]).stderr.contains("it was run"));
    project.run("verify .").assert(0, &[]);
}

#[test]
fn duplicates_are_reported_and_do_not_narrow_the_interval() {
    let project = generating("generator = \"./few.js\"\ncount = 40");
    project.write("few.js", "let n; export const generate = (seed) => (n = Math.floor(Math.random() * 2), {input: `${n}?`, expected: n});");
    project.run("lock").assert(0, &["duplicates: 38 of its 40 cases"]);
    let summary = grade_keys(&project);
    assert!(summary["pass"] == 40 && summary["interval"][0].as_f64() < Some(0.35), "{summary}");
}

#[test]
fn a_generator_is_confined_and_its_faults_are_named() {
    for (body, words) in [
        ("while True: pass", "fuel"),
        ("return {'input': open('suite.toml').read()}", "generator `g`"),
        ("return {'input': files.read_text('sum.py')}", "grant"),
        ("return {'input': 1, 'files': {'a': 'sum.py'}}", "`sum.py`, which is not granted"),
        ("return {'input': 1, 'expectd': 2}", "did you mean `expected`"),
        ("return {'id': 'same', 'input': index}", "cases 0 and 1 the same id, `same`"),
        ("return {'input': 1 // (1 - index)}", "case 1: g.py:2: ZeroDivisionError"),
    ] {
        let project = generating("generator = \"./g.py\"\ncount = 2\nlimits.fuel = 2e8");
        project.write("g.py", format!("def generate(seed, index, files):\n    {body}"));
        project.run("lock").assert(2, &[words, "suite.toml:"]);
    }
    generating("generator = \"./sum.py\"").run("lock").assert(2, &["no `count`"]);
    generating("generator = \"std/number@1\"\ncount = 1")
        .run("lock")
        .assert(2, &["not a generator"]);
}

#[test]
fn the_manuals_template_is_passed_by_its_own_references() {
    let tables = crate::docs::blocks("docs/generators.md", "toml");
    let table = tables.iter().find(|table| table.contains("std/template")).unwrap();
    let project = generating(table.trim_start_matches("[[cases]]\n"));
    assert_eq!(grade_keys(&project)["pass_rate"], 1.0);
    project.run("check").assert(0, &["No findings"]);
}

#[test]
fn variants_record_their_parent_and_keep_its_answer() {
    let project = generating(
        "path = \"given.csv\"\n[[cases]]\ngenerator = \"std/perturb@1\"\nparents = \"given.csv\"\ncount = 6",
    );
    project.write(
        "given.csv",
        "id,input,expected,tags\na,What is 2 + 2?,4,easy\nb,What is 3 * 5?,15,",
    );
    let all = cases(&project, "");
    for (variant, parent) in all[2..].iter().zip(all[..2].iter().cycle()) {
        assert_eq!(
            (&variant["parent"], &variant["expected"]),
            (&parent["id"], &parent["expected"])
        );
        assert!(
            variant["input"] != parent["input"]
                && variant["input"].as_str().unwrap().contains(parent["input"].as_str().unwrap())
        );
    }
    assert_eq!((all.len(), &all[4]["tags"]), (8, &json!(["easy", "perturb:false-claim"])));
    assert!(grade_keys(&project)["interval"][0].as_f64() < Some(0.35));
}
