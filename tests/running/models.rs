use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use serde_json::json;

use super::{command, run, suite};
use crate::harness::server::{Response, Server};
use crate::harness::{Project, finish};

fn asking(server: &Server, api: &str, more: &str, inputs: &[&str]) -> Project {
    suite(
        &format!("[targets.t]\nmodel = \"m\"\nsystem = \"Be brief.\"\n{}", server.model(api, more)),
        inputs,
    )
}

#[test]
fn refusals_truncation_and_empty_replies_are_told_apart() {
    let server = Server::start(|request| match &*request.said() {
        "refuse" => Response::completion(json!({"content": null, "refusal": "No."}), "stop"),
        "ramble" => Response::completion(json!({"content": "Let me"}), "length"),
        "mute" => Response::chat(""),
        _ => Response::chat("7"),
    });
    let more = "api_key_env = \"KEY\"\ntemperature = 0.5\nparams.seed = 1\nprice = { input = 1000, output = 2000 }";
    let project = asking(&server, "openai", more, &["sum", "refuse", "ramble", "mute"]);
    finish(&mut command(&project, "")).assert(2, &["set `KEY`"]);
    let graded =
        project.graded(command(&project, "--out run").env("KEY", "sk-very-secret")).sorted();
    assert_eq!((graded.code, graded.outcomes()), (0, vec!["pass", "fail", "fail", "fail"]));
    let finishes: Vec<_> =
        graded.results.iter().map(|result| &result["target"]["finish"]).collect();
    assert_eq!(finishes, ["complete", "refused", "truncated", "empty"]);
    assert_eq!(graded.results[0]["transcript"][2]["content"], "7");
    assert_eq!(
        (&graded.summary["spend"]["cost"], &graded.summary["target"]["model"]["model"]),
        (&json!(0.08), &json!("mock"))
    );

    let request = server.requests().into_iter().find(|request| request.said() == "sum").unwrap();
    assert_eq!(
        (&*request.path, &*request.headers["authorization"]),
        ("/v1/chat/completions", "Bearer sk-very-secret")
    );
    let messages =
        json!([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "sum"}]);
    assert_eq!(
        request.json(),
        json!({"model": "mock", "messages": messages, "temperature": 0.5, "seed": 1})
    );
    assert!(!project.all_text(".").contains("very-secret"));
    project
        .run("show run")
        .assert(0, &["1 complete, 1 truncated, 1 refused, 1 empty", "40 in, 20 out"]);
}

#[test]
fn anthropics_protocol_is_spoken() {
    let server = Server::start(|_| {
        let content = json!([{"type": "thinking", "thinking": "8"}, {"type": "text", "text": "7"}]);
        let usage = json!({"input_tokens": 2, "output_tokens": 3});
        Response::new(200, json!({"type": "message", "content": content, "stop_reason": "end_turn", "usage": usage}).to_string())
    });
    let project = asking(&server, "anthropic", "api_key_env = \"KEY\"", &["sum"]);
    let graded = project.graded(command(&project, "").env("KEY", "a-long-key"));
    assert_eq!(
        (&graded.results[0]["output"], &graded.summary["spend"]["usage"]["output_tokens"]),
        (&json!("7"), &json!(3))
    );
    let request = &server.requests()[0];
    assert_eq!((&*request.path, &*request.headers["x-api-key"]), ("/v1/messages", "a-long-key"));
    assert!(
        request.json()["max_tokens"].is_u64()
            && request.json()["system"].to_string().contains("Be brief.")
    );
}

#[test]
fn a_request_is_sent_again_no_sooner_than_the_server_says() {
    let server = Server::start(|request| match request.number {
        0 => Response::new(429, "slow down").with("Retry-After", 2),
        1 => Response::new(200, "{\"choices\": [").with("Content-Length", 500),
        _ => Response::chat("7"),
    });
    let graded = run(&asking(&server, "openai", "", &["sum"]), "");
    assert_eq!(
        (graded.outcomes(), &graded.results[0]["target"]["requests"]),
        (vec!["pass"], &json!(3))
    );
    let requests = server.requests();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(2));
}

#[test]
fn as_many_requests_are_under_way_as_allowed_and_no_more() {
    let (three, under_way, most) =
        (Barrier::new(3), AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let server = Server::start(move |_| {
        seen.fetch_max(under_way.fetch_add(1, SeqCst) + 1, SeqCst);
        three.wait();
        std::thread::sleep(Duration::from_millis(50));
        under_way.fetch_sub(1, SeqCst);
        Response::chat("7")
    });
    let project =
        asking(&server, "openai", "concurrency = 3\ntimeout = \"20s\"\nretries = 0", &["?"; 12]);
    assert_eq!(
        (run(&project, "--jobs 1").summary["pass"].as_u64(), most.load(SeqCst)),
        (Some(12), 3)
    );
}

#[test]
fn an_outage_is_an_error_and_its_retry_is_a_further_attempt() {
    let is_down = Arc::new(AtomicBool::new(true));
    let down = Arc::clone(&is_down);
    let server = Server::start(move |request| match (&*request.said(), down.load(SeqCst)) {
        ("wrong", _) => Response::chat("8"),
        (_, false) => Response::chat("7"),
        ("page", _) => Response::new(200, "<html>"),
        ("key", _) => Response::new(401, format!("bad key {}", request.headers["authorization"])),
        ("moved", _) => Response::new(307, "").with("Location", "/elsewhere"),
        ("slow", _) => {
            std::thread::sleep(Duration::from_secs(30));
            Response::chat("7")
        }
        _ => Response::new(503, "overloaded"),
    });
    let inputs = ["wrong", "busy", "page", "key", "moved", "slow"];
    let project =
        asking(&server, "openai", "retries = 0\ntimeout = \"3s\"\napi_key_env = \"KEY\"", &inputs);
    let run =
        |flags| project.graded(command(&project, flags).env("KEY", "sk-very-secret")).sorted();
    let first = run("--out run");
    assert_eq!((first.code, &first.outcomes()[1..]), (3, &["target"; 5][..]));
    assert!(
        first.results[1]["score"].is_null() && !project.all_text("run").contains("very-secret")
    );
    project.run("verify run").assert(0, &[]);
    assert_eq!(project.run("grade . run --json").json()["digest"], first.digest());

    is_down.store(false, SeqCst);
    let second = run("--resume run");
    assert_eq!(second.outcomes(), [vec!["fail"], ["target", "pass"].repeat(5)].concat());
    let counts =
        ["trials", "pass", "error", "retried"].map(|key| second.summary[key].as_u64().unwrap());
    assert_eq!((second.code, counts, server.requests().len()), (0, [6, 5, 0, 5], 11));
    project.run("verify run").assert(0, &[]);
    assert_eq!(project.run("grade . run --json").json()["digest"], second.digest());
    project.run("show run --status error").assert(0, &["No result matches"]);
    project.run("show run --status error --all-attempts").assert(0, &["5 results", "overloaded"]);
}

#[test]
fn a_secret_in_the_manifest_is_refused_without_being_quoted() {
    for line in
        ["api_key_env = \"sk-very-secret\"", "base_url = \"https://me:very-secret@example.com\""]
    {
        let refused =
            suite(&format!("[models.m]\napi = \"openai\"\nmodel = \"x\"\n{line}"), &["?"])
                .run("lock");
        assert!(!refused.assert(2, &["suite.toml:8"]).stderr.contains("very-secret"));
    }
}

/// `cargo xtask test a_real_model` installs llama.cpp and a small model, which take about 1 GB.
#[test]
#[ignore = "needs a real model"]
fn a_real_model_answers_and_judges() {
    let (program, weights) = xtask::model::files().unwrap();
    let port = crate::harness::free_port();
    let mut server = std::process::Command::new(program);
    server.arg("--model").arg(weights).args(["--host", "127.0.0.1", "--port", &port.to_string()]);
    let _server = crate::harness::Daemon::start(
        server.args(["--ctx-size", "4096", "--parallel", "1", "--threads", "2"]),
        port,
    );
    let model = |name, api| {
        format!(
            "[models.{name}]\napi = \"{api}\"\nmodel = \"smol\"\nbase_url = \"http://127.0.0.1:{port}/v1\"\ntemperature = 0\nmax_tokens = 300\nretries = 8\n\
            [targets.{name}]\nmodel = \"{name}\"\nsystem = \"Answer briefly.\"\n"
        )
    };
    let graders = r#"[graders.g]
use = "std/match@1"
config.mode = "contains"
[graders.judged]
use = "./judged.js"
grant.judge = "a"
"#;
    let case = json!({"input": "What is the capital of France?", "expected": "Paris"});
    let project = Project::new(
        &[graders.into(), model("a", "openai"), model("b", "anthropic")].concat(),
        &[case],
        &[],
    );
    project.write(
        "judged.js",
        r#"const schema = {type: "object", properties: {polite: {type: "boolean"}}, required: ["polite"], additionalProperties: false};
export const grade = (sample) => "polite" in JSON.parse(sample.judge(`Is this polite? ${sample.output}`, {schema}).text);"#,
    );
    for target in ["a", "b"] {
        let graded = run(&project, &format!("--target {target}"));
        assert_eq!(graded.results[0]["status"], "pass", "{}", graded.results[0]);
        assert!(graded.summary["spend"]["usage"]["output_tokens"].as_u64() > Some(0));
        project.run("verify .").assert(0, &["behind 1 grade"]);
    }
}
