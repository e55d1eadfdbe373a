//! Size costs neither memory nor a verdict.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::Project;

#[test]
#[cfg(target_os = "linux")]
fn outputs_are_streamed() {
    let project = Project::with_outputs("use = \"./counter.wasm\"", &[""]);
    project.run("lock").assert(0, &[]);
    let mut child = project
        .gradebox("grade . - --jobs 2")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let (mut input, text) = (child.stdin.take().unwrap(), "word ".repeat(20_000));
    for trial in 0..3000 {
        writeln!(input, r#"{{"case": "c0", "trial": {trial}, "output": "{text}"}}"#).unwrap();
    }
    // It has been given 300 MB, and is waiting for more.
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    drop(input);
    assert!(child.wait().unwrap().success());
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() < 80_000, "{peak}");
}

#[test]
fn no_flood_turns_a_fail_into_an_error() {
    const LONGEST: usize = 16 << 20;
    let graders = "[graders.number]\nuse = \"std/number@1\"\n[graders.choice]\nuse = \"std/choice@1\"\n\
                   [graders.match]\nuse = \"std/match@1\"\nconfig = { ignore_case = true, ignore_punctuation = true }\n\
                   [graders.regex]\nuse = \"std/match@1\"\nconfig = { pattern = '(?i)\\b(\\w+\\s+){3}total: \\d+\\b' }";
    let case = json!({"id": "c", "input": {"options": ["1", "2"]}, "expected": "2"});
    let floods = ["<a", "answer is ", "\\boxed{", "9", "1 or ", "\u{1d160}", "é ", "(A) "];
    let floods = floods.map(|piece| piece.repeat((1 << 20) / piece.len()));
    let outputs = floods.into_iter().chain(["x ".repeat(LONGEST / 2), "x".repeat(LONGEST) + " 2"]);
    let outputs: Vec<_> = outputs
        .enumerate()
        .map(|(trial, output)| json!({"case": "c", "trial": trial, "output": output}))
        .collect();
    let summary = Project::new(graders, &[case], &outputs).grade("").summary;
    assert_eq!(
        (&summary["fail"], &summary["error_kinds"]),
        (&json!(outputs.len()), &json!({})),
        "{summary}"
    );
    // With this much to spare per byte, the longest output has enough too.
    for (name, grader) in summary["graders"].as_object().unwrap() {
        let bytes = (grader["fuel"]["limit"].as_u64().unwrap() - 2_000_000_000) / 2000;
        assert!(
            grader["fuel"]["used"].as_u64().unwrap() < bytes * 2000,
            "{name}: {}",
            grader["fuel"]
        );
    }
}

#[test]
fn a_long_transcript_takes_fuel_in_proportion() {
    let call = |number| json!({"id": format!("{number}"), "function": {"name": "look", "arguments": format!(r#"{{"page": {number}}}"#)}});
    let turn = |number| {
        [
            json!({"role": "assistant", "tool_calls": [call(number)]}),
            json!({"role": "tool", "tool_call_id": format!("{number}"), "content": "word ".repeat(200)}),
        ]
    };
    let outputs = [100, 1000].map(|turns| json!({"case": "c", "trial": turns, "output": "Done.", "transcript": Vec::from_iter((0..turns).flat_map(turn))}));
    let case =
        json!({"id": "c", "input": "?", "expected": [{"name": "look", "arguments": {"page": 99}}]});
    let graded = Project::new("[graders.g]\nuse = \"std/tools@1\"", &[case], &outputs).grade("");
    let [short, long] = [0, 1].map(|index| graded.grade(index)["usage"]["fuel"].as_u64().unwrap());
    assert!(graded.summary["error"] == 0 && short < long && long < 11 * short, "{short} {long}");
}
