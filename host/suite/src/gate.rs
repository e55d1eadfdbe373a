//! The rules that a run must meet. These types are the stored format, and are no part of a revision.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::folder::read_text;
use crate::manifest::TomlText;
use crate::{Error, Place, Result};

/// A `[gate]` table. A rule that is left out does not apply.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "a table")]
pub struct Gate {
    /// The least pass rate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_pass_rate: Option<Share>,
    /// The least lower end of its interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_lower_bound: Option<Share>,
    /// The same two, for the cases with each tag.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, TagGate>,
    /// Tags of which every trial must pass.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub must_pass: BTreeSet<String>,
    /// The most trials in which anything is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_errors: Option<u64>,
    /// The most trials that abstain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_abstentions: Option<u64>,
    /// Each judged grader needs a current calibration with at least this agreement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_judge_agreement: Option<Share>,
    /// How far the pass rate may be below a baseline's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_drop: Option<Share>,
}

/// The bars for one tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, default, expecting = "a table such as `{ min_pass_rate = 0.9 }`")]
pub struct TagGate {
    /// The least pass rate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_pass_rate: Option<Share>,
    /// The least lower end of its interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_lower_bound: Option<Share>,
}

/// A number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(extend("minimum" = 0, "maximum" = 1))]
pub struct Share(pub f64);

impl TryFrom<f64> for Share {
    type Error = &'static str;

    fn try_from(share: f64) -> Result<Self, Self::Error> {
        Some(Self(share))
            .filter(|_| (0.0..=1.0).contains(&share))
            .ok_or("this must be a share from 0 to 1, such as 0.9 for 90%")
    }
}

impl Gate {
    /// Reads a file that the user named: the `[gate]` of any TOML file, or else the rules alone.
    pub fn read_ambient(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Document {
            gate: Option<Gate>,
        }
        let file = File::open(path).map_err(|cause| Error::io("read", path, &cause))?;
        let text = TomlText::new(path.into(), &read_text(file, path)?);
        let gate = text.parse::<Document>()?.gate.map_or_else(|| text.parse(), Ok)?;
        if gate == Self::default() {
            return Err(Error::new("this policy has no rules")
                .at(Place::file(path))
                .help("add `[gate]`, and under it a rule such as `min_pass_rate = 0.9`"));
        }
        Ok(gate)
    }
}
