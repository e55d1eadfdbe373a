//! Receives requests' bodies, within bounds on their size and their time.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::{StatusCode, header};
use gradebox::Error;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::failure::Failure;

/// All the bodies that are held at once may be this many times the largest.
const BODIES_IN_ALL: usize = 16;

/// How long a client may take to send a body.
const TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) struct BodyReader {
    most: usize,
    /// Has a permit for each byte that may still be held.
    room: Arc<Semaphore>,
}

/// Counts a body's bytes as held until it is dropped.
pub(crate) type HeldBytes = Option<OwnedSemaphorePermit>;

impl BodyReader {
    pub(crate) fn new(most: usize) -> Self {
        let in_all = most.saturating_mul(BODIES_IN_ALL).min(Semaphore::MAX_PERMITS);
        Self { most, room: Arc::new(Semaphore::new(in_all)) }
    }

    pub(crate) async fn read(&self, request: Request) -> Result<(Vec<u8>, HeldBytes), Failure> {
        // A web page cannot send this type to another site without asking that site first.
        let kind = request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let kind = kind.and_then(|kind| kind.split(';').next()).unwrap_or_default();
        if !kind.trim().eq_ignore_ascii_case("application/json") {
            let error = Error::new("the request is not marked as JSON")
                .help("send the header `Content-Type: application/json`");
            return Err(Failure::Refused(StatusCode::UNSUPPORTED_MEDIA_TYPE, error));
        }
        let too_slow = || {
            Failure::Refused(
                StatusCode::REQUEST_TIMEOUT,
                Error::new("the body did not arrive in time"),
            )
        };
        tokio::time::timeout(TIMEOUT, self.collect(request.into_body()))
            .await
            .unwrap_or_else(|_| Err(too_slow()))
    }

    async fn collect(&self, mut body: Body) -> Result<(Vec<u8>, HeldBytes), Failure> {
        let (mut bytes, mut held) = (Vec::new(), HeldBytes::None);
        while let Some(frame) = body.frame().await {
            let cut_short = |_| Failure::bad_request(Error::new("the body was cut short"));
            let Ok(data) = frame.map_err(cut_short)?.into_data() else { continue };
            if (bytes.len() + data.len()) as u64 + body.size_hint().lower().min(u32::MAX.into())
                > self.most as u64
            {
                let error = Error::new(format!("the body is longer than {} bytes", self.most))
                    .help("send fewer samples at a time, or raise the server's limit");
                discard(body).await;
                return Err(Failure::Refused(StatusCode::PAYLOAD_TOO_LARGE, error));
            }
            let Ok(more) = Arc::clone(&self.room).try_acquire_many_owned(data.len() as u32) else {
                drop((bytes, held));
                discard(body).await;
                return Err(Failure::Busy("the server holds too many requests"));
            };
            match &mut held {
                Some(held) => held.merge(more),
                None => held = Some(more),
            }
            bytes.extend_from_slice(&data);
        }
        Ok((bytes, held))
    }
}

/// Reads a body that is not wanted, for a while. A client that is still sending would miss the reply.
pub(crate) async fn discard(mut body: Body) {
    let drain = async { while let Some(Ok(_)) = body.frame().await {} };
    tokio::time::timeout(Duration::from_secs(5), drain).await.ok();
}
