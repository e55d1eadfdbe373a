//! `gradebox export`.

use serde_json::json;

use crate::harness::{Project, rows};

#[test]
fn text_stays_text_in_a_spreadsheet_and_is_exact_for_a_program() {
    let cells = [
        ("=HYPERLINK(\"x\")", "\"'=HYPERLINK(\"\"x\"\")\""),
        (" @SUM(1)", "' @SUM(1)"),
        ("-1+2", "'-1+2"),
        ("007", "'007"),
        ("1/2", "'1/2"),
        ("1e5", "'1e5"),
        ("12345678901234567", "'12345678901234567"),
        ("-7.5", "-7.5"),
        ("a,\n\u{1b}[31m", "\"a,\n\u{1b}[31m\""),
    ];
    let project = Project::with_outputs("use = \"./g.js\"", &cells.map(|(output, _)| output));
    project.write("g.js", "export const grade = ({output}) => ({pass: true, metrics: output == '007' ? {bond: -0.5} : {}});");
    project.grade("");
    let csv = project.run("export .").assert(0, &[]).stdout.clone();
    assert!(csv.starts_with("case,trial,status,score,tags,input,expected,output,failure,error,g.status,g.score,g.answer,g.reason,g.error,g.metrics.bond\n"));
    for (index, (_, cell)) in cells.iter().enumerate() {
        assert!(csv.contains(&format!("\nc{index},0,pass,1.0,,?,7,{cell},")), "{csv}");
    }
    project.run("export . --out tables/all.jsonl").assert(0, &[]);
    let lines = rows(&project.path("tables/all.jsonl"));
    assert_eq!(
        lines.iter().map(|line| &line["output"]).collect::<Vec<_>>(),
        cells.map(|(output, _)| output)
    );
    assert_eq!(
        [&lines[3]["g.metrics.bond"], &lines[4]["g.metrics.bond"]],
        [&json!(-0.5), &json!(null)]
    );
}

#[test]
fn it_does_not_replace_a_suites_own_files() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["7"]);
    project.grade("");
    for file in ["cases.jsonl", "./suite.toml", "suite.lock"] {
        project.run(&format!("export . --out {file}")).assert(2, &["part of a suite"]);
    }
    project.run("grade . outputs.jsonl --locked").assert(0, &["1 pass"]);
    for file in ["r.csv", "r.jsonl"] {
        assert_eq!(project.run(&format!("export . --out {file} --json")).json()["rows"], 1);
    }
}
