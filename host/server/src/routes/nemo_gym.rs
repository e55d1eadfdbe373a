//! A resources server of NeMo Gym, which verifies rollouts and has no tools or sessions.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::response::Response;
use gradebox::reward::RewardSample;
use gradebox::{Error, Json};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::{Answer, Received, Shared, transcript};
use crate::failure::Failure;
use crate::json;

/// The keys under which data sets keep an answer key, the likeliest first.
const ANSWER_KEYS: [&str; 5] = ["expected_answer", "expected", "ground_truth", "answer", "label"];

const TASK_INDEX: &str = "_ng_task_index";

/// A data row, with `responses_create_params` and `response` in the form of OpenAI's Responses API.
type Row = BTreeMap<String, Json>;

pub(super) async fn verify(
    State(state): State<Shared>,
    Received(mut row, _held): Received<Row>,
) -> Answer {
    let rewarder = state.rewarder()?;
    let label_keys = match &state.label_key {
        Some(key) => &[key.as_str()][..],
        None if rewarder.has_suite() => &["case"],
        None => &ANSWER_KEYS,
    };
    let label =
        label_keys.iter().find_map(|key| row.get(*key).filter(|label| label.as_str() != "null"));
    if label.is_none() && (state.label_key.is_some() || rewarder.has_suite()) {
        return Err(Failure::bad_request(Error::new(format!(
            "the row has no `{}`",
            label_keys[0]
        ))));
    }
    let rewarded = state.reward(sample(&row, label.cloned())?).await?;

    let mut added = json!({"reward": rewarded.reward, "grader_status": rewarded.outcome});
    let (graders, grades) = (&rewarder.lock().graders, &rewarded.scored.attempt.grades);
    if graders.len() > 1 {
        let score = |name| grades.get(name).and_then(|grade| grade.score).unwrap_or(0.0);
        added["reward_components"] =
            graders.keys().map(|name| (name.clone(), score(name))).collect();
    }
    row.remove("reward_components");
    row.extend(Json::new(&added).map_err(Failure::Internal)?.fields());
    Ok(json::response(&row))
}

fn sample(row: &Row, label: Option<Json>) -> Result<RewardSample, Failure> {
    let field = |outer: &str, inner: &str| row.get(outer)?.fields().remove(inner);
    let items =
        field("response", "output").and_then(|items| serde_json::from_str(items.as_str()).ok());
    let items: Vec<Json> = items
        .ok_or_else(|| Failure::bad_request(Error::new("`response.output` must be a list")))?;
    let output = items.iter().rev().find_map(message_text).unwrap_or_default();
    let failure = items
        .iter()
        .any(calls_a_reward_route)
        .then(|| "the model called one of the reward server's own routes as a tool".into());
    let input = field("responses_create_params", "input");
    let mut transcript = transcript(input.as_ref(), "")?;
    transcript.splice(transcript.len() - 1.., items);
    // NeMo Gym's own keys differ between the rollouts of one case, and a row that is verified again has ours.
    let is_of_case = |key: &str| {
        let others = [
            "response",
            "responses_create_params",
            "agent_ref",
            "grader_status",
            "reward",
            "reward_components",
        ];
        !key.starts_with("_ng_") && !others.contains(&key)
    };
    let metadata =
        row.iter().filter(|(key, _)| is_of_case(key)).map(|(key, value)| (key, value.clone()));
    Ok(RewardSample {
        label,
        input,
        metadata: Some(Json::object(&metadata.collect())),
        output,
        transcript,
        failure,
    })
}

/// NeMo Gym's agent posts a tool call to the path that is the tool's name, and shows the model the reply.
/// A model could so try answers until one is rewarded.
fn calls_a_reward_route(item: &Json) -> bool {
    let mut fields = item.fields();
    let is_call = fields.remove("type").is_some_and(|kind| kind.text() == "function_call");
    let Some(name) = fields.remove("name").filter(|_| is_call) else { return false };
    // A client drops tabs and line breaks from an address, and may decode the rest.
    let name = name.text().replace(|c: char| c.is_whitespace() || c.is_control(), "");
    let name = percent_decode_str(&name).decode_utf8_lossy();
    let has = |part| name.split(['/', '\\', '?', '#']).any(|segment| segment == part);
    ["verify", "slime", "openrlhf"].into_iter().any(has) || (has("v1") && has("grade"))
}

/// Returns the text of an item if it is a message of the model's, and not its reasoning or a tool call.
fn message_text(item: &Json) -> Option<String> {
    let item: Value = serde_json::from_str(item.as_str()).ok()?;
    if item["role"] != "assistant" || !(item["type"].is_null() || item["type"] == "message") {
        return None;
    }
    let parts = item["content"].as_array().into_iter().flatten();
    let texts = parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str()));
    Some(item["content"].as_str().into_iter().chain(texts).collect())
}

pub(super) async fn seed_session(_: Received<IgnoredAny>) -> Response {
    json::response(&json!({}))
}

pub(super) async fn reverify_mode() -> Response {
    json::response(&"stateless")
}

#[derive(Deserialize)]
pub(super) struct AggregateRequest {
    verify_responses: Vec<Verified>,
}

#[derive(Deserialize)]
struct Verified {
    #[serde(rename = "_ng_task_index", default)]
    task: i64,
    reward: Option<f64>,
}

pub(super) async fn aggregate_metrics(
    Received(request, _held): Received<AggregateRequest>,
) -> Response {
    let mut by_task = BTreeMap::<_, Vec<_>>::new();
    for Verified { task, reward } in request.verify_responses {
        by_task.entry(task).or_default().extend(reward);
    }
    let overall = describe(by_task.values().flatten().copied().collect());
    let groups = by_task.into_iter().map(|(task, rewards)| {
        let mut group = describe(rewards);
        group.insert(TASK_INDEX.into(), task.into());
        group
    });
    let means: Map<_, _> =
        overall.clone().into_iter().filter(|(key, _)| key.starts_with("mean/")).collect();
    json::response(&json!({
        "group_level_metrics": groups.collect::<Vec<_>>(),
        "agent_metrics": overall,
        "key_metrics": means,
    }))
}

/// Returns the figures that NeMo Gym's own servers give for some rewards, under the same names.
fn describe(mut rewards: Vec<f64>) -> Map<String, Value> {
    rewards.sort_by(f64::total_cmp);
    let (Some(min), Some(max)) = (rewards.first(), rewards.last()) else { return Map::new() };
    let count = rewards.len();
    let mean = rewards.iter().sum::<f64>() / count as f64;
    let median = rewards[(count - 1) / 2].midpoint(rewards[count / 2]);
    let squares: f64 = rewards.iter().map(|reward| (reward - mean).powi(2)).sum();
    let deviation = (squares / (count - 1).max(1) as f64).sqrt();
    let figures =
        [("mean", mean), ("max", *max), ("min", *min), ("median", median), ("std", deviation)];
    figures.into_iter().map(|(name, value)| (format!("{name}/reward"), value.into())).collect()
}
