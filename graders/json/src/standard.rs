//! What the JSON is held to.

use std::collections::BTreeMap;

use gradebox_json_value::{ExtraKeys, Value, difference};
use gradebox_sdk::{Json, Result, Sample, Verdict};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::schema::Schema;

/// With no schema, the JSON must equal `expected`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// A JSON Schema that the answer must satisfy. `expected` is then not read.
    #[schemars(with = "Option<serde_json::Value>")]
    schema: Option<Json>,
    /// Further schemas that `schema` refers to, by URI. Nothing is ever fetched.
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    documents: BTreeMap<String, Json>,
    /// Let objects have keys that `expected` does not.
    allow_extra_keys: bool,
    /// Require the reply to be JSON and nothing else: no prose and no fence.
    bare: bool,
}

pub(crate) struct Standard {
    schema: Option<Schema>,
    extra_keys: ExtraKeys,
    pub(crate) bare: bool,
}

/// The standard for one case.
pub(crate) enum Test<'a> {
    Satisfies(&'a Schema),
    Equals(Value, ExtraKeys),
}

impl Standard {
    pub(crate) fn new(config: Config) -> Result<Self> {
        if config.schema.is_some() && config.allow_extra_keys {
            return Err(
                "`allow_extra_keys` is about `expected`, and cannot go with `schema`".into()
            );
        }
        let schema = config.schema.map(|schema| compile(&schema, config.documents));
        Ok(Self {
            schema: schema.transpose().map_err(|error| format!("`schema`: {error}"))?,
            extra_keys: if config.allow_extra_keys {
                ExtraKeys::Ignored
            } else {
                ExtraKeys::Differ
            },
            bare: config.bare,
        })
    }

    pub(crate) fn test_for(&self, sample: &Sample) -> Result<Test<'_>> {
        if let Some(schema) = &self.schema {
            return Ok(Test::Satisfies(schema));
        }
        let key = sample.answer_key().map_err(|error| format!("with no `schema`, {error}"))?;
        let expected = read(key).map_err(|error| format!("`expected`: {error}"))?;
        Ok(Test::Equals(expected, self.extra_keys))
    }
}

impl Test<'_> {
    pub(crate) fn judge(&self, answer: &Value) -> Verdict {
        let (fault, praise) = match self {
            Self::Satisfies(schema) => (schema.fault(answer), "the JSON satisfies the schema"),
            Self::Equals(expected, extra) => {
                (difference(expected, answer, *extra), "the JSON matches the expected value")
            }
        };
        fault.map_or_else(|| Verdict::pass(praise), Verdict::fail)
    }
}

fn compile(schema: &Json, documents: BTreeMap<String, Json>) -> Result<Schema> {
    let documents = documents.into_iter().map(|(uri, document)| Ok((uri, read(&document)?)));
    Schema::new(&read(schema)?, &documents.collect::<Result<Vec<_>>>()?)
}

/// A text that holds an object or array stands for it: CSV has only text, and TOML has no `null`.
fn read(json: &Json) -> Result<Value> {
    let value = Value::parse(json.raw())?;
    Ok(match value.as_str().map(Value::parse) {
        Some(Ok(held @ (Value::Object(_) | Value::Array(_)))) => held,
        _ => value,
    })
}
