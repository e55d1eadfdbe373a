//! Reads and writes the JSON of requests and replies.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use gradebox::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads a request. It may hold what Python writes and JSON lacks, since a model can cause that.
pub(crate) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let text = gradebox::strict_json(body);
    let mut reader = serde_json::Deserializer::from_str(&text);
    let unreadable = |place: &str, cause: &serde_json::Error| {
        Error::new(format!("the request cannot be read{place}: {:.300}", cause.to_string()))
    };
    let request = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let place = if error.path().iter().len() > 0 {
            format!(" at `{:.100}`", error.path().to_string())
        } else {
            String::new()
        };
        unreadable(&place, error.inner())
    })?;
    reader.end().map(|()| request).map_err(|cause| unreadable("", &cause))
}

pub(crate) fn response(value: &impl Serialize) -> Response {
    let text = serde_json::to_string(value).expect("every key is text");
    ([(header::CONTENT_TYPE, "application/json")], text).into_response()
}
