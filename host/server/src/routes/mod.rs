//! Admits each request, passes it to its route, and counts and reports how it was answered.

mod grade;
mod nemo_gym;
mod openrlhf;
mod sandbox_fusion;
mod slime;
mod status;

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{FromRequest, Request};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use gradebox::{Error, Json};
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::body::{self, HeldBytes};
use crate::failure::Failure;
use crate::state::ServerState;
use crate::{access, json};

type Shared = Arc<ServerState>;

/// A route's reply.
type Answer = Result<Response, Failure>;

/// NeMo Gym puts this and a rollout's id before a path when it traces rollouts.
const ROLLOUT_PREFIX: &str = "/ng-rollout/";

/// The paths of NeMo Gym's client, which asks again only if its connection is closed.
const NEMO_GYM_PATHS: [&str; 4] =
    ["/verify", "/seed_session", "/aggregate_metrics", "/reverify_mode"];

fn all() -> [(&'static str, MethodRouter<Shared>); 11] {
    [
        ("/v1/grade", post(grade::grade)),
        ("/openapi.json", get(grade::openapi)),
        ("/openrlhf", post(openrlhf::rewards)),
        ("/slime", post(slime::reward)),
        ("/verify", post(nemo_gym::verify)),
        ("/seed_session", post(nemo_gym::seed_session)),
        ("/aggregate_metrics", post(nemo_gym::aggregate_metrics)),
        ("/reverify_mode", get(nemo_gym::reverify_mode)),
        ("/run_code", post(sandbox_fusion::run_code)),
        ("/health", get(status::health)),
        ("/metrics", get(status::metrics)),
    ]
}

/// A request's JSON, which counts as held for as long as the second field lives.
struct Received<T>(T, HeldBytes);

impl<T: DeserializeOwned> FromRequest<Shared> for Received<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &Shared) -> Result<Self, Failure> {
        let (bytes, held) = state.bodies.read(request).await?;
        Ok(Self(json::parse(&bytes).map_err(Failure::bad_request)?, held))
    }
}

#[derive(Clone)]
pub(crate) struct Routes {
    state: Shared,
    router: TowerToHyperService<Router>,
    paths: [&'static str; 11],
}

impl Routes {
    pub(crate) fn new(state: Shared) -> Self {
        let paths = all().map(|(path, _)| path);
        // The path is not repeated, since it may hold a token.
        let unknown =
            Error::new("there is no such route").help(format!("choose from {}", paths.join(", ")));
        let wrong_method = Error::new("this route does not take that method");
        let router = all()
            .into_iter()
            .fold(Router::new(), |router, (path, route)| router.route(path, route))
            .fallback(async || Failure::Refused(StatusCode::NOT_FOUND, unknown))
            .method_not_allowed_fallback(async || {
                Failure::Refused(StatusCode::METHOD_NOT_ALLOWED, wrong_method)
            })
            .with_state(Arc::clone(&state));
        Self { state, router: TowerToHyperService::new(router), paths }
    }

    /// Answers one request. An error closes the connection instead.
    pub(crate) async fn answer(
        self,
        request: hyper::Request<Incoming>,
        is_served: bool,
    ) -> Result<Response, &'static str> {
        let (started, (mut head, body)) = (Instant::now(), request.into_parts());
        let admitted = access::admit(&head, self.state.token.as_ref()).map(|path| self.route(path));
        let route = *admitted.as_ref().unwrap_or(&"/other");
        let mut response = match admitted {
            // A load balancer's probe has no token, and learns only that the server is up.
            Err(Failure::Refused(StatusCode::UNAUTHORIZED, _))
                if head.method == Method::GET && head.uri == "/health" =>
            {
                json::response(&json!({"status": "ok"}))
            }
            Ok(route) if is_served || head.method == Method::GET => {
                head.uri = hyper::Uri::from_static(route);
                let mut waiting =
                    WaitingClient { state: &self.state, route, started, is_answered: false };
                let Ok(response) = self.router.call(Request::from_parts(head, body)).await;
                waiting.is_answered = true;
                response
            }
            refused => {
                body::discard(Body::new(body)).await;
                refused
                    .err()
                    .unwrap_or(Failure::Busy("the server has too many connections"))
                    .into_response()
            }
        };
        let failure = response.extensions_mut().remove::<Failure>();
        // verl asks again only after this status.
        if route == "/run_code" && response.status() == StatusCode::SERVICE_UNAVAILABLE {
            *response.status_mut() = StatusCode::GATEWAY_TIMEOUT;
        }
        self.state.metrics.count_request(route, response.status(), started.elapsed());
        let Some(failure) = failure else { return Ok(response) };
        self.report(route, response.status(), &failure);
        if matches!(failure, Failure::Busy(_)) && NEMO_GYM_PATHS.contains(&route) {
            return Err("the server is busy");
        }
        Ok(response)
    }

    /// Returns the route that `path` names, or `/other`.
    fn route(&self, path: &str) -> &'static str {
        let rollout =
            path.strip_prefix(ROLLOUT_PREFIX).and_then(|rest| rest.get(rest.find('/')?..));
        let path = rollout.unwrap_or(path).trim_end_matches('/');
        self.paths.into_iter().find(|route| *route == path).unwrap_or("/other")
    }

    /// A client may go on with no reward and say nothing, so the server has to say it.
    fn report(&self, route: &str, status: StatusCode, failure: &Failure) {
        if failure.is_outage() {
            self.state.metrics.count_reward("outage");
        }
        let kind = format!("{route} {status} {}", matches!(failure, Failure::Busy(_)));
        self.state.warnings.warn(&kind, || failure.as_warning());
    }
}

/// Counts and reports a client that gives up, since its request is then dropped with no other trace.
struct WaitingClient<'a> {
    state: &'a ServerState,
    route: &'static str,
    started: Instant,
    is_answered: bool,
}

impl Drop for WaitingClient<'_> {
    fn drop(&mut self) {
        if self.is_answered {
            return;
        }
        let (route, time) = (self.route, self.started.elapsed());
        self.state.metrics.count_request(route, StatusCode::REQUEST_TIMEOUT, time);
        self.state.warnings.warn("gave up", || {
            Error::new(format!("a client of `{route}` gave up after {} s", time.as_secs()))
                .note("a trainer may take that for a wrong answer")
                .help("give the server more cores, or raise the client's timeout")
        });
    }
}

/// Returns the transcript of one turn. `prompt` is text, or a list of messages.
fn transcript(prompt: Option<&Json>, response: &str) -> Result<Vec<Json>, Failure> {
    let message = |role, content: &str| Json::new(&json!({"role": role, "content": content}));
    let asked = match prompt {
        None => Ok(Vec::new()),
        Some(prompt) => serde_json::from_str(prompt.as_str())
            .or_else(|_| message("user", &prompt.text()).map(|message| vec![message])),
    };
    let with_reply = |mut messages: Vec<Json>| {
        messages.push(message("assistant", response)?);
        Ok(messages)
    };
    asked.and_then(with_reply).map_err(Failure::bad_request)
}
