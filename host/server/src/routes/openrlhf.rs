//! OpenRLHF's remote reward model: lists of samples in, and lists of numbers out.

use axum::extract::State;
use gradebox::reward::{RewardSample, Rewarded};
use gradebox::{Error, Json, Status};
use serde::Deserialize;
use serde_json::json;

use super::{Answer, Received, Shared, transcript};
use crate::failure::Failure;
use crate::{json, query};

#[derive(Deserialize)]
pub(super) struct OpenRlhfRequest {
    /// Each is a prompt and its response together, as the tokenizer decodes them.
    query: Vec<String>,
    prompts: Vec<String>,
    labels: Option<Vec<Option<Json>>>,
}

pub(super) async fn rewards(
    State(state): State<Shared>,
    Received(request, _held): Received<OpenRlhfRequest>,
) -> Answer {
    let OpenRlhfRequest { query, prompts, labels } = request;
    let labels = labels.unwrap_or_else(|| vec![None; query.len()]);
    if prompts.len() != query.len() || labels.len() != query.len() {
        let error = Error::new("`query`, `prompts` and `labels` must be lists of one length");
        return Err(Failure::bad_request(error));
    }
    let samples = query.iter().zip(prompts).zip(labels).enumerate();
    let samples =
        samples.map(|(index, ((query, prompt), label))| sample(index, query, &prompt, label));
    let rewards = state.rewards(samples.collect::<Result<_, _>>()?).await?;
    let column = |number: &dyn Fn(&Rewarded) -> f64| rewards.iter().map(number).collect::<Vec<_>>();
    let share = |status| column(&|each| f64::from(each.outcome == status));
    Ok(json::response(&json!({
        "rewards": column(&|each| each.reward),
        // Dynamic filtering compares these with bounds from 0 to 1.
        "scores": column(&|each| each.reward.clamp(0.0, 1.0)),
        "extra_logs": {
            "grader_pass": share(Status::Pass),
            "grader_error": share(Status::Error),
            "grader_abstain": share(Status::Abstain),
        },
    })))
}

fn sample(
    index: usize,
    query: &str,
    prompt: &str,
    label: Option<Json>,
) -> Result<RewardSample, Failure> {
    // Grading the whole query would take an example in the prompt for the model's answer.
    let response = query::after_prompt(query, prompt).ok_or_else(|| {
        let error = Error::new(format!("`query[{index}]` does not start with its prompt")).help(
            "a query is the prompt and then the response; `/v1/grade` takes a response alone",
        );
        Failure::bad_request(error)
    })?;
    let (output, input) = (query::without_end_tokens(response), Json::new(&prompt).ok());
    let transcript = transcript(input.as_ref(), output)?;
    Ok(RewardSample { label, input, output: output.into(), transcript, ..RewardSample::default() })
}
