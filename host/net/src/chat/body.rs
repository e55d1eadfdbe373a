//! Writes a request's body.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::dialect::Dialect;
use super::{Api, Request, anthropic, openai};

/// JSON that can hold a schema as it was written. A `Value` would sort its keys.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Json<'a> {
    Value(Value),
    Verbatim(&'a RawValue),
    Object(Fields<'a>),
}

pub(super) type Fields<'a> = BTreeMap<&'a str, Json<'a>>;

impl<'a> Json<'a> {
    pub(super) fn of(value: impl Into<Value>) -> Self {
        Self::Value(value.into())
    }

    pub(super) fn object<const N: usize>(fields: [(&'a str, Self); N]) -> Self {
        Self::Object(fields.into())
    }
}

pub(super) fn write(api: Api, request: &Request, dialect: Dialect) -> Result<String, String> {
    let schema = request.reply_schema.as_deref().map(serde_json::from_str::<&RawValue>).transpose();
    let schema = schema.map_err(|error| format!("the reply schema is not JSON: {error}"))?;
    let schema = schema.filter(|_| !dialect.without_schema);
    let mut fields = match api {
        Api::OpenAi => openai::fields(request, schema, dialect),
        Api::Anthropic => anthropic::fields(request, schema)?,
    };
    fields.insert("model", Json::of(request.model.as_str()));
    fields.extend(request.temperature.map(|temperature| ("temperature", Json::of(temperature))));
    overlay(&mut fields, &request.params);
    serde_json::to_string(&fields).map_err(|error| format!("cannot write the request: {error}"))
}

fn overlay<'a>(fields: &mut Fields<'a>, params: &'a Map<String, Value>) {
    for (key, value) in params {
        match (fields.get_mut(key.as_str()), value) {
            // Anthropic keeps `effort` beside the schema. Setting one must not lose the other.
            (Some(Json::Object(own)), Value::Object(given)) if key == "output_config" => {
                overlay(own, given);
            }
            (_, Value::Null) => drop(fields.remove(key.as_str())),
            _ => drop(fields.insert(key, Json::of(value.clone()))),
        }
    }
}
