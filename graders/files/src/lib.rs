//! `std/files`: checks the files that a trial left in its workspace, with partial credit.

mod check;
mod content;
mod inspection;
mod pattern;
mod target;

#[cfg(test)]
mod tests;

use gradebox_sdk::{Evidence, Json, Result, Sample, Verdict, config};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::check::{Check, Spec};

/// How many failed checks a verdict explains.
const EXPLAINED: usize = 3;

gradebox_sdk::grader!(grade, name = "std/files", setup = prepare, needs = [Workspace]);

/// A case adds checks of its own in `expected.files`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Config {
    /// Checks for every case.
    files: Vec<Spec>,
}

#[derive(Deserialize)]
struct Key {
    files: Option<Json>,
}

struct Shared(Vec<Check>);

fn prepare(config: Config) -> Result<Shared> {
    config.files.into_iter().map(Check::new).collect::<Result<_>>().map(Shared)
}

fn grade(Shared(shared): &Shared, sample: &Sample) -> Result<Verdict> {
    let own = own_checks(sample).map_err(|error| format!("`expected.files`: {error}"))?;
    let checks: Vec<_> = shared.iter().chain(&own).collect();
    let total: f64 = checks.iter().map(|check| check.weight).sum();
    if total == 0.0 {
        return Err("nothing to score: list checks in `expected.files` or in config `files`".into());
    }

    let findings = inspection::inspect(sample.workspace(), &checks);
    let weighed = checks.iter().zip(&findings);
    let lost: f64 = weighed.filter(|(_, f)| f.fault.is_some()).map(|(c, _)| c.weight).sum();
    let failed: Vec<_> = findings.iter().filter_map(|finding| finding.fault.as_ref()).collect();
    let passed = checks.len() - failed.len();
    let tally = format!("{passed} of {} checks hold", checks.len());

    let mut verdict = Verdict::pass_if(failed.is_empty(), tally.clone());
    for fault in failed.iter().take(EXPLAINED) {
        verdict.reason += &format!("; {}", fault.reason);
        verdict.evidence.extend(fault.file.clone().map(Evidence::WorkspaceFile));
    }
    Ok(verdict
        .with_score(1.0 - lost / total)
        .with_answer(tally)
        .with_metric("passed", passed as f64)
        .with_metric("failed", failed.len() as f64))
}

/// `expected` may be meant for another grader, so one with no `files` adds nothing.
fn own_checks(sample: &Sample) -> Result<Vec<Check>> {
    let Some(expected) = &sample.expected else { return Ok(Vec::new()) };
    // A text may hold the key as JSON, as a CSV cell does.
    let text = expected.text();
    let key = text.trim_start().starts_with('{').then(|| serde_json::from_str::<Key>(&text));
    let Some(Ok(Key { files: Some(files) })) = key else { return Ok(Vec::new()) };
    config::parse::<Vec<Spec>>(files.raw())?.into_iter().map(Check::new).collect()
}
