//! Reads the parts of a message, as the GenAI conventions and the models' own APIs spell them.

use serde_json::Value;

use super::attributes::{first, get, parsed};
use crate::chat::plain;

/// A call of a tool. Its id is empty if the API gives none.
#[derive(Clone, Debug, Default)]
pub(super) struct ToolCall {
    pub(super) id: String,
    pub(super) name: String,
    /// The arguments, as JSON text.
    pub(super) arguments: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ToolResult {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) content: String,
    pub(super) is_error: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Part {
    Text(String),
    Reasoning(String),
    Call(ToolCall),
    Result(ToolResult),
    /// An image or other media, which is left out.
    Media,
    /// The description of a tool that the model may call, which some frameworks list among the messages.
    Definition,
}

const CALL_IDS: [&str; 6] =
    ["call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "id"];
const TOOL_NAMES: [&str; 4] = ["function.name", "toolName", "tool_name", "name"];

/// Returns `None` if `value` is no part that is known.
pub(super) fn part(value: &Value) -> Option<Part> {
    let fields = value.as_object()?;
    let text = |keys: &[&str]| first(fields, keys).map(plain).unwrap_or_default();
    let kind = first(fields, &["type", "part_kind"]).and_then(Value::as_str).unwrap_or_default();
    Some(match kind {
        "function" if first(fields, &["function.parameters", "function.description"]).is_some() => {
            Part::Definition
        }
        "text" | "input_text" | "output_text" | "refusal" => {
            Part::Text(text(&["text", "content", "refusal"]))
        }
        "reasoning" | "thinking" | "redacted_thinking" => {
            let summary = || get(fields, "summary").map(content_text);
            let said = first(fields, &["thinking", "text", "content"]).map(content_text);
            Part::Reasoning(said.or_else(summary).unwrap_or_default())
        }
        "tool_call" | "tool-call" | "tool_use" | "function_call" | "function"
        | "server_tool_use" => Part::Call(call(value)?),
        "tool_call_response"
        | "tool-result"
        | "tool_result"
        | "function_call_output"
        | "tool-return" => Part::Result(result(value)?),
        "image" | "image_url" | "input_image" | "input_audio" | "input_file" | "file" | "blob"
        | "uri" | "document" | "binary" => Part::Media,
        // Bedrock and Gemini tell a part by its one key, and Vercel a bare call by its keys.
        _ => match () {
            () if fields.contains_key("toolCallId") => Part::Call(call(value)?),
            () if get(fields, "thought").is_some_and(|it| it == true) => {
                Part::Reasoning(text(&["text"]))
            }
            () if fields.len() <= 2 && get(fields, "text").is_some() => Part::Text(text(&["text"])),
            () => {
                let called = first(fields, &["toolUse", "function_call", "functionCall"]);
                let answered =
                    first(fields, &["toolResult", "function_response", "functionResponse"]);
                let media = first(fields, &["image", "inline_data", "inlineData", "file_data"]);
                let called = called.and_then(call).map(Part::Call);
                called
                    .or(answered.and_then(result).map(Part::Result))
                    .or(media.map(|_| Part::Media))?
            }
        },
    })
}

pub(super) fn call(value: &Value) -> Option<ToolCall> {
    let fields = value.as_object()?;
    let arguments = first(fields, &["function.arguments", "arguments", "input", "args"]);
    Some(ToolCall {
        id: first(fields, &CALL_IDS).map(plain).unwrap_or_default(),
        name: first(fields, &TOOL_NAMES).map(plain)?,
        arguments: arguments.map_or_else(|| "{}".into(), plain),
    })
}

pub(super) fn result(value: &Value) -> Option<ToolResult> {
    let fields = value.as_object()?;
    let content = first(fields, &["response", "result", "output.value", "output", "content"]);
    Some(ToolResult {
        id: first(fields, &CALL_IDS).map(plain).unwrap_or_default(),
        name: first(fields, &TOOL_NAMES).map(plain).unwrap_or_default(),
        content: content.map(content_text).unwrap_or_default(),
        is_error: first(fields, &["is_error", "isError"]).is_some_and(|it| it == true)
            || get(fields, "status").is_some_and(|status| status == "error"),
    })
}

/// Returns the parts of a message's content, which is text, one part or a list of them.
pub(super) fn parts(content: &Value) -> Vec<Part> {
    let of_item =
        |item: &Value| item.as_str().map(|text| Part::Text(text.into())).or_else(|| part(item));
    match content {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().filter_map(of_item).collect(),
        Value::Object(_) => vec![part(content).unwrap_or_else(|| Part::Text(plain(content)))],
        // An attribute cannot hold a list of objects, so tools write one as JSON text.
        _ => {
            only_parts(&parsed(content.clone())).unwrap_or_else(|| vec![Part::Text(plain(content))])
        }
    }
}

/// Returns the parts in `value`, if it is a list of nothing else.
pub(super) fn only_parts(value: &Value) -> Option<Vec<Part>> {
    value.as_array().filter(|items| !items.is_empty())?.iter().map(part).collect()
}

/// Returns the text of a list of text parts, and any other content as it is written.
pub(super) fn content_text(content: &Value) -> String {
    let text = |item: &Value| item.get("text")?.as_str().map(String::from);
    let texts =
        content.as_array().and_then(|items| items.iter().map(text).collect::<Option<Vec<_>>>());
    texts.map_or_else(|| plain(content), |texts| texts.join("\n"))
}
