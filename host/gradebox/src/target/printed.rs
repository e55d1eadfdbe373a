//! What a command printed: its output as text, or an object that has it.

use std::collections::BTreeMap;

use gradebox_suite::Response;

use crate::{Json, Spend, Tokens};

/// An object that breaks the protocol is the target's failure, as a crash is.
pub(super) fn read(stdout: &str, spend: &mut Spend) -> Response {
    let object = stdout.trim_start().starts_with('{').then(|| Json::parse(stdout).ok()).flatten();
    let mut fields = object.map(|object| object.fields()).unwrap_or_default();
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
        ] {
            let expected = Response { output: output.into(), ..Response::default() };
            assert_eq!(read(printed, &mut Spend::default()), expected);
        }
        assert!(
            read(r#"{"output": "", "transcript": [1]}"#, &mut Spend::default()).failure.is_some()
        );
    }
}
