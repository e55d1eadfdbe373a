//! Reads a response as a reply, or says why it is none.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::{Value, json};

use super::secret::Secret;
use super::{Api, Finish, Reply, Tokens, anthropic, openai};

/// In characters.
const LONGEST_QUOTE: usize = 300;

/// The `code` of an error that comes from a content filter.
const FILTER_CODES: [&str; 6] = [
    "bio_policy",
    "content_filter",
    "content_policy_violation",
    "cyber_policy",
    "image_content_policy_violation",
    "misalignment_policy_violation",
];

/// The words of such an error, where its code is a general one.
const FILTER_PHRASES: [&str; 3] =
    ["content filtering policy", "content management policy", "violating our usage policy"];

/// What either API's reply comes to.
pub(super) struct Said {
    pub(super) text: String,
    pub(super) tool_calls: Vec<Value>,
    pub(super) stop: Stop,
    pub(super) tokens: Option<Tokens>,
}

/// Why the server says that the model stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    Natural,
    Length,
    Refusal,
}

/// The caller knows the number of requests and the latency, and sets them.
pub(super) fn read(
    api: Api,
    status: StatusCode,
    bytes: Result<Vec<u8>, String>,
    secret: &Secret,
) -> Result<Reply, String> {
    let answered = format!("the server answered {}", name(status));
    if status.is_redirection() {
        return Err(format!("{answered}; redirects are not followed, so correct `base_url`"));
    }
    let bytes = bytes.map_err(|why| format!("{answered}, but {}", secret.hide(&why)))?;
    let raw = mend_surrogates(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
    let body = serde_json::from_str::<Value>(&raw).unwrap_or_default();
    let complaint = || quote(&body, &raw, secret);

    let said = if status == StatusCode::BAD_REQUEST && is_filtered(&body) {
        Said { text: complaint(), tool_calls: Vec::new(), stop: Stop::Refusal, tokens: None }
    } else if !status.is_success() {
        return Err(format!("{answered}: {}", complaint()));
    } else if error(&body).is_some() {
        return Err(format!("{answered} with an error: {}", complaint()));
    } else {
        let said = match api {
            _ if !body.is_object() => Err("it is not a JSON object".into()),
            Api::OpenAi => openai::read(&body),
            Api::Anthropic => anthropic::read(&body),
        };
        said.map_err(|why| format!("the reply cannot be used, as {why}: {}", complaint()))?
    };
    Ok(finished(said, body["model"].as_str(), &secret.unless_placeholder()))
}

fn finished(said: Said, model: Option<&str>, secret: &Secret) -> Reply {
    let text = secret.hide(&said.text);
    let finish = match said.stop {
        Stop::Refusal => Finish::Refused,
        Stop::Length => Finish::Truncated,
        Stop::Natural if text.trim().is_empty() && said.tool_calls.is_empty() => Finish::Empty,
        Stop::Natural => Finish::Complete,
    };
    let mut message = json!({"role": "assistant", "content": text});
    if !said.tool_calls.is_empty() {
        message["tool_calls"] = secret.hide_within(said.tool_calls.into());
    }
    let model = model.map(|model| secret.hide(model));
    Reply {
        text,
        message,
        finish,
        tokens: said.tokens,
        model,
        requests: 1,
        latency: Duration::ZERO,
    }
}

/// The text of a message's content, without thinking or any other kind of part.
pub(super) fn text(content: &Value) -> Option<String> {
    match content {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.clone()),
        Value::Array(parts) => parts
            .iter()
            .map(|part| match part["type"].as_str()? {
                "text" => part["text"].as_str(),
                _ => Some(""),
            })
            .collect(),
        _ => None,
    }
}

fn name(status: StatusCode) -> String {
    let reason = status.canonical_reason().map(|reason| format!(" {reason}"));
    format!("{}{}", status.as_u16(), reason.unwrap_or_default())
}

fn error(body: &Value) -> Option<&Value> {
    let places = [&body["error"], &body["choices"][0]["error"]];
    places.into_iter().find(|error| match error {
        Value::Object(fields) => !fields.is_empty(),
        Value::String(words) => !words.is_empty(),
        _ => false,
    })
}

fn is_filtered(body: &Value) -> bool {
    let field = |name: &str| body["error"][name].as_str().unwrap_or_default();
    FILTER_CODES.contains(&field("code"))
        || FILTER_PHRASES.iter().any(|phrase| field("message").contains(phrase))
}

/// The server's own words, on one short line.
fn quote(body: &Value, raw: &str, secret: &Secret) -> String {
    let error = error(body).unwrap_or(body);
    let words = [&error["message"], &error["detail"], error].into_iter().find_map(Value::as_str);
    // The key goes before the cut, which could leave half of it.
    let words = match words {
        Some(words) => secret.hide(words),
        None if body.is_null() => secret.hide(raw),
        None => secret.hide(&body.to_string()),
    };
    let pieces = words.split(|c: char| c.is_whitespace() || c.is_control());
    let line = pieces.filter(|piece| !piece.is_empty()).take(LONGEST_QUOTE).collect::<Vec<_>>();
    let line = line.join(" ");
    match line.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None if line.is_empty() => "(no text)".into(),
        None => line,
    }
}

/// Turns each half of a surrogate pair that stands alone in JSON text into U+FFFD.
///
/// A token limit can fall inside an emoji, and `serde_json` would reject the whole reply.
fn mend_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (kept, length) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (&escape[..12], 12),
            (Some(0xD800..0xE000), _) => ("\u{fffd}", 6),
            _ if escape.starts_with(r"\\") => (r"\\", 2),
            _ => (r"\", 1),
        };
        mended.extend([before, kept]);
        rest = &escape[length..];
    }
    mended + rest
}
