use super::{scripted, suite};
use crate::harness::server::{Response, Server};
use crate::harness::{Project, finish};

/// The flag that the refusal suggests.
#[track_caller]
fn refusal(project: &Project, flags: &str) -> String {
    let refused = project.run(&format!("run . {flags}"));
    refused.assert(2, &["have not approved"]);
    refused
        .stderr
        .split('`')
        .find(|word| word.starts_with("--trust="))
        .expect("it suggests one")
        .into()
}

#[test]
fn an_approval_is_for_one_folder_command_script_and_environment() {
    let make = || scripted("echo ran >\"$log\"", "", 1);
    let flag = refusal(&make(), "");
    for (file, old, new) in [
        ("agent.sh", "ran", "run"),
        ("suite.toml", "\"sh\",", "\"sh\", \"-e\","),
        ("suite.toml", "command", "env = [\"HOME\"]\ncommand"),
    ] {
        let project = make();
        let own = refusal(&project, &flag);
        assert_eq!(project.listing(), ["agent.sh", "cases.jsonl", "outputs.jsonl", "suite.toml"]);
        project.run(&format!("run . {own}")).assert(0, &[]);
        assert_eq!(project.read("log"), "ran\n");
        project.edit(file, old, new);
        assert_ne!(refusal(&project, &own), own);
    }
}

#[test]
fn nothing_is_sent_to_an_address_or_with_a_key_that_is_not_approved() {
    let server = Server::start(|_| Response::chat("7"));
    let project =
        suite(&format!("[targets.t]\nmodel = \"m\"\n{}", server.model("openai", "")), &["?"]);
    let flag = refusal(&project, "");
    assert_eq!(server.requests().len(), 0);
    project.run(&format!("run . {flag}")).assert(0, &["1 pass"]);
    for (old, new) in [("/v1", "/v2"), ("/v2\"", "/v1\"\napi_key_env = \"GRADEBOX_HOME\"")] {
        project.edit("suite.toml", old, new);
        refusal(&project, &flag);
    }
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_yes_at_the_prompt_is_remembered_and_a_no_is_not() {
    const ON_A_TERMINAL: &str =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let project = scripted("echo 7", "", 1);
    let answer = |word: &str| {
        project.write("typed", word);
        let mut python = project.command("python3");
        python.env("PATH", std::env::var_os("PATH").unwrap()).env("TERM", "xterm");
        python.args(["-c", ON_A_TERMINAL, crate::harness::BINARY, "run"]);
        finish(python.stdin(std::fs::File::open(project.path("typed")).unwrap()))
    };
    answer("n\n").assert(2, &["outside the sandbox", "agent.sh sha256:"]);
    refusal(&project, "");
    answer("y\n").assert(0, &["of 1 trials", "1 pass"]);
    project.run("run .").assert(0, &["1 pass"]);
}
