//! The page on sharing, with loopback in place of its hosts.

use xtask::project::digest;

use super::{Registry, run_in, script};
use crate::docs::blocks;
use crate::harness::server::{Response, Server};

#[test]
fn its_commands_and_its_manifest_work() {
    let (registry, length) = (Registry::start(false), script("1.0.0", "true"));
    let (pin, web) = (digest(&length), Server::start(move |_| Response::new(200, length.clone())));
    let local = |text: &str| {
        let text = text.replace("ghcr.io", &registry.host).replace("9f2c41d0...", &pin);
        let text = text
            .replace("https://example.com/length.wasm", &format!("http://{}/length.js", web.host));
        assert_eq!(text.matches("://").count(), text.matches("://127.0.0.1:").count(), "{text}");
        text
    };
    let project = registry.suite("1");
    project.write("tone.py", "VERSION = '1.2.0'\ndef grade(sample): return True");
    let run = |block: &str| {
        for line in local(block)
            .lines()
            .filter_map(|line| line.split(" #").next()?.strip_prefix("gradebox "))
        {
            run_in(&project, "home", line).assert(0, &[]);
        }
    };
    let [sharing, updating] = blocks("docs/sharing.md", "sh").try_into().unwrap();
    run(&sharing);
    assert_eq!(project.read("review/tone.py"), project.read("tone.py"));

    project.write(
        "suite.toml",
        project.read("suite.toml") + &local(&blocks("docs/sharing.md", "toml")[0]),
    );
    run("gradebox grade . outputs.jsonl --out RUN");
    run(&updating);
}
