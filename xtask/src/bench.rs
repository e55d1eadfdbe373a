//! Times gradebox beside the tools that it replaces, on the same outputs and in the same run.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::shell::{self, Run};
use crate::{project, tools};

const INSPECT: &str = "inspect-ai==0.3.298";
const SUITE: &str =
    "[[cases]]\npath = \"cases.jsonl\"\n[graders.correct]\nuse = \"std/number@1\"\n";

/// Prints each tool's time, and their ratio.
pub fn run() -> Result<()> {
    let data = project::data().join("gsm8k");
    let (cases, outputs) = (data.join("cases.jsonl"), data.join("outputs-175b-verification.jsonl"));
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    fs::copy(&cases, folder.join("cases.jsonl"))
        .with_context(|| format!("cannot read {}", cases.display()))?;
    fs::write(folder.join("suite.toml"), SUITE)?;
    // With the tests' own features, so that nothing is built twice.
    shell::cargo()
        .args(["build", "--locked", "--release", "--workspace", "--bins", "--tests"])
        .run()?;
    let python = tools::pip("inspect", &[INSPECT])?;
    let script = project::root().join("xtask/bench/inspect_log.py");
    let inspect_log = || {
        let mut command = shell::command(python.join("python"));
        command.current_dir(folder).arg(&script);
        command
    };
    inspect_log().arg("write").args([&cases, &outputs, Path::new("unscored.eval")]).run()?;

    let mut gradebox = shell::command(project::target().join("release/gradebox"));
    gradebox
        .env("GRADEBOX_HOME", folder.join("home"))
        .args(["grade", "--json"])
        .args([folder, &outputs]);
    let (ours, report) = median_seconds(21, &mut gradebox, || ())?;
    let mut inspect = shell::command(python.join("inspect"));
    inspect.current_dir(folder).args([
        "score",
        "unscored.eval",
        "--scorer",
        "match",
        "-S",
        "numeric=true",
    ]);
    inspect.args(["--action", "overwrite", "--output-file", "scored.eval", "--display", "none"]);
    let (theirs, _) =
        median_seconds(3, &mut inspect, || drop(fs::remove_file(folder.join("scored.eval"))))?;

    let report: Value = serde_json::from_str(&report)?;
    let results =
        Path::new(report["run"].as_str().context("gradebox named no run")?).join("results.jsonl");
    let agreed: u64 = inspect_log().args(["agree", "scored.eval"]).arg(results).read()?.parse()?;
    let trials = report["trials"].as_u64().context("gradebox counted no trials")?;
    println!(
        "{trials} GSM8K outputs; whole process, warm cache, records written; verdicts agree on {agreed}"
    );
    println!("gradebox grade  {ours:7.3} s");
    println!("inspect score   {theirs:7.3} s  ({INSPECT})");
    println!("ratio           {:7.0}x", theirs / ours);
    for script in ["python/last_number.py", "js/last_number.js"] {
        let name = script.rsplit('/').next().unwrap_or(script);
        fs::copy(project::root().join("examples/languages").join(script), folder.join(name))?;
        fs::write(folder.join("suite.toml"), SUITE.replace("std/number@1", name))?;
        fs::remove_file(folder.join("suite.lock"))?;
        let (seconds, _) = median_seconds(5, &mut gradebox, || ())?;
        println!("{name}  {seconds:7.3} s  {:.0}x", theirs / seconds);
    }
    ensure!(agreed * 100 >= trials * 99, "the two tools did not do the same work");
    Ok(())
}

/// The median time of `runs` runs after one that warms the caches, and what that one printed.
fn median_seconds(runs: usize, command: &mut Command, reset: impl Fn()) -> Result<(f64, String)> {
    let printed = command.read()?;
    let mut seconds = Vec::new();
    for _ in 0..runs {
        reset();
        let started = Instant::now();
        command.read()?;
        seconds.push(started.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    Ok((seconds[runs / 2], printed))
}
