//! What a command printed: its output as text, or an object that has it.

use std::collections::BTreeMap;

use gradebox_suite::{Response, strict_json};
use serde::de::IgnoredAny;

use crate::{Json, Result, Spend, Tokens};

/// An object that breaks the protocol is the target's failure, as a crash is.
pub(crate) fn read(stdout: &str, spend: &mut Spend) -> Response {
    let mut fields = match object(stdout).transpose() {
        Ok(fields) => fields.unwrap_or_default(),
        Err(error) => {
            return Response {
                failure: Some(format!("in what it printed, {}", error.message)),
                ..Response::default()
            };
        }
    };
    let Some(output) = fields.remove("output") else {
        let line = stdout
            .strip_suffix('\n')
            .map_or(stdout, |line| line.strip_suffix('\r').unwrap_or(line));
        return Response { output: line.into(), ..Response::default() };
    };
    fields.retain(|_, value| value.as_str() != "null");
    spend.usage = fields.get("usage").and_then(|usage| tokens(&usage.fields()));
    spend.cost = fields.get("cost").and_then(amount);
    for (key, is_read) in [("usage", spend.usage.is_some()), ("cost", spend.cost.is_some())] {
        if let Some(value) = fields.get(key).filter(|_| !is_read) {
            spend.stderr +=
                &format!("\ngradebox cannot read this `{key}`: {:.100}\n", value.as_str());
        }
    }
    let messages = fields.get("transcript").map_or(Some(Vec::new()), messages);
    Response {
        output: if output.as_str() == "null" { String::new() } else { output.text() },
        failure: messages.is_none().then(|| "its `transcript` is not a list of objects".into()),
        transcript: messages.unwrap_or_default(),
        workspace: None,
    }
}

/// None unless it is an object with an `output`. Taking one that cannot be read as text would have
/// its transcript graded as the answer.
fn object(stdout: &str) -> Option<Result<BTreeMap<String, Json>>> {
    let json = stdout.trim_start().starts_with('{').then(|| strict_json(stdout.as_bytes()))?;
    let keys: BTreeMap<String, IgnoredAny> = serde_json::from_str(&json).ok()?;
    keys.contains_key("output").then(|| Json::parse(&json).map(|object| object.fields()))
}

fn messages(transcript: &Json) -> Option<Vec<Json>> {
    let messages: Vec<Json> = serde_json::from_str(transcript.as_str()).ok()?;
    messages.iter().all(|message| message.as_str().starts_with('{')).then_some(messages)
}

fn amount(json: &Json) -> Option<f64> {
    json.text().parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
}

/// Under the names of either API.
fn tokens(usage: &BTreeMap<String, Json>) -> Option<Tokens> {
    let count = |names: [&str; 2]| {
        names.iter().find_map(|name| amount(usage.get(*name)?)).map(|count| count as u64)
    };
    let (input, output) =
        (count(["input_tokens", "prompt_tokens"]), count(["output_tokens", "completion_tokens"]));
    input.or(output)?;
    Some(Tokens { input_tokens: input.unwrap_or(0), output_tokens: output.unwrap_or(0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_object_with_an_output_is_taken_apart() {
        for (printed, output) in [
            ("42\n", "42"),
            ("a\r\nb\n\n", "a\r\nb\n"),
            (r#"{"answer": 1.50}"#, r#"{"answer": 1.50}"#),
            (r#"{"output": "cut"#, r#"{"output": "cut"#),
            (r#" {"output": "a\n", "transcript": null}"#, "a\n"),
            (r#"{"output": {"b": 1}}"#, r#"{"b":1}"#),
            (r#"{"output": null}"#, ""),
            (r#"{"output": "a", "cost": NaN}"#, "a"),
        ] {
            let expected = Response { output: output.into(), ..Response::default() };
            assert_eq!(read(printed, &mut Spend::default()), expected);
        }
    }

    #[test]
    fn an_object_that_cannot_be_read_is_a_failure_and_not_text() {
        let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
        for message in ["1", r#"{"a": 1, "a": 2}"#, &format!(r#"{{"a": {deep}}}"#)] {
            let printed = format!(r#"{{"output": "", "transcript": [{message}]}}"#);
            let response = read(&printed, &mut Spend::default());
            assert!(response.failure.is_some() && response.output.is_empty(), "{response:?}");
        }
    }
}
