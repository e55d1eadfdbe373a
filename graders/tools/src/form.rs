//! The forms that calls and their results take. A call in a form that is not read could not be forbidden.

use std::collections::BTreeMap;

use gradebox_sdk::{Json, Message, ToolCall};

/// What a tool gave for a call.
pub(crate) struct Answer {
    pub(crate) id: String,
    pub(crate) text: String,
    /// Whether the form itself marks it as an error.
    pub(crate) is_error: bool,
}

/// The calls that `message` makes, and those that it answers.
pub(crate) fn read(message: Message) -> (Vec<ToolCall>, Vec<Answer>) {
    let (mut calls, mut answers) = (Vec::new(), Vec::new());
    match &*message.role {
        "assistant" => calls = message.tool_calls,
        "tool" | "function" => {
            let id = message.tool_call_id.unwrap_or_default();
            answers.push(Answer { id, text: message.content, is_error: false });
        }
        _ => {}
    }
    // This spares OpenAI's chat messages a second parse.
    if !["tool_use", "function_call"].iter().any(|mark| message.json.raw().contains(mark)) {
        return (calls, answers);
    }

    let (whole, is_assistants) =
        (Object::of(&message.json), matches!(&*message.role, "assistant" | ""));
    if let Some(old) =
        whole.0.get("function_call").filter(|old| is_assistants && old.raw() != "null")
    {
        calls.push(Object::of(old).call("id", "arguments"));
    }
    for item in whole.parts("content").iter().chain([&whole]) {
        match &*item.text("type") {
            // Anthropic's blocks
            kind if is_assistants && kind.ends_with("tool_use") => {
                calls.push(item.call("id", "input"))
            }
            "tool_result" => answers.push(item.answer("tool_use_id", "content")),
            // The items of OpenAI's Responses API
            "function_call" if is_assistants => calls.push(item.call("call_id", "arguments")),
            "function_call_output" => answers.push(item.answer("call_id", "output")),
            _ => {}
        }
    }
    (calls, answers)
}

struct Object(BTreeMap<String, Json>);

impl Object {
    fn of(json: &Json) -> Self {
        Self(json.parse().unwrap_or_default())
    }

    fn text(&self, key: &str) -> String {
        self.0
            .get(key)
            .filter(|value| value.raw() != "null")
            .map(|value| value.text().into())
            .unwrap_or_default()
    }

    fn parts(&self, key: &str) -> Vec<Self> {
        let parts: Option<Vec<Json>> = self.0.get(key).and_then(|list| list.parse().ok());
        parts.iter().flatten().map(Self::of).collect()
    }

    fn call(&self, id: &str, arguments: &str) -> ToolCall {
        ToolCall { id: self.text(id), name: self.text("name"), arguments: self.text(arguments) }
    }

    fn answer(&self, id: &str, content: &str) -> Answer {
        let text = self
            .parts(content)
            .first()
            .map_or_else(|| self.text(content), |part| part.text("text"));
        Answer { id: self.text(id), text, is_error: self.text("is_error") == "true" }
    }
}
