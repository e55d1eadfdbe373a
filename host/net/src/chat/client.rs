//! Sends a question until there is a reply, or no hope of one.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::redirect::Policy;
use url::Url;

use super::dialect::Dialects;
use super::gate::Gate;
use super::secret::Secret;
use super::{Api, Endpoint, Outage, Reply, Request, anthropic, body, reply, retry};
use crate::http;

const LONGEST_REPLY: u64 = 16 << 20;

/// As good as none, and safe to add to the time.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// Asks one endpoint, from any number of threads.
pub struct Client {
    api: Api,
    address: Url,
    headers: HeaderMap,
    secret: Secret,
    timeout: Duration,
    retries: u32,
    http: reqwest::blocking::Client,
    gate: Gate,
    dialects: Dialects,
}

/// One request that brought no reply.
struct Failure {
    message: String,
    /// `None` if the server did not answer.
    status: Option<StatusCode>,
    /// `None` if asking again would not help.
    wait: Option<Duration>,
}

impl Client {
    /// Checks the address and the key. It sends nothing.
    pub fn new(endpoint: Endpoint) -> Result<Self, String> {
        let address = address(endpoint.api, endpoint.base_url)?;
        let key = endpoint.key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        Ok(Self {
            api: endpoint.api,
            headers: headers(endpoint.api, key)?,
            secret: Secret::new(key),
            timeout: endpoint.timeout.min(LONGEST_TIMEOUT),
            retries: endpoint.retries,
            // A redirect would take the key to an address that nobody approved.
            http: http::client(&address).redirect(Policy::none()).build().map_err(http::cause)?,
            gate: Gate::new(endpoint.concurrency),
            dialects: Dialects::new(&address),
            address,
        })
    }

    /// Waits for the model's reply. A refusal is a reply.
    pub fn ask(&self, request: &Request) -> Result<Reply, Outage> {
        let mut dialect = self.dialects.recall(request);
        let (mut requests, mut retried) = (0_u32, 0);
        loop {
            let body = body::write(self.api, request, dialect)
                .map_err(|message| Outage { message: self.secret.hide(&message), requests })?;
            requests = requests.saturating_add(1);
            let failure = match self.send(body.clone(), retry::backoff(retried, retry::jitter())) {
                Ok(reply) => {
                    self.dialects.remember(request, dialect);
                    return Ok(Reply { requests, ..reply });
                }
                Err(failure) => failure,
            };
            let changes_body =
                |other: &_| body::write(self.api, request, *other).is_ok_and(|new| new != body);
            let other = dialect.alternatives(failure.status, &failure.message).find(changes_body);
            match (other, failure.wait) {
                (Some(other), _) => dialect = other,
                (None, Some(wait)) if retried < self.retries => {
                    retried += 1;
                    thread::sleep(wait);
                }
                _ => return Err(Outage { message: failure.message, requests }),
            }
        }
    }

    /// One request. `backoff` is the wait after a failure for which the server names none.
    fn send(&self, body: String, backoff: Duration) -> Result<Reply, Failure> {
        let _place = self.gate.enter();
        let start = Instant::now();
        let post = self.http.post(self.address.clone()).headers(self.headers.clone()).body(body);
        // A request's timeout covers the whole body. A client's would start again at each read.
        let response = post.timeout(self.timeout).send().map_err(|error| Failure {
            message: self.secret.hide(&http::cause(error)),
            status: None,
            wait: Some(backoff),
        })?;

        let status = response.status();
        let may_pass = retry::may_pass(status, response.headers());
        let asked = retry::asked_wait(response.headers(), SystemTime::now());
        let wait = asked.unwrap_or(backoff);
        let is_bearable = wait <= retry::LONGEST_WAIT;
        // While the place is still held, so that no waiting thread slips through.
        if is_bearable && retry::concerns_all(status, asked) {
            self.gate.pause(wait);
        }

        let bytes = http::body(response, LONGEST_REPLY);
        let mut message = match reply::read(self.api, status, bytes, &self.secret) {
            Ok(reply) => return Ok(Reply { latency: start.elapsed(), ..reply }),
            Err(message) => message,
        };
        if !is_bearable {
            let (asked, limit) = (wait.as_secs(), retry::LONGEST_WAIT.as_secs());
            message += &format!("; it asks for a wait of {asked} s, over the limit of {limit} s");
        }
        let wait = (may_pass && is_bearable).then_some(wait);
        Err(Failure { message, status: Some(status), wait })
    }
}

/// Where questions are posted. A query, such as Azure's `api-version`, is kept.
pub(super) fn address(api: Api, mut base: Url) -> Result<Url, String> {
    if !["http", "https"].contains(&base.scheme()) {
        return Err("`base_url` must start with http:// or https://".into());
    }
    let root = base.path().trim_end_matches('/');
    let path = match api {
        Api::OpenAi => format!("{root}/chat/completions"),
        Api::Anthropic => format!("{}/v1/messages", root.strip_suffix("/v1").unwrap_or(root)),
    };
    base.set_path(&path);
    Ok(base)
}

fn headers(api: Api, key: Option<&str>) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if api == Api::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
    }
    if let Some(key) = key {
        headers.insert(AUTHORIZATION, sensitive(&format!("Bearer {key}"))?);
        // Servers modelled on earlier versions of Anthropic's API look only here.
        if api == Api::Anthropic {
            headers.insert("x-api-key", sensitive(key)?);
        }
    }
    Ok(headers)
}

fn sensitive(text: &str) -> Result<HeaderValue, String> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| "the API key has a line break or another control character in it")?;
    value.set_sensitive(true);
    Ok(value)
}
