//! `suite.toml`, as it is written.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::{Api, Gate, Hidden, Patterns, Price, When};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Document {
    #[serde(default)]
    pub(super) suite: About,
    #[serde(default)]
    pub(super) cases: Vec<CaseSet>,
    #[serde(default)]
    pub(super) graders: BTreeMap<String, Grader>,
    #[serde(default)]
    pub(super) targets: BTreeMap<String, Target>,
    #[serde(default)]
    pub(super) models: BTreeMap<String, Model>,
    pub(super) gate: Option<Gate>,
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
    pub(super) name: Option<String>,
    pub(super) generator: Option<String>,
    pub(super) sha256: Option<String>,
    pub(super) seed: Option<u64>,
    pub(super) count: Option<u32>,
    pub(super) config: Option<toml::Table>,
    pub(super) parents: Option<String>,
    pub(super) grant: Option<GeneratorGrant>,
    pub(super) limits: Option<Limits>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default, expecting = "a table")]
pub(super) struct GeneratorGrant {
    pub(super) files: Patterns,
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
    pub(super) sha256: Option<String>,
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
    pub(super) judge: Option<String>,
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
    pub(super) judge_calls: Option<toml::Value>,
    pub(super) judge_tokens: Option<toml::Value>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as `[targets.NAME]`, with `command` or `model` in it"
)]
pub(super) struct Target {
    pub(super) command: Option<Vec<String>>,
    #[serde(default)]
    pub(super) env: BTreeSet<String>,
    pub(super) outage_exit: Option<u8>,
    pub(super) concurrency: Option<usize>,
    pub(super) model: Option<String>,
    pub(super) system: Option<String>,
    pub(super) prompt: Option<String>,
    pub(super) timeout: Option<toml::Value>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as `[models.NAME]`, with `api` and `model` in it"
)]
pub(super) struct Model {
    pub(super) api: Api,
    pub(super) model: String,
    pub(super) base_url: Option<String>,
    pub(super) api_key_env: Option<String>,
    pub(super) temperature: Option<f64>,
    pub(super) max_tokens: Option<u32>,
    #[serde(default)]
    pub(super) params: toml::Table,
    pub(super) concurrency: Option<usize>,
    pub(super) timeout: Option<toml::Value>,
    pub(super) retries: Option<u32>,
    pub(super) price: Option<Price>,
}
