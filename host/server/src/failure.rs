//! Why a request gets no reward, and how its client is told.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use gradebox::{Error, ErrorKind};
use schemars::JsonSchema;
use serde::Serialize;

use crate::json;

/// Why a request was not answered as it asked.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// The request is at fault. The error holds nothing but what the client sent.
    Refused(StatusCode, Error),
    /// This part of the server is full, so the client should ask again.
    Busy(&'static str),
    /// A judge is down, or the machine or the suite is at fault. The error may quote the suite.
    Internal(Error),
}

/// Why there is no reward.
#[derive(JsonSchema, Serialize)]
pub(crate) struct ErrorReply<'a> {
    /// What is wrong.
    error: &'a str,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    help: Option<&'a str>,
}

impl Failure {
    pub(crate) fn bad_request(error: Error) -> Self {
        Self::Refused(StatusCode::BAD_REQUEST, error)
    }

    /// Returns the error to show on the server.
    pub(crate) fn as_warning(&self) -> Error {
        match self {
            Self::Refused(_, error) => error.clone().within("a request was refused"),
            Self::Busy(full) => Error::new(format!("a client was told to ask again: {full}")),
            Self::Internal(error) => error.clone().within("a request got no reward"),
        }
    }

    pub(crate) fn is_outage(&self) -> bool {
        matches!(self, Self::Internal(error) if error.kind == ErrorKind::Pause)
    }
}

impl IntoResponse for Failure {
    /// The response keeps the failure, for the layer that counts and reports it.
    fn into_response(self) -> Response {
        let (unavailable, see_log) =
            (StatusCode::SERVICE_UNAVAILABLE, Some("the server's log says why"));
        let (status, error, help) = match &self {
            Self::Refused(status, error) => (*status, &*error.message, error.help.as_deref()),
            Self::Busy(full) => (unavailable, *full, Some("ask again shortly")),
            _ if self.is_outage() => (unavailable, "a judge gave no reply", see_log),
            Self::Internal(_) => {
                (unavailable, "the server could not grade or record this", see_log)
            }
        };
        let mut response = (status, json::response(&ErrorReply { error, help })).into_response();
        if status == unavailable {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response.extensions_mut().insert(self);
        response
    }
}
