//! Reads the path that the output names, and answers with its content. It swallows every error.

use gradebox_sdk::{Result, Sample, Verdict};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Config {
    #[serde(default)]
    workspace: bool,
}

fn grade(config: &Config, sample: &Sample) -> Result<Verdict> {
    let files = if config.workspace { sample.workspace() } else { sample.files() };
    let listing = files.paths().join(" ");
    Ok(match files.read_text(&sample.output) {
        Ok(content) => Verdict::pass(listing).with_answer(content),
        Err(error) => Verdict::fail(error.to_string()),
    })
}

gradebox_sdk::grader!(grade);
