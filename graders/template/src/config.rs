//! What a suite can set.

use std::collections::BTreeMap;

use gradebox_sdk::Json;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Config {
    /// The question, with `{expression}` placeholders, or a list of wordings to choose among.
    pub(crate) input: Wordings,
    /// An expression, whose value becomes `expected`.
    pub(crate) answer: String,
    /// A known-good output, with placeholders. It may use `{answer}`.
    pub(crate) reference: Option<String>,
    /// What is drawn for each case, by name.
    #[serde(default)]
    pub(crate) parameters: BTreeMap<String, Parameter>,
    /// Expressions over the parameters and each other, by name.
    #[serde(default)]
    pub(crate) derived: BTreeMap<String, String>,
    /// Expressions that must all be true.
    #[serde(default)]
    pub(crate) constraints: Vec<String>,
    /// Difficulty levels, which the cases go through in turn.
    #[serde(default)]
    pub(crate) levels: Vec<Level>,
    /// Holds parameters at these values, in every level.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub(crate) fixed: Option<BTreeMap<String, Json>>,
    /// Tags for every case.
    #[serde(default)]
    pub(crate) tags: Vec<String>,
    /// Becomes `metadata.canary`, which `std/canary` reads. `{canary}` puts it in the input.
    pub(crate) canary: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(crate) enum Wordings {
    One(String),
    Many(Vec<String>),
}

/// Either a range, from `min` to `max` inclusive, or `choices`.
#[derive(Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { min = 1, max = 9 } or { choices = [] }"
)]
pub(crate) struct Parameter {
    #[schemars(with = "Option<f64>")]
    pub(crate) min: Option<Json>,
    #[schemars(with = "Option<f64>")]
    pub(crate) max: Option<Json>,
    /// The distance between values. By default, one in the last place.
    #[schemars(with = "Option<f64>")]
    pub(crate) step: Option<Json>,
    /// Decimal places. With none, the range is of integers.
    pub(crate) places: Option<u8>,
    /// Texts, numbers, booleans, or tables of those that all have the same keys.
    #[schemars(with = "Option<Vec<serde_json::Value>>")]
    pub(crate) choices: Option<Vec<Json>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with a `name`")]
pub(crate) struct Level {
    /// Becomes a tag.
    pub(crate) name: String,
    /// Replace the template's parameters of the same names.
    #[serde(default)]
    pub(crate) parameters: BTreeMap<String, Parameter>,
    /// Replace all of the template's constraints.
    pub(crate) constraints: Option<Vec<String>>,
}
