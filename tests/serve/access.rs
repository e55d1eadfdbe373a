//! Who may call the server.

use super::Served;
use crate::harness::{Project, finish};

const TOKEN: &str = "0123456789abcdef-token";
const SAMPLE: &str = r#"{"response": "4", "label": "4"}"#;

#[test]
fn other_machines_need_a_token() {
    let project = Project::empty();
    project.run("serve --grader std/number --listen 0.0.0.0:0").assert(2, &["needs a token"]);
    let mut short = project.gradebox("serve --grader std/number --listen 127.0.0.1:0");
    finish(short.env("GRADEBOX_TOKEN", "short")).assert(2, &["16 or more"]);
}

#[test]
fn a_token_may_be_in_the_path_the_query_or_a_header_and_is_never_repeated() {
    let project = Project::empty();
    project.write("token", format!("{TOKEN}\n"));
    let served = Served::start(&project, "--grader std/number --token-file token -vv");
    for (path, header) in [
        (format!("/{TOKEN}/slime"), String::new()),
        (format!("/slime?a=b&token={TOKEN}"), String::new()),
        ("/slime".into(), format!("Authorization: Bearer {TOKEN}\nHost: rewards.example.com")),
        ("/slime".into(), "Authorization: Basic dTowMTIzNDU2Nzg5YWJjZGVmLXRva2Vu".into()),
    ] {
        served.ask(&format!("POST {path}"), &header, SAMPLE).assert(200, &["1.0"]);
    }
    let mut said = String::new();
    for (path, status) in [
        ("/slime".into(), 401),
        ("/slime?token=".into(), 401),
        (format!("/{}/slime", &TOKEN[..16]), 401),
        (format!("/slime/{TOKEN}"), 401),
        (format!("/{TOKEN}/{TOKEN}"), 404),
        (format!("/{TOKEN}/health"), 405),
    ] {
        said += &served.ask(&format!("POST {path}"), "", SAMPLE).assert(status, &[]).body;
    }
    served.get("/metrics").assert(401, &[]);
    assert_eq!(served.get("/health").body, r#"{"status":"ok"}"#);
    said += &served.get(&format!("/{TOKEN}/health")).assert(200, &["sha256:"]).body;
    said += &served.get(&format!("/{TOKEN}/metrics")).assert(200, &["code=\"401\""]).body;
    assert!(!(said + &project.read("log.txt")).contains(&TOKEN[..16]));
}

#[test]
fn a_web_page_cannot_call_it() {
    let served = Served::start(&Project::empty(), "--grader std/number");
    for (header, status) in [
        ("Origin: https://example.com", 403),
        ("Origin: null", 403),
        ("Sec-Fetch-Site: cross-site", 403),
        ("Host: rebound.example.com:8000", 403),
        ("Content-Type: text/plain", 415),
        ("Content-Type: application/JSON; charset=utf-8", 200),
        ("Host: localhost:8000", 200),
        ("Host: [::1]:8000", 200),
    ] {
        let reply = served.ask("POST /slime", header, SAMPLE);
        assert!(reply.status == status && !reply.head.contains("access-control"), "{header}");
    }
    served.ask("GET /health", "Host: rebound.example.com", "").assert(403, &[]);
}
