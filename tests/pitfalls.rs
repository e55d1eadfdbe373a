//! Kinds of fault that have been reported against other graders. The rows are model-written.

use serde_json::json;
use xtask::project::root;

use crate::harness::server::{Response, Server};
use crate::harness::{Project, rows};

#[test]
fn each_row_gets_its_status() {
    for row in rows(&root().join("tests/pitfalls.jsonl")) {
        let config = row.get("config").cloned().unwrap_or(json!({}));
        let case = json!({"id": "c", "input": row["input"], "expected": row["expected"], "config": {"g": config}});
        let output = json!({"case": "c", "output": row["output"], "transcript": row["transcript"]});
        let grant = match row["judge_reply"].as_str().map(str::to_owned) {
            Some(reply) => format!(
                "grant.judge = \"m\"\n{}",
                Server::start(move |_| Response::chat(&reply)).model("openai", "")
            ),
            None if row["grader"] == "std/python-tests" => "grant.exec = \"python\"".into(),
            None => String::new(),
        };
        let graded = Project::new(
            &format!("[graders.g]\nuse = {}\n{grant}", row["grader"]),
            &[case],
            &[output],
        )
        .grade("--trust");
        assert_eq!(
            graded.results[0]["status"],
            row["status"],
            "{}: {}",
            row["why"],
            graded.grade(0)
        );
    }
}
