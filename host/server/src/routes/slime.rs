//! slime's remote reward model: one sample in, and a bare number out.

use axum::extract::State;
use gradebox::Json;
use gradebox::reward::RewardSample;
use serde::Deserialize;

use super::{Answer, Received, Shared, transcript};
use crate::{json, query};

#[derive(Deserialize)]
pub(super) struct SlimeRequest {
    /// Text, or a list of chat messages.
    prompt: Option<Json>,
    /// It keeps the token that ended it.
    response: String,
    label: Option<Json>,
}

pub(super) async fn reward(
    State(state): State<Shared>,
    Received(request, _held): Received<SlimeRequest>,
) -> Answer {
    let SlimeRequest { prompt, response, label } = request;
    let output = query::without_end_tokens(&response);
    let transcript = transcript(prompt.as_ref(), output)?;
    let sample = RewardSample {
        label,
        input: prompt,
        output: output.into(),
        transcript,
        ..RewardSample::default()
    };
    Ok(json::response(&state.reward(sample).await?.reward))
}
