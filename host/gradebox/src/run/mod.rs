//! A run folder: all that is needed to read a run, and to verify it offline.

mod filter;
mod record;
mod writer;

use std::collections::btree_map::Entry;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use gradebox_suite::{Blobs, Folder, Hasher, Pins, RUNS_FOLDER, Rows, Suite};

pub use self::filter::Filter;
pub(crate) use self::record::FORMAT;
pub use self::record::{Origin, RunRecord};
pub(crate) use self::writer::RunWriter;
use crate::{Attempt, Cases, Digest, Error, Lock, Place, Result};

pub(crate) const RECORD_FILE: &str = "run.json";
pub(crate) const RESULTS_FILE: &str = "results.jsonl";
pub(crate) const CASES_FILE: &str = "cases.jsonl";
const BLOBS_FOLDER: &str = "blobs";

/// A finished run. Its folder may be a stranger's, and nothing in it is checked until it is verified.
#[derive(Debug)]
pub struct Run {
    /// Its provenance and summary.
    pub record: RunRecord,
    pub(crate) folder: Folder,
}

impl Run {
    /// Opens a run's folder. Given a suite's folder, opens the newest run in it.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Self::find(path)?;
        Ok(Self {
            record: RunRecord::read(&folder)?
                .map_err(|error| error.within("the run is damaged"))?,
            folder,
        })
    }

    /// Whether `path` can only be meant as a run, and not as a file of outputs.
    pub(crate) fn is_named_by(path: &Path) -> bool {
        path.is_dir()
            || path.file_name().is_some_and(|name| name == RECORD_FILE)
            || (path.ends_with(RESULTS_FILE) && path.with_file_name(RECORD_FILE).exists())
    }

    pub(crate) fn find(path: &Path) -> Result<Folder> {
        let is_inside = [RECORD_FILE, RESULTS_FILE].iter().any(|file| path.ends_with(file));
        let folder =
            Folder::open_ambient(if is_inside { path.parent().unwrap_or(path) } else { path });
        if let Some(folder) = folder.ok().filter(|folder| folder.has(RECORD_FILE)) {
            return Ok(folder);
        }
        let Ok(suite) = Suite::find(path) else {
            return Err(Error::new(format!("there is no run at `{}`", path.display()))
                .help(format!("give a folder that has a `{RECORD_FILE}`, or a suite's folder for its newest run")));
        };
        let runs = suite.join(RUNS_FOLDER).read_dir().into_iter().flatten().flatten();
        let runs = runs.filter_map(|entry| {
            let folder = Folder::open_ambient(&entry.path()).ok()?;
            Some((RunRecord::read(&folder).ok()?.ok()?.created, folder))
        });
        runs.max_by(|a, b| a.0.cmp(&b.0)).map(|(_, folder)| folder).ok_or_else(|| {
            Error::new(format!("the suite at `{}` has no runs", suite.path().display()))
                .help("`gradebox grade` makes one")
        })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The revision that was graded.
    pub fn lock(&self) -> Result<Lock> {
        Lock::read(&self.folder)
    }

    /// That revision's cases.
    pub fn cases(&self) -> Result<Cases> {
        let mut cases = Cases::default();
        for row in self.rows(CASES_FILE)? {
            let row = row?;
            cases.push(row.parse()?, &row)?;
        }
        Ok(cases)
    }

    /// Its results, streamed.
    pub fn results(&self) -> Result<impl Iterator<Item = Result<Attempt>> + use<>> {
        Ok(self.rows(RESULTS_FILE)?.map(|row| row?.parse()))
    }

    /// The content of a plugin, a granted file or a file of a workspace.
    pub fn blob(&self, digest: Digest) -> Result<Arc<[u8]>> {
        let path = format!("{BLOBS_FOLDER}/{}", digest.hex());
        let content = self.folder.read(&path)?;
        if Digest::of(&content) != digest {
            return Err(self.edited(&path));
        }
        Ok(content.into())
    }

    pub(crate) fn blobs(&self, pins: &Pins) -> Result<Blobs> {
        let mut blobs = Blobs::new();
        for (path, digest) in pins.iter().filter_map(|(path, pin)| Some((path, pin.digest()?))) {
            if let Entry::Vacant(entry) = blobs.entry(digest) {
                entry.insert(
                    self.blob(digest)
                        .map_err(|error| error.within(format_args!("file `{path}`")))?,
                );
            }
        }
        Ok(blobs)
    }

    pub(crate) fn rows(&self, file: &str) -> Result<Rows> {
        Rows::new(self.folder.open(file)?, &self.folder.join(file))
    }

    /// Refuses a results file that is not byte for byte the one that was written.
    pub fn check_results_file(&self) -> Result<()> {
        let mut reader = BufReader::with_capacity(256 << 10, self.folder.open(RESULTS_FILE)?);
        let mut hasher = Hasher::default();
        loop {
            let chunk = reader
                .fill_buf()
                .map_err(|cause| Error::io("read", &self.folder.join(RESULTS_FILE), &cause))?;
            if chunk.is_empty() {
                break;
            }
            hasher.append(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        if hasher.finish() == self.record.results_file {
            Ok(())
        } else {
            Err(self.edited(RESULTS_FILE))
        }
    }

    fn edited(&self, file: &str) -> Error {
        Error::new("a file of the run has changed since it was written")
            .at(Place::file(self.folder.join(file)))
    }
}
