//! `--record` keeps every reward that was answered.

use serde_json::json;

use super::{Reply, Served, moody_suite};
use crate::harness::{Project, eventually, rows};

/// Kills one server under load and stops a second, and checks that the run has all that both answered.
fn check_recording(project: &Project, source: &str, label: impl Fn(usize) -> String + Sync) {
    let arguments = format!("{source} --record run");
    let request = |number| {
        json!({"prompt": "?", "response": format!("#{number}"), "label": label(number)}).to_string()
    };
    let served = Served::start(project, &arguments);
    project
        .run(&format!("serve {arguments} --listen 127.0.0.1:0"))
        .assert(2, &["another gradebox"]);
    let mut answered = std::thread::scope(|scope| {
        let client = |first: usize| {
            let (served, request) = (&served, &request);
            let is_answered = move |number: &usize| {
                let reply = served.send("POST /slime", "", &request(*number)).and_then(Reply::read);
                reply.is_ok_and(|reply| reply.status == 200)
            };
            scope.spawn(move || (first..).step_by(4).take_while(is_answered).collect::<Vec<_>>())
        };
        let clients = [1, 2, 3, 4].map(client);
        eventually(|| served.get("/metrics").body.contains("route=\"/slime\",code=\"200\""));
        served.signal("KILL");
        clients.map(|client| client.join().expect("it does not panic")).concat()
    });
    drop(served);

    let served = Served::start(project, &arguments);
    served.ask("POST /slime", "", &request(0)).assert(200, &[]);
    answered.push(0);
    served.stop();
    project.run("verify run").assert(0, &[]);
    let results = rows(&project.path("run/results.jsonl"));
    assert!(answered.len() > 1);
    for number in answered {
        assert!(results.iter().any(|result| result["output"] == format!("#{number}")), "{number}");
    }
    project
        .run(&format!("serve {arguments} --listen 127.0.0.1:0"))
        .assert(2, &["never overwritten"]);
}

#[test]
fn a_killed_server_loses_no_reward_of_a_suite() {
    check_recording(&moody_suite(""), ".", |_| "a".into());
}

#[test]
fn a_killed_server_loses_no_reward_of_a_lone_grader() {
    let project = moody_suite("");
    check_recording(&project, "--grader g.js", |number| format!("#{}", number % 7));
    assert!(!project.path("run/incoming").exists());
}

#[test]
fn a_lone_graders_run_verifies_whatever_its_cases_are_and_takes_no_other_grader() {
    let project = Project::empty();
    let served = Served::start(&project, "--grader std/number --record run");
    let samples = [
        json!({"output": "4", "expected": "4"}),
        json!({"output": "4", "expected": 4.0, "input": ""}),
        json!({"output": "4", "expected": "", "input": [], "metadata": {"id": 1}}),
        json!({"output": "", "expected": [4, {"a": null}], "input": {"\u{0}": 1e300}}),
    ];
    served.post("/v1/grade", json!({"samples": samples})).assert(200, &[]);
    drop(served);
    project
        .run("serve --grader std/math --record run --listen 127.0.0.1:0")
        .assert(2, &["another grader"]);
    Served::start(&project, "--grader std/number --record run").stop();
    assert_eq!(project.run("verify run --json").assert(0, &[]).json()["results"], 4);
}

#[test]
fn sigterm_lets_a_request_finish() {
    let project = moody_suite("limits.fuel = 5e9");
    let served = Served::start(&project, ". --record run");
    let slow = served.send("POST /slime", "", r#"{"response": "hang", "label": "a"}"#).unwrap();
    // Connections are accepted in order, so once this is answered the slow one has been read.
    served.post("/slime", json!({"response": "apple", "label": "a"})).assert(200, &[]);
    served.stop();
    assert_eq!(Reply::read(slow).unwrap().json(), json!(0.0));
    assert_eq!(rows(&project.path("run/results.jsonl")).len(), 2);
}

#[test]
fn a_reward_that_cannot_be_recorded_is_not_given() {
    let project = moody_suite("");
    project.run("lock").assert(0, &[]);
    let arguments = "serve . --json --listen 127.0.0.1:0 --record run";
    let served = Served::from(&project, project.limited("ulimit -f 40000", arguments));
    let request = json!({"response": "a".repeat(15_000_000), "label": "a"});
    let statuses = [(); 3].map(|()| served.post("/slime", request.clone()).status);
    assert_eq!(statuses[2], 503);
    assert!(project.read("log.txt").contains("results.jsonl"));
}
