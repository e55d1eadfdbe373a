//! One check, as it is written and as it is used.

use std::collections::BTreeMap;

use gradebox_json_value::{Value, pointer};
use gradebox_sdk::{Json, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::content::{Condition, with_unix_lines};
use crate::pattern::Pattern;
use crate::target::Target;

/// Weights stay far from the end of a double, so that their sum is finite.
const MAX_WEIGHT: f64 = 1e9;

/// A check holds if all that it says does. With only a `path`, the file must exist.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spec {
    /// A file, or a glob: `*` and `?` stay within a folder, and `**` crosses folders.
    path: String,
    /// If false, nothing may be at the path.
    exists: Option<bool>,
    /// The whole text, give or take white space at its end.
    equals: Option<String>,
    /// Text that must occur.
    contains: Option<Texts>,
    /// Text that must not occur.
    not_contains: Option<Texts>,
    /// Regular expressions that must match somewhere.
    matches: Option<Texts>,
    /// The value that the file holds as JSON.
    #[serde(default, deserialize_with = "even_if_null")]
    #[schemars(with = "Option<serde_json::Value>")]
    json: Option<Json>,
    /// Values within the file's JSON, by JSON Pointer: `{"/server/port": 8080}`.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    json_at: BTreeMap<String, Json>,
    /// The check's share of the score. By default 1.
    weight: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Texts {
    One(String),
    Several(Vec<String>),
}

pub(crate) struct Check {
    pub(crate) target: Target,
    pub(crate) exists: bool,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) weight: f64,
}

impl Check {
    pub(crate) fn new(spec: Spec) -> Result<Self> {
        let path = spec.path.clone();
        Self::read(spec).map_err(|error| format!("the check of {path:?}: {error}").into())
    }

    fn read(spec: Spec) -> Result<Self> {
        let mut conditions = Vec::new();
        conditions.extend(spec.equals.map(with_unix_lines).map(Condition::Equals));
        conditions.extend(texts(spec.contains)?.map(Condition::Contains));
        conditions.extend(texts(spec.not_contains)?.map(Condition::Lacks));
        for source in texts(spec.matches)? {
            conditions.push(Condition::Matches(Box::new(Pattern::new(source)?)));
        }
        for (at, value) in spec.json.map(|all| (String::new(), all)).into_iter().chain(spec.json_at)
        {
            if !pointer::is_valid(&at) {
                return Err(format!("{at:?} is not a JSON Pointer, such as \"/a/0\"").into());
            }
            conditions.push(Condition::Json(at, Value::parse(value.raw())?));
        }

        let (exists, weight) = (spec.exists.unwrap_or(true), spec.weight.unwrap_or(1.0));
        if !exists && !conditions.is_empty() {
            return Err("a file that must not exist can have no content".into());
        }
        if !(0.0..=MAX_WEIGHT).contains(&weight) {
            return Err(format!("`weight` must be from 0 to {MAX_WEIGHT:e}").into());
        }
        Ok(Self { target: Target::new(spec.path)?, exists, conditions, weight })
    }
}

fn texts(texts: Option<Texts>) -> Result<impl Iterator<Item = String>> {
    let texts = match texts {
        None => Vec::new(),
        Some(Texts::One(text)) => vec![text],
        Some(Texts::Several(texts)) => texts,
    };
    if texts.iter().any(String::is_empty) {
        return Err("an empty text or pattern is in every file".into());
    }
    Ok(texts.into_iter().map(with_unix_lines))
}

fn even_if_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(deserializer).map(Some)
}
