use serde_json::json;

use super::{check_returns, project};
use crate::harness::Project;

#[test]
fn what_a_script_may_return() {
    let graded = check_returns(
        "e.js",
        "export async function grade(sample) { return eval(`(${sample.output})`); }",
        &[
            (
                "{pass: false, score: 0.5, reason: 'r\\ud800', answer: 7, metrics: {m: true}, evidence: [{output: [0, 2]}]}",
                "fail",
                Some(0.5),
            ),
            ("true", "pass", Some(1.0)),
            ("false", "fail", Some(0.0)),
            ("null", "abstain", None),
            ("0.5", "fail", Some(0.5)),
            ("Promise.resolve({score: 0.8})", "pass", Some(0.8)),
            ("undefined", "verdict", None),
            ("NaN", "verdict", None),
            ("{pass: null, score: 1}", "verdict", None),
            ("'yes'", "verdict", None),
            ("{}", "verdict", None),
            ("{passed: true}", "verdict", None),
            ("null.x", "grader", None),
            ("new Promise(() => {})", "grader", None),
            ("(function f() { return f() + 1; })()", "stack", None),
            ("new Uint8Array(1 << 30)", "memory", None),
            ("sample.files.paths()", "denied", None),
            ("sample.judge('?')", "denied", None),
            ("sample.exec('', '')", "denied", None),
        ],
    );
    let grade = graded.grade(0);
    let expected = [json!("r\u{fffd}"), json!("7"), json!({"m": 1.0}), json!([{"output": [0, 2]}])];
    assert_eq!(["reason", "answer", "metrics", "evidence"].map(|key| grade[key].clone()), expected);
}

#[test]
fn each_way_of_exporting_works() {
    for source in [
        "export const grade = () => true",
        "export default () => true",
        "module.exports = { grade: () => true }",
        "#!/bin/node\nexports.grade = () => true // end",
    ] {
        assert_eq!(project("g.js", source, "", &["x"]).grade("").outcomes(), ["pass"], "{source}");
    }
}

#[test]
fn typescript_keeps_its_lines_and_imports_its_siblings() {
    let source = "import type { Sample } from 'gradebox-sdk';\nimport { Size, check } from './lib/check.js';\n\
                  export function grade(sample: Sample): boolean {\n  console.log('size', { is: Size.Large });\n  return check(sample.output!);\n}";
    let project = project("tone.ts", source, "", &["fine", "odd"]);
    project.write("lib/check.ts", "export enum Size { Small, Large }\ninterface A {\n}\nexport const check = <T,>(text: T) => {\n  if (text === 'odd') throw new TypeError('too odd');\n  return true;\n};");
    assert_eq!(project.grade("").outcomes(), ["pass", "grader"]);
    project
        .run("show . --status error")
        .assert(0, &["lib/check.ts:5: TypeError: too odd", "tone.ts:5", "size {\"is\":1}"]);
}

#[test]
fn what_is_wrong_with_a_script_is_reported_at_lock() {
    for (file, source, words) in [
        ("g.js", "\n\nexport function grade( {\n return 1 +; }", "g.js:4: SyntaxError"),
        ("g.ts", "\nexport const grade: = 1", "g.ts:2: SyntaxError"),
        ("g.js", "\nthrow new Error('early')", "g.js:2: Error: early"),
        ("g.js", "export const grade = (output, expected) => 1", "one argument"),
        ("g.js", "import fs from 'node:fs'", "cannot import \"node:fs\""),
        ("g.js", "export const score = () => 1", "exports no function `grade`"),
        ("g.js", "export const NEEDS = ['workspace'], grade = () => 1", "needs `workspace`"),
    ] {
        project(file, source, "", &["x"]).run("lock").assert(2, &[words]);
    }
}

#[test]
fn a_script_reaches_what_it_is_granted() {
    let source = "export const grade = ({ files, workspace, transcript, input }) => ({ pass: true,
        reason: [files.paths(), files.read('data/a'), files.has('data/b'), workspace.readText('out.txt'), transcript[0].role, input].join(' ') })";
    let grader =
        "[graders.g]\nuse = \"./g.js\"\ngrant = { files = [\"data/*\"], workspace = [\"*\"] }";
    let project = Project::new(
        grader,
        &[],
        &[
            json!({"case": "c", "output": "", "transcript": [{"role": "user"}], "workspace": "left"}),
        ],
    );
    project.write("cases.jsonl", r#"{"id": "c", "input": 123456789012345678901234567890}"#);
    [("g.js", source), ("data/a", "A"), ("left/out.txt", "é")]
        .iter()
        .for_each(|(path, content)| project.write(path, content));
    assert_eq!(
        project.grade("").grade(0)["reason"],
        "data/a 65 false é user 123456789012345678901234567890"
    );
}
