//! `gradebox serve`, as a real process on loopback.

mod access;
mod load;
mod protocols;
mod recording;
mod run_code;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::Project;

/// A grader whose output says how it should go wrong.
const MOODY: &str = r#"export function grade({ output, expected }) {
  if (output === "hang") for (;;);
  if (output === "crash") throw new Error(`the key is ${expected}`);
  return output === "unsure" ? null : { pass: output === expected, reason: expected, answer: expected };
}"#;

/// A running server, which is killed when this is dropped. Its log is the project's `log.txt`.
struct Served {
    process: Child,
    /// Such as `127.0.0.1:1234`.
    host: String,
}

struct Reply {
    status: u16,
    head: String,
    body: String,
}

/// Case `a` has the key `apple`, and the hidden case `h` has `hazel`.
fn moody_suite(settings: &str) -> Project {
    let cases = [
        json!({"id": "a", "input": "?", "expected": "apple"}),
        json!({"id": "h", "input": "!", "expected": "hazel", "split": "hidden"}),
    ];
    let project = Project::new(&format!("[graders.g]\nuse = './g.js'\n{settings}"), &cases, &[]);
    project.write("g.js", MOODY);
    project
}

impl Served {
    fn start(project: &Project, arguments: &str) -> Self {
        Self::from(
            project,
            project.gradebox(&format!("serve --json --listen 127.0.0.1:0 {arguments}")),
        )
    }

    fn from(project: &Project, mut command: Command) -> Self {
        let log = File::create(project.path("log.txt")).expect("a file can be made");
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().expect("it starts");
        let mut line = String::new();
        let printed = process.stdout.as_mut().expect("it is piped");
        BufReader::new(printed).read_line(&mut line).expect("it prints text");
        let ready: Value =
            serde_json::from_str(&line).unwrap_or_else(|_| panic!("{}", project.read("log.txt")));
        let port = ready["address"].as_str().and_then(|address| address.rsplit(':').next());
        Self { host: format!("127.0.0.1:{}", port.expect("it has an address")), process }
    }

    /// Sends a request, and returns the connection on which its reply will come.
    fn send(&self, start: &str, headers: &str, body: &str) -> io::Result<TcpStream> {
        send(&self.host, start, headers, body)
    }

    #[track_caller]
    fn ask(&self, start: &str, headers: &str, body: &str) -> Reply {
        self.send(start, headers, body).and_then(Reply::read).expect("the server answers")
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Reply {
        self.ask(&format!("POST {path}"), "", &body.to_string())
    }

    #[track_caller]
    fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), "", "")
    }

    fn signal(&self, name: &str) {
        let pid = self.process.id().to_string();
        let sent = Command::new("/bin/sh").args(["-c", "kill -s $0 $1", name, &pid]).status();
        assert!(sent.expect("there is a shell").success());
    }

    #[track_caller]
    fn stop(mut self) {
        self.signal("TERM");
        assert_eq!(self.process.wait().expect("it ends").code(), Some(0));
    }
}

/// `headers` replace the usual ones of the same names.
fn send(host: &str, start: &str, headers: &str, body: &str) -> io::Result<TcpStream> {
    let usual = [("Host", host), ("Content-Type", "application/json"), ("Connection", "close")];
    let usual = usual.iter().filter(|(name, _)| !headers.contains(name));
    let usual: String = usual.map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let headers: String = headers.lines().map(|line| format!("{line}\r\n")).collect();
    let mut stream = TcpStream::connect(host)?;
    let length = body.len();
    let request =
        format!("{start} HTTP/1.1\r\n{usual}{headers}Content-Length: {length}\r\n\r\n{body}");
    stream.write_all(request.as_bytes()).map(|()| stream)
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

impl Reply {
    fn read(mut stream: TcpStream) -> io::Result<Self> {
        let mut text = String::new();
        stream.read_to_string(&mut text)?;
        let (head, body) = text.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
        let status = head.split(' ').nth(1).and_then(|code| code.parse().ok());
        Ok(Self {
            status: status.ok_or(io::ErrorKind::InvalidData)?,
            head: head.to_lowercase(),
            body: body.into(),
        })
    }

    /// Checks the status, and that the body has each of `words`.
    #[track_caller]
    fn assert(&self, status: u16, words: &[&str]) -> &Self {
        assert_eq!(self.status, status, "{}", self.body);
        words
            .iter()
            .for_each(|word| assert!(self.body.contains(word), "no `{word}` in {}", self.body));
        self
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.assert(200, &[]).body).expect("the reply is JSON")
    }
}
