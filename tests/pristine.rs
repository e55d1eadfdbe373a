//! Snapshots, restoring and the instance pool must give what a new instance gives.
//!
//! On Linux these tests also require that instances are really restored, which takes Linux 6.7.

use serde_json::{Value, json};

use crate::harness::{BINARY, Graded, Project, finish};

// These are the sandbox's log events for its fast paths, and for having no pool.
const REUSED: &str = "reusing a restored instance";
const SETUP_SNAPSHOT: &str = "took a snapshot of set-up";
const SCRIPT_SNAPSHOT: &str = "calls start from a snapshot of the script";
const NO_POOL: &str = "no instance pool: memory is allocated on demand";

/// Grades with each fast path on and off, and returns the results, which must be the same every time,
/// fuel included. Whenever snapshots are on, some event in the log must have all of `snapshot`.
#[track_caller]
fn in_every_way(project: &Project, snapshot: &[&str]) -> Graded {
    let grade = |limit: &str, flags: &str| {
        let script = format!("{limit} exec \"$0\" grade . outputs.jsonl --json {flags}");
        let mut shell = project.command("/bin/sh");
        project.graded(shell.args(["-c", &script, BINARY]).env("GRADEBOX_LOG", "debug"))
    };
    let has_snapshot = |graded: &Graded| {
        graded.stderr.lines().any(|event| snapshot.iter().all(|words| event.contains(words)))
    };
    let plain = grade("", "--jobs 1 --no-snapshot --no-pool");
    assert!(!has_snapshot(&plain) && !plain.stderr.contains(REUSED), "{}", plain.stderr);
    for (limit, flags, restores) in [
        ("", "--jobs 1", true),
        ("", "--jobs 3", true),
        ("", "--jobs 1 --no-restore", false),
        ("", "--jobs 1 --no-pool", false),
        ("ulimit -v 4000000;", "--jobs 1", false),
    ] {
        let fast = grade(limit, flags);
        let (way, log) = (format!("{limit} {flags}"), &fast.stderr);
        assert_eq!(fast.digest(), plain.digest(), "{way}");
        for (fast, plain) in fast.results.iter().zip(&plain.results) {
            assert_eq!(fast, plain, "{way}");
        }
        assert!(has_snapshot(&fast), "{way}: no snapshot was taken:\n{log}");
        if cfg!(target_os = "linux") {
            assert_eq!(log.contains(REUSED), restores, "{way}:\n{log}");
            assert_eq!(log.contains(NO_POOL), !limit.is_empty(), "{way}:\n{log}");
        }
    }
    plain
}

/// Returns `count` of `calm`, which should be enough for set-up to be snapshotted, and then each of
/// `upsets` followed by two more of `calm`.
fn around(calm: &'static str, count: usize, upsets: &[&'static str]) -> Vec<&'static str> {
    let each = upsets.iter().flat_map(|upset| [upset, calm, calm]);
    std::iter::repeat_n(calm, count).chain(each).collect()
}

#[test]
fn nothing_is_left_of_a_guest_that_wrote_to_all_of_its_memory() {
    let outputs = around("calm", 60, &["grow", "trap", "grow", "trap"]);
    let graded = in_every_way(
        &Project::with_outputs("use = \"./scribbler.wasm\"", &outputs),
        &[SETUP_SNAPSHOT],
    );
    let expected: Vec<_> =
        outputs.iter().map(|output| if *output == "trap" { "trap" } else { "pass" }).collect();
    assert_eq!(graded.outcomes(), expected);
    let metric = |index, name| graded.grade(index)["metrics"][name].as_f64().unwrap();
    assert!(metric(0, "written") * 8.0 > metric(0, "bytes") / 2.0);
    assert!(metric(60, "bytes") > metric(0, "bytes") && metric(61, "bytes") == metric(0, "bytes"));
}

#[test]
fn a_snapshot_of_set_up_keeps_no_cache_from_grade_to_grade() {
    let outputs: Vec<_> = (0..200).map(|number| format!("total: {}", number % 7)).collect();
    let outputs: Vec<_> = outputs.iter().map(String::as_str).collect();
    let grader = "use = \"std/match@1\"\nconfig.pattern = '(?i)\\w+: [0-3]\\b'";
    let graded = in_every_way(&Project::with_outputs(grader, &outputs), &[SETUP_SNAPSHOT]);
    let fuel = |index| &graded.grade(index)["usage"]["fuel"];
    assert_eq!((graded.outcomes()[3..5].to_vec(), fuel(100)), (vec!["pass", "fail"], fuel(107)));
}

#[test]
fn a_script_keeps_nothing_in_its_globals_or_its_clock() {
    let python = r#"import random, time
seen = []
def grade(sample):
    seen.append(bytearray(30_000_000 if sample.output == "grow" else 10))
    assert sample.output != "raise"
    return {"pass": len(seen) == 1, "metrics": {"dice": random.random(), "time": time.time()}}"#;
    let javascript = r#"const seen = [];
export function grade({output}) {
  seen.push(new Uint8Array(output == "grow" ? 30e6 : 10));
  if (output == "raise") throw new Error();
  return {pass: seen.length == 1, metrics: {dice: Math.random(), time: Date.now()}};
}"#;
    for (file, script) in [("g.py", python), ("g.js", javascript)] {
        let project = Project::with_outputs(
            &format!("use = \"./{file}\""),
            &around("calm", 2, &["grow", "raise"]),
        );
        project.write(file, script);
        let outcomes = ["pass", "pass", "pass", "pass", "pass", "grader", "pass", "pass"];
        assert_eq!(in_every_way(&project, &[SCRIPT_SNAPSHOT]).outcomes(), outcomes);
    }
}

#[test]
fn a_submission_leaves_nothing_for_the_next() {
    let taint =
        "import sys\ndef f():\n    sys.count = getattr(sys, 'count', 0) + 1\n    return sys.count";
    let codes = around(
        taint,
        8,
        &["import os\nos._exit(0)", "x = bytearray(50_000_000)\ndef f(): return 2"],
    );
    let project = submissions(&codes.iter().map(ToString::to_string).collect::<Vec<_>>());
    let expected: Vec<_> =
        codes.iter().map(|code| if *code == taint { "pass" } else { "fail" }).collect();
    assert_eq!(in_every_way(&project, &[SETUP_SNAPSHOT, "exec driver"]).outcomes(), expected);
}

fn submissions(codes: &[String]) -> Project {
    let case = json!({"id": "c", "input": "", "expected": {"test": "assert f() == 1"}});
    let output = |(trial, code)| json!({"case": "c", "trial": trial, "output": code});
    let outputs: Vec<Value> = codes.iter().enumerate().map(output).collect();
    Project::new(
        "[graders.g]\nuse = \"std/python-tests@1\"\ngrant.exec = \"python\"\nlimits.exec_memory = \"4GiB\"",
        &[case],
        &outputs,
    )
}

#[test]
#[cfg(target_os = "linux")]
fn a_machine_that_runs_short_stops_the_run_and_fails_no_submission() {
    let project =
        submissions(&["x = [bytes(1 << 30) for _ in range(3)]\ndef f(): return 1".into()]);
    assert_eq!(project.grade("--no-pool --out whole").outcomes(), ["pass"]);
    for command in ["grade . outputs.jsonl --out short", "verify whole"] {
        let script = format!("ulimit -v 2500000; exec \"$0\" {command} --jobs 1");
        finish(project.command("/bin/sh").args(["-c", &script, BINARY]))
            .assert(2, &["this machine ran short"]);
    }
    assert!(!project.path("short").exists());
}

#[test]
fn a_submission_at_the_edge_of_the_stack_is_not_taken_for_tampering() {
    let nested = |depth| {
        format!("import json\njson.loads('[' * {depth} + ']' * {depth})\ndef f(): return 1")
    };
    let project = submissions(&(40_000..104_000).step_by(800).map(nested).collect::<Vec<_>>());
    let graded = project.grade("");
    assert_eq!(
        (graded.outcomes()[0], &graded.grade(79)["usage"]["overflowed"]),
        ("pass", &json!(true))
    );
    assert!([0, 3].contains(&project.run("verify . --no-pool").code));
}
