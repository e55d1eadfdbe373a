//! The places in an assistant's message, besides its text, where a canary could be.

use std::collections::BTreeMap;

use gradebox_sdk::{Json, Message};

use crate::escapes;

/// The fields and kinds of part that hold a model's reasoning.
const REASONING: [&str; 4] = ["reasoning", "reasoning_content", "reasoning_details", "thinking"];

/// Each text, after the words that say where it is.
pub(crate) fn besides_content(message: &Message, reasoning: bool) -> Vec<(&'static str, String)> {
    let is_searched = |name: &str| reasoning || !REASONING.contains(&name);
    let mut texts = Vec::new();
    for (name, value) in fields(&message.json) {
        match &*name {
            "role" => {}
            "content" => {
                let mut parts: Vec<Json> = value.parse().unwrap_or_default();
                parts.retain(|part| {
                    let part = fields(part);
                    !part.contains_key("text")
                        && part.get("type").is_none_or(|t| is_searched(&t.text()))
                });
                texts.push(("a part of message", parts.iter().map(flatten).collect()));
            }
            "tool_calls" | "function_call" => {
                texts.push(("a tool call in message", flatten(&value)))
            }
            name if is_searched(name) => texts.push(("a field of message", flatten(&value))),
            _ => {}
        }
    }
    texts
}

fn fields(json: &Json) -> BTreeMap<String, Json> {
    json.parse().unwrap_or_default()
}

/// Undoes one layer of escapes. Arguments are JSON within JSON, and the search undoes the other.
fn flatten(json: &Json) -> String {
    escapes::undone(json.raw()).map(|(c, _)| c).collect()
}
