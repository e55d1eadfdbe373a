//! `/v1/grade`, gradebox's own protocol, and its OpenAPI document. Doc comments here become that document's text.

use std::collections::BTreeMap;

use axum::extract::State;
use axum::response::Response;
use gradebox::record::GradeErrorKind;
use gradebox::reward::{RewardSample, Rewarded};
use gradebox::{Error, Json, Status};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::{Answer, Received, Shared};
use crate::failure::{ErrorReply, Failure};
use crate::json;

/// One output to grade.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Sample {
    /// The model's final answer.
    output: String,
    /// The id of the case. It is needed if the server has a suite, and is not allowed otherwise.
    #[schemars(with = "Option<String>")]
    case: Option<Json>,
    /// The answer key, if the server has a lone grader.
    #[schemars(with = "Option<Value>")]
    expected: Option<Json>,
    /// What the model was asked, if the server has a lone grader.
    #[schemars(with = "Option<Value>")]
    input: Option<Json>,
    /// Extra data, if the server has a lone grader.
    #[schemars(with = "Option<Map<String, Value>>")]
    metadata: Option<Json>,
    /// The conversation, as OpenAI-style chat messages.
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    transcript: Option<Vec<Json>>,
}

/// Several outputs to grade.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Batch {
    samples: Vec<Sample>,
}

/// An output's reward. It has no reasons or metrics, which could reveal the answer key.
#[derive(JsonSchema, Serialize)]
struct Reward<'a> {
    /// The number to train on.
    reward: f64,
    /// `pass` or `fail` if every grader gave one of those, and otherwise `error` or `abstain`.
    #[schemars(with = "String")]
    status: Status,
    /// The weighted mean of the graders' scores, from 0 to 1. An error has none.
    score: Option<f64>,
    /// Each grader's result, by name.
    grades: BTreeMap<&'a str, GraderResult>,
}

/// One grader's result.
#[derive(JsonSchema, Serialize)]
struct GraderResult {
    /// `pass`, `fail`, `abstain` or `error`.
    #[schemars(with = "String")]
    status: Status,
    /// From 0 to 1. Only a pass or a fail has one.
    score: Option<f64>,
    /// The kind of the error, such as `fuel`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    error: Option<GradeErrorKind>,
}

/// The rewards of a batch, in its order.
#[derive(JsonSchema, Serialize)]
struct BatchRewards<'a> {
    results: Vec<Reward<'a>>,
}

pub(super) async fn grade(
    State(state): State<Shared>,
    Received(request, _held): Received<Box<RawValue>>,
) -> Answer {
    let (body, has_suite) = (request.get().as_bytes(), state.rewarder()?.has_suite());
    let keys: BTreeMap<String, &RawValue> = serde_json::from_slice(body).unwrap_or_default();
    if !keys.contains_key("samples") {
        let sample = json::parse(body).and_then(|sample| checked(sample, has_suite));
        let rewarded = state.reward(sample.map_err(Failure::bad_request)?).await?;
        return Ok(json::response(&reward(&rewarded)));
    }
    let Batch { samples } = json::parse(body).map_err(Failure::bad_request)?;
    let samples = samples.into_iter().enumerate().map(|(index, sample)| {
        checked(sample, has_suite).map_err(|error| error.within(format_args!("sample {index}")))
    });
    let rewards =
        state.rewards(samples.collect::<Result<_, _>>().map_err(Failure::bad_request)?).await?;
    Ok(json::response(&BatchRewards { results: rewards.iter().map(reward).collect() }))
}

fn checked(sample: Sample, has_suite: bool) -> gradebox::Result<RewardSample> {
    let Sample { output, case, expected, input, metadata, transcript } = sample;
    let has_own_case = expected.is_some() || input.is_some() || metadata.is_some();
    if has_suite && (has_own_case || case.is_none()) {
        return Err(Error::new(
            "the server has a suite, whose cases hold the inputs and the answer keys",
        )
        .help("give `case`, and no `expected`, `input` or `metadata`"));
    }
    if !has_suite && case.is_some() {
        return Err(
            Error::new("the server has no suite, so it knows no `case`").help("give `expected`")
        );
    }
    let transcript = transcript.unwrap_or_default();
    Ok(RewardSample {
        label: case.or(expected),
        input,
        metadata,
        output,
        transcript,
        failure: None,
    })
}

fn reward(rewarded: &Rewarded) -> Reward<'_> {
    let attempt = &rewarded.scored.attempt;
    let grades = attempt.grades.iter().map(|(name, grade)| {
        let error = grade.error.as_ref().map(|error| error.kind);
        (name.as_str(), GraderResult { status: grade.status, score: grade.score, error })
    });
    Reward {
        reward: rewarded.reward,
        status: rewarded.outcome,
        score: attempt.score,
        grades: grades.collect(),
    }
}

pub(super) async fn openapi() -> Response {
    let mut settings = SchemaSettings::draft2020_12();
    settings.definitions_path = "/components/schemas".into();
    let mut schemas = settings.into_generator();
    let content = |schemas: &[_]| json!({"application/json": {"schema": {"oneOf": schemas}}});
    let request = content(&[schemas.subschema_for::<Sample>(), schemas.subschema_for::<Batch>()]);
    let reply =
        content(&[schemas.subschema_for::<Reward>(), schemas.subschema_for::<BatchRewards>()]);
    let error = content(&[schemas.subschema_for::<ErrorReply>()]);
    json::response(&json!({
        "openapi": "3.1.0",
        "info": {"title": "gradebox", "version": env!("CARGO_PKG_VERSION")},
        "security": [{}, {"token": []}],
        "paths": {"/v1/grade": {"post": {
            "operationId": "grade",
            "summary": "Gives the reward of one output, or of each in a batch",
            "requestBody": {"required": true, "content": request},
            "responses": {
                "200": {"description": "The reward, or the batch's rewards", "content": reply},
                "4XX": {"description": "The request is at fault", "content": error},
                "503": {"description": "The server is busy, or a judge is down. Ask again", "content": error},
            },
        }}},
        "components": {
            "schemas": schemas.definitions(),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }))
}
