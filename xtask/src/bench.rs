//! Installs the tools that gradebox replaces, and starts the benchmark in `xtask/bench`.

use anyhow::Result;

use crate::shell::{self, Run};
use crate::{project, tools, wheel};

const PYTHON_PEERS: [&str; 4] =
    ["human-eval==1.0.3", tools::INSPECT, "math-verify==0.9.0", "sacrebleu==2.6.0"];

/// Runs the races with these `names`, or else all.
pub fn run(names: &[String]) -> Result<()> {
    // With the tests' own features, so that nothing is built twice.
    shell::cargo()
        .args(["build", "--locked", "--release", "--workspace", "--bins", "--tests"])
        .run()?;
    let python = tools::pip("peers", &PYTHON_PEERS)?;
    let mut bench = shell::command(python.join("python"));
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    if is_wanted("promptfoo") {
        tools::add_promptfoo(&mut bench)?;
    }
    if is_wanted("batch") {
        wheel::install(&python)?;
    }
    if is_wanted("humaneval") {
        tools::add_bubblewrap(&mut bench)?;
    }
    tools::prepend_path(&mut bench, &python)?;
    tools::prepend_path(&mut bench, &project::target().join("release"))?;
    bench
        .env("GRADEBOX_TEST_DATA", project::data())
        .args(["-B", "xtask/bench/main.py"])
        .args(names)
        .run()
}
