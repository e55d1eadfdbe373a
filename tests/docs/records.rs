//! Each page's JSON, as what it is said to be.

use serde_json::{Value, json};

use super::blocks;
use crate::harness::{Project, finish, rows};

fn records(page: &str) -> Vec<Value> {
    blocks(page, "json")
        .iter()
        .map(|block| serde_json::from_str(block).expect("it is JSON"))
        .collect()
}

#[test]
fn the_case_and_the_output_give_the_result() {
    let [case, output] = records("docs/suites.md").try_into().unwrap();
    let project = Project::new("[graders.correct]\nuse = \"std/number@1\"", &[case], &[output]);
    let mut result = project.grade("").results.remove(0);
    let grade = result["grades"]["correct"].as_object_mut().unwrap();
    grade.retain(|key, _| key != "usage" && key != "evidence");
    grade["reason"] = "...".into();
    assert_eq!(records("docs/runs.md"), [result]);
}

#[test]
fn a_command_is_asked_and_may_answer_as_shown() {
    let [asked, answer] = records("docs/targets.md").try_into().unwrap();
    let tables = "[graders.g]\nuse = \"std/match@1\"\n[targets.a]\ncommand = [\"/bin/sh\", \"-c\", \"/bin/cat $0; /bin/cat >&2\", \"answer\"]";
    let project = Project::new(
        tables,
        &[json!({"id": "q1", "input": asked["input"], "expected": "Done."})],
        &[],
    );
    project.write("answer", answer.to_string());
    project.run("run --trust --out run").assert(0, &["1 pass", "90 in, 12 out", "0.002"]);
    let heard = rows(&project.path("run/results.jsonl"))[0]["target"]["stderr"].clone();
    assert_eq!(serde_json::from_str::<Value>(heard.as_str().unwrap()).unwrap(), asked);
}

#[test]
fn each_answer_key_can_be_read() {
    let (keys, project) = (records("docs/graders.md"), Project::empty());
    assert_eq!(keys.len(), 3);
    for (grader, key) in ["ifeval", "tools", "files"].into_iter().zip(keys) {
        let mut command = project
            .gradebox(&format!("plugin try std/{grader} --workspace . --output No --expected"));
        finish(command.arg(key.to_string())).assert(0, &[": fail"]);
    }
}
