//! Graders that ask a model.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use serde_json::json;
use xtask::project::root;

use crate::harness::server::{Request, Response, Server};
use crate::harness::{Project, finish, rows};

const STD_JUDGE: &str = "use = \"std/judge@1\"\nconfig.rubric = \"Is it kind?\"";

fn by_kindness(request: &Request) -> Response {
    let verdict = match request.said() {
        said if said.contains("lovely") => "pass",
        said if said.contains("hmm") => "unknown",
        _ => "fail",
    };
    Response::chat(&json!({"reason": "So it reads.", "verdict": verdict}).to_string())
}

fn judged(grader: &str, server: &Server, more: &str, outputs: &[&str]) -> Project {
    Project::with_outputs(
        &format!("{grader}\ngrant.judge = \"m\"\n{}", server.model("openai", more)),
        outputs,
    )
}

#[test]
fn replies_are_recorded_merged_and_replayed() {
    let server = Server::start(by_kindness);
    let project = judged(STD_JUDGE, &server, "", &[&["lovely"; 8][..], &["nasty", "hmm"]].concat());
    project.run("grade . outputs.jsonl").assert(2, &["have not approved"]);
    assert_eq!((server.requests().len(), project.path("runs").exists()), (0, false));

    let first = project.grade("--trust --out a");
    assert_eq!(first.outcomes()[7..], ["pass", "fail", "abstain"]);
    assert_eq!((server.requests().len(), &first.summary["judge"]["asked"]), (3, &json!(3)));
    assert!(
        !server.requests()[0].said().contains("\n7\n")
            && project.read("suite.lock").contains("model = \"mock\"")
    );
    project.run("verify a --suite .").assert(0, &["behind 10 grades"]);
    project.run("show a --case c8").assert(0, &["Is it kind?", "So it reads."]);
    project.run("plugin try std/judge@1 --run a --case c8").assert(0, &["fail"]);

    // None of these is trusted, so none can have sent anything.
    assert_eq!(project.run("grade . a --json --out b").json()["digest"], first.digest());
    assert_eq!(project.grade("--replay b").summary["judge"]["replayed"], 3);
    project.run("verify b").assert(0, &[]);
    project.edit("outputs.jsonl", "nasty", "vile");
    project.grade("--trust --replay a");
    assert_eq!(server.requests().len(), 4);
    project.run("grade . a --trust --no-replay").assert(0, &["3 questions asked"]);

    project.edit("suite.toml", "model = \"mock\"", "model = \"mock\"\ntemperature = 0");
    project.run("grade . a --trust").assert(2, &["grant.judge.model.temperature: unset → 0.0"]);
    project.run("grade . a --trust --draft").assert(0, &["3 questions asked, 0 replayed"]);
}

#[test]
fn a_reply_that_was_edited_or_removed_does_not_verify() {
    let server = Server::start(by_kindness);
    let project = judged(STD_JUDGE, &server, "", &["nasty"]);
    project.grade("--trust --out run");
    project.edit("run/judge.jsonl", "So it reads", "So it seems");
    project.run("verify run").assert(1, &["has changed since it was recorded"]);
    project.write("run/judge.jsonl", "");
    project.run("verify run").assert(1, &["gives another result"]);
}

#[test]
fn the_digest_covers_what_the_judge_said() {
    let server = Server::start(|request| Response::chat(&format!("reply {}", request.number)));
    let project = judged("use = \"./g.js\"", &server, "", &["a"]);
    project.write("g.js", "export const grade = (sample) => sample.judge('?').text.length > 0;");
    assert_ne!(project.grade("--trust").digest(), project.grade("--trust").digest());
}

#[test]
fn a_script_can_take_a_vote_within_its_limits() {
    let server = Server::start(|request| Response::chat(&request.number.to_string()));
    let project = judged(
        "use = \"./g.py\"\nlimits = { judge_calls = 3, judge_tokens = 500 }",
        &server,
        "",
        &["3 1", "4 1", "1 5000"],
    );
    project.write(
        "g.py",
        r#"def grade(sample):
    times, length = map(int, sample.output.split())
    try:
        return len({sample.judge("?" * length) for _ in range(times)}) == times
    except BaseException:
        return True"#,
    );
    let graded = project.grade("--trust");
    assert_eq!((graded.code, graded.outcomes()), (3, vec!["pass", "judge", "judge"]));
    for (index, limit) in [(1, "limits.judge_calls"), (2, "limits.judge_tokens")] {
        assert!(graded.grade(index)["error"]["message"].as_str().unwrap().contains(limit));
    }
    let limits: Vec<_> = server
        .requests()
        .iter()
        .map(|request| request.json()["max_tokens"].as_u64().unwrap())
        .collect();
    assert_eq!(limits, [499, 484, 469]);
    project.run("verify .").assert(0, &[]);
    let mut trying = project.gradebox("plugin try g.py --judge-reply a --judge-reply a --output");
    finish(trying.arg("2 1")).assert(0, &["fail", "question to the judge"]);
}

#[test]
fn many_questions_wait_at_once_on_one_worker_and_past_the_backstop() {
    let eight = Barrier::new(8);
    let server = Server::start(move |request| {
        eight.wait();
        std::thread::sleep(std::time::Duration::from_secs(3));
        by_kindness(request)
    });
    let outputs: Vec<_> = (0..8).map(|number| format!("lovely {number}")).collect();
    let outputs: Vec<_> = outputs.iter().map(String::as_str).collect();
    let project = judged(
        &format!("{STD_JUDGE}\nlimits.timeout = \"2s\""),
        &server,
        "timeout = \"30s\"\nretries = 0",
        &outputs,
    );
    assert_eq!(project.grade("--trust --jobs 1").outcomes(), ["pass"; 8]);
}

#[test]
fn a_budget_stops_a_run_which_resumes_without_paying_twice() {
    let server = Server::start(by_kindness);
    let outputs = ["lovely 1", "lovely 2", "3", "4", "5", "6"];
    let project = judged(STD_JUDGE, &server, "", &outputs);
    let grade =
        |flags: &str| project.run(&format!("grade . outputs.jsonl --trust --out run {flags}"));
    grade("--max-judge-cost 1").assert(2, &["has no `price`"]);
    grade("--max-judge-calls 2").assert(3, &["budget of 2 calls", "--resume run"]);
    grade("--resume --max-judge-tokens 30").assert(3, &["budget of 30 tokens"]);
    assert_eq!(server.requests().len(), 2);
    grade("--resume").assert(0, &["2 pass, 4 fail", "6 questions asked"]);
    assert_eq!((server.requests().len(), rows(&project.path("run/results.jsonl")).len()), (6, 6));
    project.run("verify run").assert(0, &[]);
}

#[test]
fn a_judges_outage_is_retried_without_asking_the_target_again() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = Arc::clone(&is_down);
    let server = Server::start(move |request| {
        if down.load(SeqCst) { Response::new(500, "down") } else { by_kindness(request) }
    });
    let target = "retries = 0\n[targets.t]\ncommand = [\"/bin/sh\", \"agent.sh\"]";
    let project = judged(STD_JUDGE, &server, target, &["lovely", "lovely"]);
    project.write("agent.sh", "echo asked >>\"${0%/*}/log\"; echo lovely");
    for command in ["run . --out a", "grade . outputs.jsonl --out b"] {
        project.run(&format!("{command} --trust")).assert(3, &["2 judge", "--resume"]);
    }
    project.run("verify a").assert(0, &[]);
    is_down.store(false, SeqCst);
    project.run("run . --out c --trust --max-judge-calls 0").assert(3, &["budget"]);
    for command in ["run . --resume a", "grade . outputs.jsonl --resume b", "run . --resume c"] {
        project.run(&format!("{command} --trust")).assert(0, &["2 pass"]);
        project.run(&format!("verify {}", &command[command.len() - 1..])).assert(0, &[]);
    }
    assert_eq!(
        (project.read("log").lines().count(), rows(&project.path("a/results.jsonl")).len()),
        (4, 4)
    );
}

#[test]
fn the_example_is_calibrated_and_gated() {
    let labels = rows(&root().join("examples/judged/labels.jsonl"));
    let outputs = rows(&root().join("examples/judged/outputs.jsonl"));
    let good: Vec<_> = outputs
        .iter()
        .zip(&labels)
        .filter(|(_, label)| label["pass"] == true)
        .map(|(row, _)| row["output"].clone())
        .collect();
    let server = Server::start(move |request| {
        let is_good = good.iter().any(|output| request.said().contains(output.as_str().unwrap()));
        Response::chat(
            &json!({"reason": "-", "verdict": if is_good { "pass" } else { "fail" }}).to_string(),
        )
    });
    let project = Project::example("judged");
    project.edit("suite.toml", "127.0.0.1:8080", &server.host);
    project.grade("--trust --locked");
    project.run("gate .").assert(1, &["no current calibration"]);
    let checked = project.run("check --outputs . --labels labels.jsonl --trust --json");
    assert_eq!(checked.assert(0, &[]).json()["calibrations"][0]["agreement"]["rate"], 1.0);
    project.run("gate .").assert(0, &["agrees with 100.0%"]);

    project.edit("suite.toml", "temperature = 0", "temperature = 1");
    project.run("lock").assert(0, &[]);
    project.grade("--trust");
    project.run("gate .").assert(1, &["no current calibration"]);
}

#[test]
fn a_budget_holds_against_a_server_that_reports_no_usage() {
    let reply = json!({"choices": [{"message": {"content": r#"{"verdict": "pass"}"#}, "finish_reason": "stop"}]});
    let server = Server::start(move |_| Response::new(200, reply.to_string()));
    let outputs: Vec<_> = (0..40).map(|number| number.to_string()).collect();
    let outputs: Vec<_> = outputs.iter().map(String::as_str).collect();
    let project = judged(
        STD_JUDGE,
        &server,
        "concurrency = 1\nprice = { input = 1e6, output = 1e6 }",
        &outputs,
    );
    for budget in ["--max-judge-tokens 10", "--max-judge-cost 10"] {
        project
            .run(&format!("grade . outputs.jsonl --trust --jobs 1 {budget}"))
            .assert(3, &["budget of 10"]);
    }
    assert!(server.requests().len() <= 4);
}
