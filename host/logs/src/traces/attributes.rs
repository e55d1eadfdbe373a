//! Reads attributes, whether a tool has kept their structure, flattened it into dotted keys, or written it as JSON text.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::chat::items;

pub(super) type Attributes = Map<String, Value>;

/// Converts OTLP's or Jaeger's list of keys and values. Any other tool has an object.
pub(super) fn from_json(attributes: Value) -> Attributes {
    let pair = |mut pair: Value| {
        let key = pair.get("key")?.as_str()?.to_owned();
        Some((key, any_value(pair.get_mut("value")?.take())))
    };
    match attributes {
        Value::Object(attributes) => attributes,
        Value::Array(pairs) => pairs.into_iter().filter_map(pair).collect(),
        Value::String(json) => serde_json::from_str(&json).unwrap_or_default(),
        _ => Attributes::new(),
    }
}

/// Unwraps OTLP's `AnyValue`, such as `{"intValue": "7"}`. Any other value stays as it is.
pub(super) fn any_value(value: Value) -> Value {
    let Value::Object(mut fields) = value else { return value };
    let kind = fields.keys().next().filter(|_| fields.len() == 1).cloned().unwrap_or_default();
    let mut inner = || fields.remove(&kind).unwrap_or_default();
    let values = |mut list: Value| list.get_mut("values").map(Value::take).unwrap_or_default();
    match &*kind.replace('_', "").to_ascii_lowercase() {
        "stringvalue" | "boolvalue" | "doublevalue" | "bytesvalue" => inner(),
        "intvalue" => parsed(inner()),
        "arrayvalue" => items(&values(inner())).iter().cloned().map(any_value).collect(),
        "kvlistvalue" => from_json(values(inner())).into(),
        _ => fields.into(),
    }
}

/// Returns what a string holds as JSON, or else `value` itself.
pub(super) fn parsed(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}

/// Returns the value at a dotted `path`, unless it is null or empty text.
pub(super) fn get<'a>(attributes: &'a Attributes, path: &str) -> Option<&'a Value> {
    let within = |(dot, _)| get(attributes.get(&path[..dot])?.as_object()?, &path[dot + 1..]);
    let found = attributes.get(path).or_else(|| path.match_indices('.').find_map(within));
    found.filter(|value| !value.is_null() && *value != "")
}

/// Returns the value at the first of `paths` that has one.
pub(super) fn first<'a>(attributes: &'a Attributes, paths: &[&str]) -> Option<&'a Value> {
    paths.iter().find_map(|path| get(attributes, path))
}

/// Returns the objects of the list at `path`, which may be flattened as `path.0.key`.
pub(super) fn list(attributes: &Attributes, path: &str) -> Vec<Attributes> {
    if let Some(Value::Array(whole)) = get(attributes, path) {
        return whole.iter().filter_map(Value::as_object).cloned().collect();
    }
    let mut objects = BTreeMap::<u32, Attributes>::new();
    for (key, value) in attributes {
        let rest = key.strip_prefix(path).and_then(|rest| rest.strip_prefix('.')?.split_once('.'));
        if let Some((index, key)) = rest
            && let Ok(index) = index.parse()
        {
            objects.entry(index).or_default().insert(key.into(), value.clone());
        }
    }
    objects.into_values().collect()
}
