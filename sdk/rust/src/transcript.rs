use std::collections::BTreeMap;

use crate::Json;

/// One message of a transcript.
///
/// A model writes much of a transcript, so reading one never fails: a part that is absent or
/// oddly shaped is empty here, and is still in `json`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Such as `user`, `assistant` or `tool`.
    pub role: String,
    /// The text of the message. Text parts are joined, and other parts are left out.
    pub content: String,
    /// The tools that an assistant's message calls.
    pub tool_calls: Vec<ToolCall>,
    /// The call that a tool's message answers. Some targets use an id more than once.
    pub tool_call_id: Option<String>,
    /// The whole message.
    pub json: Json,
}

/// One call of a tool.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolCall {
    /// The id that the tool's answer refers to.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them: meant to be JSON, but not always valid.
    pub arguments: String,
}

impl From<Json> for Message {
    fn from(json: Json) -> Self {
        let message = Object::of(&json);
        let content = match message.list("content") {
            Some(parts) => parts.iter().filter_map(|part| part.text("text")).collect(),
            None => message.text("content").unwrap_or_default(),
        };
        let calls = message.list("tool_calls").unwrap_or_default();
        Self {
            role: message.text("role").unwrap_or_default(),
            content,
            tool_calls: calls.iter().map(ToolCall::of).collect(),
            tool_call_id: message.text("tool_call_id"),
            json,
        }
    }
}

impl ToolCall {
    fn of(call: &Object) -> Self {
        let function = call.0.get("function").map(Object::of);
        let function = function.as_ref().unwrap_or(call);
        Self {
            id: call.text("id").unwrap_or_default(),
            name: function.text("name").unwrap_or_default(),
            arguments: function.text("arguments").unwrap_or_default(),
        }
    }
}

struct Object(BTreeMap<String, Json>);

impl Object {
    fn of(json: &Json) -> Self {
        Self(json.parse().unwrap_or_default())
    }

    fn text(&self, key: &str) -> Option<String> {
        self.0.get(key).filter(|value| value.raw() != "null").map(|value| value.text().into_owned())
    }

    fn list(&self, key: &str) -> Option<Vec<Self>> {
        let items: Vec<Json> = self.0.get(key)?.parse().ok()?;
        Some(items.iter().map(Self::of).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_parts_and_tool_calls() {
        let message = Message::from(Json::new(json!({
            "role": "assistant",
            "content": [{"type": "text", "text": "a"}, {"type": "image"}, {"type": "text", "text": "b"}],
            "tool_calls": [
                {"id": "1", "function": {"name": "add", "arguments": "{\"x\": 1}"}},
                {"name": "sub", "arguments": {"x": 2}},
            ],
        })));
        assert_eq!(message.content, "ab");
        let calls: Vec<_> = message.tool_calls.iter().map(|c| (&*c.name, &*c.arguments)).collect();
        assert_eq!(calls, [("add", r#"{"x": 1}"#), ("sub", r#"{"x":2}"#)]);
    }

    #[test]
    fn odd_shapes_are_empty() {
        let message = Message::from(Json::new(json!({"content": null, "tool_calls": 7})));
        assert_eq!((&*message.role, &*message.content, message.tool_calls.len()), ("", "", 0));
    }
}
