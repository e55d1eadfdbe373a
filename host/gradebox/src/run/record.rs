//! `run.json`. These types are the stored format.

use gradebox_suite::Folder;
use serde::{Deserialize, Serialize};

use super::{Plan, RECORD_FILE};
use crate::{Digest, JudgeSpend, Result, Summary};

pub(crate) const FORMAT: u32 = 1;

/// Where a run came from, and what came of it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct RunRecord {
    /// What it was begun as.
    #[serde(flatten)]
    pub plan: Plan,
    /// When it was finished, in RFC 3339 and UTC.
    pub created: String,
    /// The version of gradebox that made it.
    pub gradebox: String,
    /// The WebAssembly engine and its full version, on which fuel counts depend.
    pub engine: String,
    /// The result digest: of the revision, and of every output and verdict.
    pub digest: Digest,
    /// Whether cases that had no output were left out.
    pub partial: bool,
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
