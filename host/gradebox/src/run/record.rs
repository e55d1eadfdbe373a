//! `run.json`. These types are the stored format.

use gradebox_suite::Folder;
use serde::{Deserialize, Serialize};

use super::RECORD_FILE;
use crate::{Digest, Error, Place, Result, Summary};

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
    /// Where its outputs came from.
    pub source: Origin,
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
}

impl RunRecord {
    /// The outer error is a record that this gradebox cannot judge, and the inner a damaged one.
    pub(crate) fn read(folder: &Folder) -> Result<Result<Self>> {
        #[derive(Deserialize)]
        struct AnyFormat {
            format: u32,
        }
        let (file, text) = (folder.join(RECORD_FILE), folder.read_text(RECORD_FILE)?);
        match serde_json::from_str(&text) {
            Ok(AnyFormat { format }) if format > FORMAT => Err(Error::new(format!(
                "this run has format {format}, and this gradebox reads format {FORMAT}"
            ))
            .at(Place::file(file))
            .help("upgrade gradebox")),
            _ => Ok(serde_json::from_str(&text).map_err(|cause| {
                Error::new(cause.to_string()).at(Place::line(file, cause.line()))
            })),
        }
    }
}
