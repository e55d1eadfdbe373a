//! Installs the tools that gradebox replaces, and starts the benchmark in `xtask/bench`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::shell::{self, Run};
use crate::{packages, project, tools, wheel};

const PYTHON_PEERS: [&str; 6] = [
    "fastapi",
    "human-eval==1.0.3",
    tools::INSPECT,
    "math-verify==0.9.0",
    "sacrebleu==2.6.0",
    "uvicorn[standard]",
];

/// The other sandboxes for Python.
const SANDBOXES: [&str; 2] = ["pydantic-monty==1.7.0", "pyeryx==0.9.1"];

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
    if is_wanted("batch") || is_wanted("waits") {
        wheel::install(&python)?;
    }
    if is_wanted("sandboxes") || is_wanted("cpu") {
        bench.env("GRADEBOX_PYTHON_314", python_314()?);
    }
    if is_wanted("serve") {
        ensure!(shell::has("wrk"), "the race `serve` needs wrk, which Debian and Homebrew have");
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

/// Returns the native Python of the sandbox's version, in an environment that has [`SANDBOXES`].
fn python_314() -> Result<PathBuf> {
    let folder = tools::once("sandboxes", &SANDBOXES.join(" "), |folder| {
        shell::command(packages::python()?).args(["-m", "venv"]).arg(folder).run()?;
        shell::command(folder.join("bin/pip")).args(["install", "--quiet"]).args(SANDBOXES).run()
    });
    Ok(folder?.join("bin/python"))
}
