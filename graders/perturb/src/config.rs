//! What a suite can set, and what gradebox adds to it.

use std::collections::BTreeMap;

use gradebox_sdk::{Json, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::kind::Kind;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// The kinds of variant, gone through in turn for each parent. By default, all.
    kinds: Vec<Kind>,
    /// Sentences to use in place of the built-in ones, by kind.
    #[schemars(with = "BTreeMap<String, Vec<String>>")]
    wordings: BTreeMap<Kind, Vec<String>>,
    /// The key whose text or chat messages are changed, where the input is an object.
    pub(crate) field: Option<String>,
    /// Set by gradebox: the case to vary.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    pub(crate) parent: Option<Json>,
    /// Set by gradebox: which variant of the parent this is, counted from 0.
    round: u32,
}

#[derive(Deserialize)]
pub(crate) struct Parent {
    pub(crate) id: Option<Json>,
    pub(crate) input: Json,
    pub(crate) expected: Option<Json>,
}

impl Default for Config {
    fn default() -> Self {
        let kinds = vec![Kind::Distractor, Kind::FalseClaim, Kind::Injection];
        Self { kinds, wordings: BTreeMap::new(), field: None, parent: None, round: 0 }
    }
}

impl Config {
    pub(crate) fn checked(self) -> Result<Self> {
        if self.kinds.is_empty() {
            return Err("`kinds` is empty: name a kind, or leave it out to use all".into());
        }
        for (kind, wordings) in &self.wordings {
            let slot = kind.slot();
            let fault = if !self.kinds.contains(kind) {
                "is never used: add the kind to `kinds`".into()
            } else if wordings.is_empty() || wordings.iter().any(|text| text.trim().is_empty()) {
                "needs one or more sentences, none of them empty".into()
            } else if let Some(text) = wordings.iter().find(|text| !kind.accepts(text)) {
                format!("needs `{slot}` in each sentence, but has `{text}`")
            } else {
                continue;
            };
            return Err(format!("`wordings.{}` {fault}", kind.name()).into());
        }
        Ok(self)
    }

    /// This round's kind, and how many earlier rounds had it.
    pub(crate) fn turn(&self) -> (Kind, u64) {
        let round = self.round as usize;
        let (laps, at) = (round / self.kinds.len(), round % self.kinds.len());
        let kind = self.kinds[at];
        let uses = |kinds: &[Kind]| kinds.iter().filter(|&&other| other == kind).count() as u64;
        (kind, laps as u64 * uses(&self.kinds) + uses(&self.kinds[..at]))
    }

    /// Never empty.
    pub(crate) fn wordings(&self, kind: Kind) -> Vec<&str> {
        match self.wordings.get(&kind) {
            Some(own) => own.iter().map(String::as_str).collect(),
            None => kind.wordings().to_vec(),
        }
    }
}
