use super::*;

fn grade_with(config: &str, expected: &str) -> Result<Verdict> {
    let sample = Sample::new("")
        .with_expected(config::parse::<Json>(expected)?)
        .with_workspace_file("notes.txt", "\u{feff}café\r\nbeta\r\n")
        .with_workspace_file("out/db.json", r#"{"id": 18446744073709551617, "a": [1.0, null]}"#)
        .with_workspace_file("out/deep/x.log", b"ok \xff".as_slice())
        .with_workspace_file("out/y.log", "bad")
        .with_workspace_file("nested", "[".repeat(100_000));
    grade(&prepare(config::parse(config)?)?, &sample)
}

fn one(check: &str) -> Result<Verdict> {
    grade_with("{}", &format!(r#"{{"files": [{{{check}}}]}}"#))
}

/// A check, and a part of the reason that it fails, or nothing if it holds.
#[rustfmt::skip]
const ROWS: &[(&str, &str)] = &[
    (r#""path": "notes.txt""#, ""),
    (r#""path": "gone", "not_contains": "a""#, "gone: no such file"),
    (r#""path": "note", "exists": false"#, ""),
    (r#""path": "notes.txt", "exists": false"#, "should not exist"),
    (r#""path": "out/deep", "exists": false"#, "out/deep/x.log: should not exist"),
    (r#""path": "*.log", "exists": false"#, ""),
    (r#""path": "**/x.???", "contains": "ok""#, ""),
    (r#""path": "**/notes.txt""#, ""),
    (r#""path": "out/**""#, ""),
    (r#""path": "notes.txt/**""#, "no such file"),
    (r#""path": "out/**/*.log", "contains": "ok""#, "out/y.log: does not contain"),
    (r#""path": "notes.txt", "equals": "café\nbeta""#, ""),
    (r#""path": "notes.txt", "equals": "café""#, "line 2, expected the end, got \"beta\""),
    (r#""path": "notes.txt", "contains": ["beta", "gamma"]"#, "\"gamma\""),
    (r#""path": "notes.txt", "not_contains": "beta""#, "contains \"beta\""),
    (r#""path": "notes.txt", "matches": "^b\\w+\\b$""#, ""),
    (r#""path": "notes.txt", "matches": "^eta""#, "no match"),
    (r#""path": "out/db.json", "json": {"a": [1, null], "id": 18446744073709551617}"#, ""),
    (r#""path": "out/db.json", "json": null"#, "expected null"),
    (r#""path": "out/db.json", "json_at": {"/a/0": 1, "/a/1": null}"#, ""),
    (r#""path": "out/db.json", "json_at": {"/id": 18446744073709551616}"#, "in /id, expected"),
    (r#""path": "out/db.json", "json_at": {"/b": null}"#, "nothing at /b"),
    (r#""path": "nested", "json": []"#, "is not JSON"),
];

#[test]
fn kinds_of_check() {
    for (check, fault) in ROWS {
        let verdict = one(check).unwrap();
        let as_told = verdict.passed() == fault.is_empty() && verdict.reason.contains(fault);
        assert!(as_told, "{check}: {}", verdict.reason);
    }
}

#[test]
fn credit_is_shared_by_weight() {
    let config = r#"{"files": [{"path": "notes.txt", "weight": 3}]}"#;
    let verdict = grade_with(config, r#"{"files": [{"path": "gone"}], "actions": []}"#).unwrap();
    assert_eq!((verdict.passed(), verdict.score), (false, Some(0.75)));
    assert_eq!(grade_with(config, r#""for another grader""#).unwrap().score, Some(1.0));
}

#[test]
fn unreadable_checks_are_errors() {
    assert!(grade_with("{}", "{}").is_err());
    for check in [
        r#""path": "../a""#,
        r#""path": "*.{a,b}""#,
        r#""path": "a", "contain": "b""#,
        r#""path": "a", "contains": """#,
        r#""path": "a", "matches": "(""#,
        r#""path": "a", "json_at": {"a.b": 1}"#,
        r#""path": "a", "exists": false, "equals": "b""#,
        r#""path": "a", "weight": -1"#,
    ] {
        assert!(one(check).is_err(), "{check}");
    }
}
