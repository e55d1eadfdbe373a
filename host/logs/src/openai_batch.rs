//! The output file of OpenAI's batch API. It has neither prompts nor answer keys.

use std::path::Path;

use gradebox_suite::Result;
use serde_json::Value;

use crate::chat::{self, items, plain, text};
use crate::log::{Case, Trial};
use crate::{Log, lenient};

pub(crate) fn read(path: &Path, log: &mut Log) -> Result<()> {
    lenient::lines(path, log, |row, log| {
        let id = Some(plain(&row["custom_id"]))
            .filter(|id| !id.is_empty())
            .ok_or("it has no `custom_id`")?;
        let trials = &mut log
            .case(Case { input: id.clone().into(), id: id.clone(), ..Case::default() })
            .trials;
        let (status, body) = (&row["response"]["status_code"], &row["response"]["body"]);
        let messages = match body["output"].as_array() {
            Some(parts) => vec![response(parts)],
            None => items(&body["choices"]).iter().map(choice).collect(),
        };
        if *status != 200 || messages.is_empty() || body["status"] == "failed" {
            let why = [&row["error"]["message"], &body["error"]["message"], &row["error"]["code"]]
                .into_iter()
                .find_map(Value::as_str);
            return Err(format!(
                "request `{id:.100}` failed: {:.200}",
                why.map_or_else(|| format!("status {status}"), Into::into)
            ));
        }
        for message in messages {
            let trial = Trial {
                output: plain(&message["content"]),
                transcript: vec![message],
                ..Trial::default()
            };
            trials.insert(trials.len() as u32, trial);
        }
        Ok(())
    })
}

fn choice(choice: &Value) -> Value {
    let message = &choice["message"];
    let content = [&message["content"], &message["refusal"], &choice["text"]]
        .into_iter()
        .find(|content| !content.is_null());
    chat::message(
        "assistant",
        content.map(text).unwrap_or_default(),
        String::new(),
        items(&message["tool_calls"]).into(),
    )
}

/// Of the Responses API.
fn response(parts: &[Value]) -> Value {
    let of_kind = |kind: &'static str| parts.iter().filter(move |part| part["type"] == kind);
    let calls = of_kind("function_call")
        .map(|call| chat::tool_call(&call["call_id"], &call["name"], &call["arguments"]));
    chat::message(
        "assistant",
        of_kind("message").map(|part| text(&part["content"])).collect(),
        String::new(),
        calls.collect(),
    )
}
