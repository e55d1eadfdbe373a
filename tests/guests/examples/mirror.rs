//! Gives as its reason all that it can see. It reads the transcript if the output is `transcript`.

use gradebox_sdk::{NoConfig, Result, Sample, Verdict};

fn grade(_: &NoConfig, sample: &Sample) -> Result<Verdict> {
    let transcript = (sample.output == "transcript").then(|| sample.transcript());
    let seen = serde_json::json!({
        "id": sample.id,
        "input": sample.input.raw(),
        "expected": sample.expected.as_ref().map(|expected| expected.raw()),
        "metadata": sample.metadata.raw(),
        "seed": sample.seed,
        "roles": transcript.map(|all| all.into_iter().map(|message| message.role).collect::<Vec<_>>()),
    });
    Ok(Verdict::pass(seen.to_string()).with_answer(&sample.output))
}

gradebox_sdk::grader!(grade);
