//! OpenAI's Chat Completions.

use serde_json::Value;
use serde_json::value::RawValue;

use super::body::{Fields, Json};
use super::dialect::Dialect;
use super::reply::{self, Said, Stop};
use super::{Request, Tokens};

pub(super) fn fields<'a>(
    request: &Request,
    schema: Option<&'a RawValue>,
    dialect: Dialect,
) -> Fields<'a> {
    let mut fields = Fields::from([("messages", Json::of(request.messages.clone()))]);
    // The limit has two names, and a body must not give both.
    let [old, new] = ["max_tokens", "max_completion_tokens"];
    let is_given = |name| request.params.get(name).is_some_and(|value| !value.is_null());
    let is_removed = request.params.get(old).is_some_and(Value::is_null);
    if let Some(limit) = request.max_tokens
        && !(is_given(old) || is_given(new) || is_removed)
    {
        fields.insert(if dialect.max_completion_tokens { new } else { old }, Json::of(limit));
    }
    if let Some(schema) = schema {
        let named = Json::object([
            ("name", Json::of("reply")),
            ("strict", Json::of(true)),
            ("schema", Json::Verbatim(schema)),
        ]);
        let format = Json::object([("type", Json::of("json_schema")), ("json_schema", named)]);
        fields.insert("response_format", format);
    }
    fields
}

pub(super) fn read(body: &Value) -> Result<Said, String> {
    let choice = &body["choices"][0];
    let (message, reason) = (&choice["message"], choice["finish_reason"].as_str());
    let stop = match reason {
        Some("length") => Stop::Length,
        Some("content_filter") => Stop::Refusal,
        // Compatible servers' words for a generation that they broke off.
        Some(reason @ ("error" | "abort" | "insufficient_system_resource")) => {
            return Err(format!("its `finish_reason` is `{reason}`"));
        }
        _ => Stop::Natural,
    };
    if !message.is_object() && stop != Stop::Refusal {
        return Err("it has no `choices[0].message`".into());
    }
    let text = reply::text(&message["content"]).ok_or("its `content` is not text")?;
    let tool_calls = message["tool_calls"].as_array().cloned().unwrap_or_default();
    let (stop, text) = match message["refusal"].as_str() {
        Some(words) if !words.is_empty() => (Stop::Refusal, words.to_owned()),
        _ => (stop, text),
    };
    let has_nothing = message["content"].is_null() && text.is_empty() && tool_calls.is_empty();
    if has_nothing && reason.is_none() {
        return Err("it has neither `content` nor `finish_reason`".into());
    }
    Ok(Said { text, tool_calls, stop, tokens: tokens(&body["usage"]) })
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let count = |name: &str| usage[name].as_u64();
    Some(Tokens { input: count("prompt_tokens")?, output: count("completion_tokens")? })
}
