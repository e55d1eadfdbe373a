//! Pieces of OpenAI-style messages, and of the JSON that they are made from.

use serde_json::{Value, json};

/// The items of a list. Anything else has none.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A string's content, nothing for null, and else JSON.
pub(crate) fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// The words of a message's content, without reasoning or media.
pub(crate) fn text(content: &Value) -> String {
    let Value::Array(parts) = content else { return plain(content) };
    let words = |part: &Value| match part["type"].as_str() {
        Some("text" | "output_text") => Some(plain(&part["text"])),
        Some("refusal") => Some(plain(&part["refusal"])),
        _ => None,
    };
    parts.iter().filter_map(words).collect::<Vec<_>>().join("\n")
}

pub(crate) fn tool_call(id: &Value, name: &Value, arguments: &Value) -> Value {
    json!({"id": id, "type": "function", "function": {"name": name, "arguments": plain(arguments)}})
}

pub(crate) fn message(role: &str, content: String, reasoning: String, calls: Vec<Value>) -> Value {
    let mut message = json!({"role": role, "content": content});
    if !reasoning.is_empty() {
        message["reasoning_content"] = reasoning.into();
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

pub(crate) fn tool_result(call_id: &Value, content: String) -> Value {
    json!({"role": "tool", "tool_call_id": call_id, "content": content})
}
