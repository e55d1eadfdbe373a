//! `run.json`. These types are the stored format.

use std::collections::{BTreeMap, BTreeSet};

use gradebox_suite::{Folder, Gate};
use serde::{Deserialize, Serialize};

use super::RECORD_FILE;
use crate::{Digest, JudgeSpend, Result, Shard, Summary, TargetRecord, Tracking};

pub(crate) const FORMAT: u32 = 1;

/// Where a run came from, and what came of it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct RunRecord {
    pub(crate) format: u32,
    /// When it was finished, in RFC 3339 and UTC.
    pub created: String,
    /// The version of gradebox that made it.
    pub gradebox: String,
    /// The WebAssembly engine and its full version, on which fuel counts depend.
    pub engine: String,
    /// The suite's name.
    pub suite: String,
    /// The suite's revision.
    pub revision: Digest,
    /// The result digest: of the revision, and of every output and verdict.
    pub digest: Digest,
    /// Whether it was graded without regard to the suite's lock.
    pub draft: bool,
    /// Whether cases that had no output were left out.
    pub partial: bool,
    /// Which part of the cases it is of, if it is not of all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// What it is a measurement of.
    #[serde(flatten)]
    pub tracking: Tracking,
    /// The splits of its cases whose results are given only as totals.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden: BTreeSet<String>,
    /// The suite's `min_linking` at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_linking: Option<u64>,
    /// Where its outputs came from.
    pub source: Origin,
    /// What gave them, if gradebox ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<TargetRecord>,
    /// The suite's release rules at the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    /// For each grader that had a current calibration, its agreement with the labels.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub calibrations: BTreeMap<String, f64>,
    /// How many attempts were errors that were tried again. They are kept, and do not count.
    #[serde(default)]
    pub retried: u64,
    /// What its judges took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<JudgeSpend>,
    /// Of the bytes of `judge.jsonl`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge_file: Option<Digest>,
    /// Of the bytes of `results.jsonl`, which hold more than the result digest covers.
    pub results_file: Digest,
    /// Its figures.
    pub summary: Summary,
}

/// Where a run's outputs came from.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// A file of outputs.
    File {
        /// Its name, without its folder.
        name: String,
    },
    /// An earlier run.
    Run {
        /// The name of its folder.
        name: String,
        /// Its result digest.
        digest: Digest,
    },
    /// A target that gradebox ran.
    Target {
        /// The suite's name for it.
        name: String,
        /// How often each case was asked.
        trials: u32,
    },
    /// Runs that did not all have one source.
    Merge {
        /// The result digest of each.
        digests: Vec<Digest>,
    },
    /// A program that graded with the library, such as a trainer.
    Program,
}

impl RunRecord {
    pub(crate) fn read(folder: &Folder) -> Result<Result<Self>> {
        folder.read_versioned(RECORD_FILE, FORMAT)
    }
}
