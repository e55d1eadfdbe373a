//! Other tools' logs.

mod made_up;
mod real;

use serde_json::Value;

use crate::harness::{Project, rows};

/// Imports the project's `log` into `s`, and gives what `--json` says.
#[track_caller]
fn import(project: &Project, log: &str) -> Value {
    project.run(&format!("import {log} --into s --json")).assert(0, &[]).json()
}

fn outputs(project: &Project) -> Vec<Value> {
    rows(&project.path("s/outputs.jsonl"))
}
