//! Showing a transcript. Each message and call has its own fence, so none can forge another.

use std::collections::BTreeMap;

use gradebox_sdk::{Json, Message};

use crate::material::{Material, TooLong};

/// Kinds of content whose data a judge could not read.
const MEDIA: [&str; 6] = ["image", "image_url", "audio", "input_audio", "file", "document"];

pub(crate) fn show(messages: &[Message], material: &mut Material) -> Result<(), TooLong> {
    if messages.is_empty() {
        return material.add("transcript, which has no messages", "");
    }
    for (at, message) in messages.iter().enumerate() {
        let mut text = format!("role: {}\n", Json::new(&message.role).raw());
        if let Some(id) = &message.tool_call_id {
            text += &format!("answers call: {}\n", Json::new(id).raw());
        }
        text += "\n";
        text += &message.content;
        material.add_item(&format!("transcript message {at}"), &text)?;

        for call in &message.tool_calls {
            let [name, id] = [&call.name, &call.id].map(Json::new);
            let text =
                format!("tool: {}\ncall: {}\narguments: {}", name.raw(), id.raw(), call.arguments);
            material.add_item(&format!("tool call in message {at}"), &text)?;
        }
        for part in other_parts(message) {
            let text = match field(&part, "type").filter(|kind| MEDIA.contains(&&*kind.text())) {
                Some(kind) => format!("{}, not shown", kind.text()),
                None => part.raw().to_owned(),
            };
            material.add_item(&format!("further part of message {at}"), &text)?;
        }
    }
    Ok(())
}

/// What is neither text nor in `tool_calls`, such as a call in another API's form.
fn other_parts(message: &Message) -> impl Iterator<Item = Json> {
    let parts = field(&message.json, "content").and_then(|list| list.parse::<Vec<Json>>().ok());
    let parts = parts.into_iter().flatten().filter(|part| field(part, "text").is_none());
    parts
        .chain(["function_call", "refusal"].into_iter().filter_map(|key| field(&message.json, key)))
}

fn field(object: &Json, key: &str) -> Option<Json> {
    object.parse::<BTreeMap<String, Json>>().ok()?.remove(key).filter(|value| value.raw() != "null")
}
