//! What only the WebAssembly build of `std/sql` does: meter SQLite's work, and fix its clock.

use serde_json::json;

use crate::harness::Project;

#[test]
fn no_query_turns_a_fail_into_an_error() {
    let endless =
        |rest| format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) {rest}");
    let queries = [
        "SELECT date('now')".into(),
        endless("SELECT count(*) FROM n"),
        endless("SELECT i FROM n"),
        endless("SELECT randomblob(9999) FROM n ORDER BY 1"),
        endless("SELECT count(instr(printf('%.*c', 30000, '1'), '1111112' || i)) FROM n"),
        "WITH RECURSIVE n(s) AS (SELECT 'a' UNION ALL SELECT s || s FROM n) SELECT count(*) FROM n"
            .into(),
        format!("{}SELECT 1{}", "SELECT * FROM (".repeat(900), ")".repeat(900)),
        "CREATE TABLE t AS SELECT '2025-01-01'".into(),
    ];
    let outputs: Vec<_> = queries
        .iter()
        .enumerate()
        .map(|(trial, query)| json!({"case": "c", "trial": trial, "output": query}))
        .collect();
    let grader =
        "[graders.g]\nuse = \"std/sql@1\"\nconfig.database = \"db\"\ngrant.files = [\"db\"]";
    let project = Project::new(
        grader,
        &[json!({"id": "c", "input": "", "expected": "SELECT '2025-01-01'"})],
        &outputs,
    );
    let mut make = std::process::Command::new("python3");
    make.current_dir(project.path(""))
        .args(["-c", "import sqlite3; sqlite3.connect('db').execute('CREATE TABLE a(b)')"]);
    crate::harness::finish(&mut make).assert(0, &[]);
    let graded = project.grade("");
    assert_eq!(graded.outcomes(), [&["pass"][..], &["fail"; 7]].concat(), "{}", graded.grade(0));
}
