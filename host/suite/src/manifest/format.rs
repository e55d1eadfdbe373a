//! `suite.toml`, as it is written.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::{Hidden, Patterns, When};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    #[serde(default)]
    pub(super) suite: About,
    #[serde(default)]
    pub(super) cases: Vec<CaseSet>,
    #[serde(default)]
    pub(super) graders: BTreeMap<String, Grader>,
    pub(super) targets: Option<IgnoredAny>,
    pub(super) models: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct About {
    pub(super) name: Option<String>,
    pub(super) version: Option<String>,
    #[serde(rename = "description")]
    _description: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `{ path = \"cases.jsonl\" }`")]
pub(super) struct CaseSet {
    pub(super) path: Option<String>,
    pub(super) fields: Option<BTreeMap<String, Columns>>,
    pub(super) generator: Option<IgnoredAny>,
    pub(super) seed: Option<IgnoredAny>,
    pub(super) count: Option<IgnoredAny>,
    pub(super) config: Option<IgnoredAny>,
}

/// Where in a data set's record one key of a case is.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected the name of a column, or a list of them")]
pub(crate) enum Columns {
    One(String),
    /// They become one object.
    Several(Vec<String>),
}

impl Columns {
    pub(crate) fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as `[graders.NAME]`, with `use` in it")]
pub(super) struct Grader {
    #[serde(rename = "use")]
    pub(super) source: String,
    #[serde(default)]
    pub(super) config: toml::Table,
    pub(super) weight: Option<f64>,
    pub(super) required: Option<bool>,
    pub(super) when: Option<When>,
    #[serde(default)]
    pub(super) hide: BTreeSet<Hidden>,
    #[serde(default)]
    pub(super) grant: Grant,
    #[serde(default)]
    pub(super) limits: Limits,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a table")]
pub(super) struct Grant {
    pub(super) files: Patterns,
    pub(super) workspace: Patterns,
    pub(super) judge: Option<IgnoredAny>,
    pub(super) exec: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub(super) struct Limits {
    pub(super) fuel: Option<toml::Value>,
    pub(super) fuel_per_byte: Option<toml::Value>,
    pub(super) memory: Option<toml::Value>,
    pub(super) timeout: Option<toml::Value>,
    pub(super) exec_fuel: Option<toml::Value>,
    pub(super) exec_memory: Option<toml::Value>,
}
