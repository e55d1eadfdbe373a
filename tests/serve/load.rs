//! The server under more work than it can do, and with a replica lost.

use std::io::ErrorKind;
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use serde_json::json;
use xtask::project::root;

use super::{Reply, Served, moody_suite, send};
use crate::harness::{Daemon, Project, eventually, free_port};

const ENDLESS: &str = "limits = { fuel = 1e15, timeout = '1h' }";
const HANG: &str = r#"{"response": "hang", "label": "a"}"#;

fn is_unanswered(stream: &TcpStream) -> bool {
    stream.set_nonblocking(true).expect("it is a socket");
    stream.peek(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}

#[test]
fn endless_outputs_do_not_keep_quick_ones_waiting() {
    let served = Served::start(&moody_suite(ENDLESS), ". --jobs 1");
    let endless: Vec<_> = (0..12).map(|_| served.send("POST /slime", "", HANG).unwrap()).collect();
    for _ in 0..20 {
        assert_eq!(
            served.post("/slime", json!({"response": "apple", "label": "a"})).json(),
            json!(1.0)
        );
    }
    assert!(endless.iter().all(is_unanswered));
}

#[test]
fn a_client_that_gives_up_is_counted_and_reported() {
    let project = moody_suite(ENDLESS);
    let served = Served::start(&project, ". --jobs 1");
    eventually(|| {
        let waiting = served.send("POST /slime", "", HANG).unwrap();
        served.get("/health").assert(200, &[]);
        drop(waiting);
        project.read("log.txt").contains("a client of `/slime` gave up")
    });
    served.get("/metrics").assert(200, &[r#"route="/slime",code="408""#]);
}

#[test]
fn the_runs_of_one_endless_program_do_not_all_go_before_another_program() {
    let served = Served::start(&Project::empty(), "--run-code --jobs 1");
    let program = |code| json!({"code": code, "language": "python", "run_timeout": 2});
    let send = |_| served.send("POST /run_code", "", &program("while 1: pass").to_string());
    let endless: Vec<_> = (0..12).map(send).map(Result::unwrap).collect();
    eventually(|| !endless.iter().all(is_unanswered));
    served.post("/run_code", program("while 2: pass")).assert(200, &["TimeLimitExceeded"]);
    assert!(endless.iter().filter(|stream| is_unanswered(stream)).count() > 6);
}

#[test]
fn past_a_bound_each_client_is_told_what_makes_it_ask_again() {
    let project = moody_suite(ENDLESS);
    let served = Served::start(&project, ". --jobs 1 --max-queue 1 --max-body 1KiB");
    served.post("/slime", json!({"response": "a".repeat(300_000)})).assert(413, &["1024 bytes"]);
    let two = json!({"samples": ([json!({"case": "a", "output": ""}), json!({"case": "a", "output": ""})])});
    served.post("/v1/grade", two).assert(413, &["at most 1 samples"]);
    let endless: Vec<_> = (0..8).map(|_| served.send("POST /slime", "", HANG).unwrap()).collect();
    eventually(|| !endless.iter().all(is_unanswered));
    let refused = endless.into_iter().find(|stream| !is_unanswered(stream)).unwrap();
    refused.set_nonblocking(false).unwrap();
    Reply::read(refused).unwrap().assert(503, &["too many samples"]);

    let served = Served::start(&project, ". --max-connections 1");
    let held = TcpStream::connect(&served.host).unwrap();
    served.ask("POST /slime", "", HANG).assert(503, &["too many connections"]);
    served.ask("POST /run_code", "", "{}").assert(504, &[]);
    assert!(served.send("POST /verify", "", "{}").and_then(Reply::read).is_err());
    served.get("/health").assert(200, &[]);
    drop(held);
    eventually(|| served.post("/slime", json!({"response": "", "label": "a"})).status == 200);
}

#[test]
fn behind_nginx_no_reward_is_lost_or_changed_when_a_replica_is_killed() {
    let project = Project::empty();
    let [mut first, second] = [(); 2].map(|()| Served::start(&project, "--grader std/number"));
    let (port, example) = (free_port(), root().join("examples/server/nginx.conf"));
    let front = format!("127.0.0.1:{port}");
    let settings = std::fs::read_to_string(example).unwrap();
    let settings =
        settings.replace("127.0.0.1:8000", &front).replace("127.0.0.1:8001", &first.host);
    project.write("nginx.conf", settings.replace("127.0.0.1:8002", &second.host));
    let mut nginx = project.command(&xtask::tools::nginx().unwrap().to_string_lossy());
    // As root, nginx would look for a group `nobody`, which Debian lacks. One process changes no user.
    nginx.args([
        "-p",
        ".",
        "-e",
        "stderr",
        "-c",
        "nginx.conf",
        "-g",
        "daemon off; master_process off; user root;",
    ]);
    let _nginx = Daemon::start(&mut nginx, port);

    let answered = AtomicUsize::new(0);
    let client = || {
        for number in 0..150 {
            let request = json!({"response": format!("It is {number}."), "label": number / 2 * 2});
            let reply = send(&front, "POST /slime", "", &request.to_string()).and_then(Reply::read);
            assert_eq!(reply.unwrap().json(), json!(f64::from(number % 2 == 0)));
            answered.fetch_add(1, SeqCst);
        }
    };
    thread::scope(|scope| {
        (0..16).for_each(|_| drop(scope.spawn(client)));
        eventually(|| answered.load(SeqCst) > 200);
        first.get("/metrics").assert(200, &["route=\"/slime\",code=\"200\""]);
        first.process.kill().unwrap();
    });
    assert_eq!(answered.into_inner(), 2400);
}
