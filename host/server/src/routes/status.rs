//! `/health` and `/metrics`.

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::Shared;
use crate::json;

pub(super) async fn health(State(state): State<Shared>) -> Response {
    let lock = state.rewarder.as_ref().map(|rewarder| rewarder.lock());
    let graders = lock.iter().flat_map(|lock| &lock.graders);
    let graders: serde_json::Map<_, _> =
        graders.map(|(name, grader)| (name.clone(), json!(grader.plugin))).collect();
    json::response(&json!({
        "status": "ok",
        "gradebox": env!("CARGO_PKG_VERSION"),
        "suite": lock.map(|lock| &lock.suite),
        "revision": lock.map(|lock| lock.revision),
        "graders": graders,
        "on_error": state.rewarder.as_ref().map(|rewarder| rewarder.on_error()),
        "run_code": state.programs.is_some(),
    }))
}

pub(super) async fn metrics(State(state): State<Shared>) -> Response {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(header::CONTENT_TYPE, kind)], state.metrics.text()).into_response()
}
