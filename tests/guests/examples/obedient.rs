//! Gives the verdict that its config names.

use gradebox_sdk::{Result, Sample, Verdict};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    status: String,
    score: Option<f64>,
}

fn grade(config: &Config, _: &Sample) -> Result<Verdict> {
    let verdict = match config.status.as_str() {
        "pass" => Verdict::pass("as told"),
        "fail" => Verdict::fail("as told"),
        "abstain" => Verdict::abstain("as told"),
        _ => return Err("as told".into()),
    };
    Ok(Verdict { score: config.score.or(verdict.score), ..verdict }.with_metric("told", 1.0))
}

gradebox_sdk::grader!(grade);
