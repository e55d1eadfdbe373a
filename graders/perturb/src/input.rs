//! Finding the text to change within an input. Everything else keeps its exact JSON.

use std::collections::BTreeMap;

use gradebox_sdk::{Json, Result};

type Object = BTreeMap<String, Json>;
type Edit<'a> = &'a dyn Fn(&str) -> String;

pub(crate) fn edited(input: &Json, field: Option<&str>, edit: Edit) -> Result<Json> {
    match (input.parse::<Object>(), field) {
        (Ok(mut object), _) => {
            let keys = object.keys().map(|key| format!("`{key}`")).collect::<Vec<_>>().join(", ");
            let value = field.and_then(|field| object.get_mut(field)).ok_or_else(|| {
                format!("the input is an object: set `field` to the key to change, one of {keys}")
            })?;
            *value = prompt(value, edit)
                .ok_or("`field` names neither a text nor chat messages with a user's text")?;
            Ok(Json::new(object))
        }
        (Err(_), Some(_)) => Err("the input is not an object: leave `field` out".into()),
        (Err(_), None) => prompt(input, edit).ok_or_else(|| {
            "the input must be a text, an object, or chat messages with a user's text".into()
        }),
    }
}

/// A text, or chat messages.
fn prompt(json: &Json, edit: Edit) -> Option<Json> {
    let is_users = |message: &Object| message.get("role").is_some_and(|role| role.text() == "user");
    text(json, edit).or_else(|| last(json, is_users, "content", |json| content(json, edit)))
}

/// A text, or a message's parts.
fn content(json: &Json, edit: Edit) -> Option<Json> {
    let is_text = |part: &Object| part.contains_key("text");
    text(json, edit).or_else(|| last(json, is_text, "text", |json| text(json, edit)))
}

fn text(json: &Json, edit: Edit) -> Option<Json> {
    Some(Json::new(edit(&json.parse::<String>().ok()?)))
}

/// Changes `key` in the last object of `list` that is `wanted`.
fn last(
    list: &Json,
    wanted: impl Fn(&Object) -> bool,
    key: &str,
    change: impl Fn(&Json) -> Option<Json>,
) -> Option<Json> {
    let mut objects: Vec<Object> = list.parse().ok()?;
    let value = objects.iter_mut().rfind(|object| wanted(object))?.get_mut(key)?;
    *value = change(value)?;
    Some(Json::new(objects))
}
