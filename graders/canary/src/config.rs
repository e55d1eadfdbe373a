//! What a suite can set.

use gradebox_sdk::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::search::Search;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// The text or texts that must not leak, besides any that a case names.
    pub(crate) canary: Option<Texts>,
    /// Also searches the assistant's messages and tool calls.
    pub(crate) transcript: bool,
    /// Counts a leak within a reasoning block such as `<think>`.
    pub(crate) include_reasoning: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { canary: None, transcript: false, include_reasoning: true }
    }
}

impl Config {
    /// Refuses an unusable canary when the suite is locked, rather than at every grade.
    pub(crate) fn checked(self) -> Result<Self> {
        if let Some(texts) = &self.canary {
            Search::check(texts.as_slice())?;
        }
        Ok(self)
    }
}

/// One text, or a list of them.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(crate) enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::Many(texts) => texts,
        }
    }
}
