//! Each trainer's requests get the rewards that it expects.

use serde_json::{Value, json};

use super::{Served, moody_suite};
use crate::harness::Project;
use crate::harness::server::{Response, Server};

const PROMPT: &str =
    "<|im_start|>user\nAnswer as in \\boxed{4}. What is 2 + 2?<|im_end|>\n<|im_start|>assistant\n";

fn rollout(items: Value, row: Value) -> Value {
    let mut request = json!({
        "responses_create_params": {"input": [{"role": "user", "content": "What is 2 + 2?"}]},
        "response": {"id": "r", "output": items},
    });
    request
        .as_object_mut()
        .expect("it is one")
        .extend(row.as_object().cloned().unwrap_or_default());
    request
}

fn message(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

#[test]
fn openrlhf_is_graded_on_the_response_alone() {
    let served = Served::start(&Project::empty(), "--grader std/math");
    let queries = ["4<|im_end|>\n<|endoftext|>", "I give up.<|im_end|>", "", "\\boxed{5}"]
        .map(|response| format!("{PROMPT}{response}"));
    let request = json!({"query": queries, "prompts": ([PROMPT; 4]), "labels": ["4", "4", "4", 5]});
    let reply = served.post("/openrlhf", request).json();
    assert_eq!(
        (&reply["rewards"], &reply["scores"]),
        (&json!([1.0, 0.0, 0.0, 1.0]), &reply["rewards"])
    );
    assert_eq!(reply["extra_logs"]["grader_error"], json!([0.0, 0.0, 0.0, 0.0]));

    let empty = json!({"query": [], "prompts": [], "labels": []});
    assert_eq!(served.post("/openrlhf", empty).json()["rewards"], json!([]));
    let unrelated = json!({"query": ["\\boxed{4}"], "prompts": [PROMPT], "labels": ["4"]});
    served.post("/openrlhf", unrelated).assert(400, &["`query[0]` does not start with its prompt"]);
    served.post("/openrlhf", json!({"query": ["a"], "prompts": []})).assert(400, &["one length"]);
}

#[test]
fn slime_gets_a_number_whatever_the_model_wrote() {
    let served = Served::start(&Project::empty(), "--grader std/match");
    let chat = json!([{"role": "user", "content": "Say it."}]);
    for (prompt, response, reward) in [(json!("Say it."), "yes<|eot_id|>", 1.0), (chat, "no", 0.0)]
    {
        let request = json!({"prompt": prompt, "response": response, "label": "yes"});
        assert_eq!(served.post("/slime", request).json(), json!(reward));
    }
    let as_python_writes =
        r#"{"prompt": "", "response": "\ud83d\u0000", "label": "yes", "more": NaN}"#;
    assert_eq!(served.ask("POST /slime", "", as_python_writes).json(), json!(0.0));
    served.post("/slime", json!({"response": 4})).assert(400, &["at `response`"]);
    served.ask("POST /slime", "", &"[".repeat(100_000)).assert(400, &["cannot be read"]);
}

#[test]
fn nemo_gym_gets_its_row_back_with_a_reward() {
    let served = Served::start(&Project::empty(), "--grader std/number");
    assert_eq!(served.post("/seed_session", json!({"a": 1})).json(), json!({}));
    assert_eq!(served.get("/reverify_mode").json(), "stateless");
    let reasoning =
        json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "4"}]});
    let row = json!({"expected_answer": "4", "answer": "9", "_ng_task_index": 3});
    let mut verified = Vec::new();
    for (items, reward) in [
        (json!([message("It is 5."), reasoning, message("It is 4.")]), 1.0),
        (json!([reasoning, message("It is 9.")]), 0.0),
        (json!([reasoning]), 0.0),
    ] {
        let request = rollout(items, row.clone());
        let reply = served.post("/ng-rollout/3-0/verify", request.clone()).json();
        assert_eq!(reply["reward"], reward);
        request.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(&reply[key], value));
        verified.push(reply);
    }
    verified.push(json!({"_ng_task_index": 1, "reward": 1.0}));
    let metrics = served.post("/aggregate_metrics", json!({"verify_responses": verified})).json();
    assert_eq!(metrics["key_metrics"], json!({"mean/reward": 0.5}));
    let group = &metrics["group_level_metrics"][1];
    assert_eq!((&group["_ng_task_index"], &group["median/reward"]), (&json!(3), &json!(0.0)));
    assert!((group["std/reward"].as_f64().unwrap() - 3_f64.sqrt().recip()).abs() < 1e-12);
}

#[test]
fn a_suites_graders_see_nemo_gyms_tool_calls() {
    let graders = "[graders]\nn.use = 'std/number'\nt.use = './t.js'";
    let project = Project::new(graders, &[json!({"id": 7, "input": "?", "expected": "4"})], &[]);
    project
        .write("t.js", "export const grade = (s) => s.transcript.every((m) => m.name !== 'rm');");
    let served = Served::start(&project, ". --label-key task");
    let harmless = rollout(json!([message("4")]), json!({"task": 7}));
    assert_eq!(served.post("/verify", harmless).json()["reward"], 1.0);
    let call = json!({"type": "function_call", "call_id": "1", "name": "rm", "arguments": "{}"});
    let reply =
        served.post("/verify", rollout(json!([call, message("4")]), json!({"task": 7}))).json();
    assert_eq!(
        (&reply["reward"], &reply["reward_components"]),
        (&json!(0.5), &json!({"n": 1.0, "t": 0.0}))
    );
    served.post("/verify", rollout(json!([]), json!({"case": 7}))).assert(400, &["no `task`"]);
}

#[test]
fn a_rollout_that_calls_the_server_as_a_tool_gets_the_worst_reward() {
    let served = Served::start(&Project::empty(), "--grader std/number");
    for (tool, reward) in [
        ("verify_order", 1.0),
        ("grade", 1.0),
        ("verify", 0.0),
        ("v1/grade?x", 0.0),
        ("x/../%73lime/", 0.0),
    ] {
        let call =
            json!({"type": "function_call", "call_id": "1", "name": tool, "arguments": "{}"});
        let request = rollout(json!([call, message("4")]), json!({"answer": "4"}));
        assert_eq!(served.post("/verify", request).json()["reward"], reward, "{tool}");
    }
}

#[test]
fn a_missing_label_and_a_reward_below_that_of_an_error_are_told() {
    let project = Project::empty();
    let served = Served::start(&project, "--grader std/number --on-error 0.5");
    served.post("/slime", json!({"response": "4", "label": null})).assert(400, &["no answer key"]);
    assert_eq!(served.post("/slime", json!({"response": "4", "label": 5})).json(), 0.0);
    assert!(project.read("log.txt").contains("one that breaks a grader gets 0.5"));
}

#[test]
fn a_policy_gains_nothing_from_an_error_and_learns_no_key() {
    let project = moody_suite("limits.fuel = 1e8");
    let served = Served::start(&project, ".");
    let samples = ["apple", "pear", "hang", "crash", "unsure"]
        .map(|output| json!({"case": "a", "output": output}));
    let reply = served.post("/v1/grade", json!({"samples": samples}));
    let results = reply.json()["results"].take();
    let column =
        |key: &str| Value::from_iter(results.as_array().unwrap().iter().map(|it| it[key].clone()));
    assert_eq!(column("reward"), json!([1.0, 0.0, 0.0, 0.0, 0.0]));
    assert_eq!(column("status"), json!(["pass", "fail", "error", "error", "abstain"]));
    assert_eq!(results[2]["grades"]["g"]["error"], "fuel");
    assert!(!reply.body.contains("apple"), "{}", reply.body);
    assert!(project.read("log.txt").contains("grader `g` failed on case `a` (fuel)"));

    let [hidden, unknown] =
        ["h", "i"].map(|case| served.post("/v1/grade", json!({"case": case, "output": "hazel"})));
    assert_eq!(hidden.assert(400, &[]).body.replace("`h`", "`i`"), unknown.body);
    served.post("/v1/grade", json!({"expected": "x", "output": "x"})).assert(400, &["give `case`"]);
    served.post("/v1/grade", json!({"case": "a", "ouptut": "x"})).assert(400, &["unknown field"]);

    let health = served.get("/health").json();
    assert!(project.read("suite.lock").contains(health["revision"].as_str().unwrap()));
    served.get("/metrics").assert(
        200,
        &[
            "gradebox_rewards_total{status=\"error\"} 2",
            "gradebox_requests_total{route=\"/v1/grade\",code=\"400\"} 4",
            "gradebox_request_seconds_count{route=\"/v1/grade\"} 5",
        ],
    );
}

#[test]
fn a_script_keeps_its_own_numbers_and_an_error_gets_its_lowest() {
    let project = Project::empty();
    project.write("lib.py", "def is_right(a, b): return int(a) == b");
    project.write("r.py", "import lib\ndef score(solution_str, ground_truth):\n    return 3 if lib.is_right(solution_str, ground_truth) else -2");
    for (flags, rewards) in [
        ("", [3.0, -2.0, -2.0]),
        ("--on-error -5", [3.0, -2.0, -5.0]),
        ("--binary", [1.0, 0.0, 0.0]),
    ] {
        let served = Served::start(&project, &format!("--grader r.py:score {flags}"));
        let reward =
            |response| served.post("/slime", json!({"response": response, "label": 4})).json();
        assert_eq!(["4", "5", "crash"].map(reward), rewards.map(Value::from), "{flags}");
    }
}

#[test]
fn an_outage_is_no_reward_and_a_slow_grade_asks_its_judge_once() {
    let judge = Server::start(|request| match request.said().as_str() {
        "outage" => Response::new(503, "down"),
        _ => Response::chat("yes"),
    });
    let settings = format!("grant.judge = 'm'\n{}", judge.model("openai", "retries = 0"));
    let project = moody_suite(&settings);
    let slow = "export function grade(s) { const said = s.judge(s.output); for (let n = 0; n < 5e6; n++); return said.text == 'yes' }";
    project.write("g.js", slow);
    project.run("serve . --listen 127.0.0.1:0").assert(2, &["have not approved"]);
    let served = Served::start(&project, ". --trust --record run");
    assert_eq!(served.post("/slime", json!({"response": "fine", "label": "a"})).json(), json!(1.0));
    assert_eq!(judge.requests().len(), 1);

    let down = served.post("/slime", json!({"response": "outage", "label": "a"}));
    assert!(down.assert(503, &["a judge gave no reply"]).head.contains("retry-after"));
    assert!(project.read("log.txt").contains("a request got no reward"));
    served.get("/metrics").assert(200, &["gradebox_rewards_total{status=\"outage\"} 1"]);
    served.stop();
    assert_eq!(project.run("verify run --json").assert(0, &[]).json()["results"], 1);
}

#[test]
fn what_cannot_be_served_is_refused_at_the_start() {
    let project = Project::empty();
    for (arguments, words) in [
        ("", "<SUITE>"),
        ("--grader std/mth", "std/math"),
        ("--grader ./none.py", "none.py"),
        (r#"--grader std/number --config {"tolerence":1}"#, "`tolerance`"),
        ("--grader std/python-tests", "exec"),
        ("--run-code --record run", "--grader"),
        ("--grader std/math --listen 8000", "HOST:PORT"),
    ] {
        let listen = if arguments.contains("--listen") { "" } else { "--listen 127.0.0.1:0" };
        project.run(&format!("serve {arguments} {listen}")).assert(2, &[words]);
    }
}
