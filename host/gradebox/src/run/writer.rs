//! Builds a run under a hidden name, so that nothing partial can pass for whole.

use std::collections::HashSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gradebox_suite::{Blobs, Folder, Hasher};
use tempfile::TempDir;

use super::{BLOBS_FOLDER, CASES_FILE, RECORD_FILE, RESULTS_FILE, Run, RunRecord};
use crate::panel::Panel;
use crate::{Digest, Error, Result};

const STAGING_PREFIX: &str = ".unfinished-";

/// Dropped before it is finished, it leaves nothing.
pub(crate) struct RunWriter {
    results: BufWriter<File>,
    hasher: Hasher,
    stored: HashSet<Digest>,
    staging: TempDir,
    destination: Destination,
    _parents: NewFolders,
}

enum Destination {
    /// A folder that does not exist yet.
    New(PathBuf),
    /// An empty one. It is filled and not replaced, since it may be a mount or someone's `.`.
    Existing(PathBuf),
    /// A new folder in this one, named after the time.
    Among(PathBuf),
}

impl RunWriter {
    /// Starts a run that will be at `out`, or else somewhere in `runs`.
    pub(crate) fn create(out: Option<&Path>, runs: PathBuf, panel: &Panel) -> Result<Self> {
        let destination = out.map_or(Ok(Destination::Among(runs)), Destination::chosen)?;
        let home = match &destination {
            Destination::New(path) => path.parent().unwrap_or(path),
            Destination::Existing(path) | Destination::Among(path) => path,
        };
        let home = Path::new(".").join(home);
        let failed = |cause| {
            Error::io("write a run in", &home, &cause).help("choose another place with `--out`")
        };
        let parents = NewFolders::create(&home).map_err(failed)?;
        let mut builder = tempfile::Builder::new();
        let staging = builder
            .prefix(STAGING_PREFIX)
            .permissions(Permissions::from_mode(0o777))
            .tempdir_in(&home);
        let staging = staging.map_err(failed)?;
        let results = File::create(staging.path().join(RESULTS_FILE)).map_err(failed)?;
        let mut writer = Self {
            results: BufWriter::with_capacity(256 << 10, results),
            hasher: Hasher::default(),
            stored: HashSet::new(),
            staging,
            destination,
            _parents: parents,
        };
        panel.lock.write(writer.staging.path())?;
        writer.write(CASES_FILE, |file| {
            panel.cases.iter().try_for_each(|case| writeln!(file, "{}", case.to_json()))
        })?;
        writer.store(&panel.blobs)?;
        Ok(writer)
    }

    /// Adds a line, with its line end, to the results.
    pub(crate) fn append(&mut self, line: &[u8]) -> Result<()> {
        self.hasher.append(line);
        self.results.write_all(line).map_err(|cause| self.failed(RESULTS_FILE, &cause))
    }

    pub(crate) fn store(&mut self, blobs: &Blobs) -> Result<()> {
        for (digest, content) in blobs {
            if self.stored.insert(*digest) {
                let folder = fs::create_dir_all(self.staging.path().join(BLOBS_FOLDER));
                folder.map_err(|cause| self.failed(BLOBS_FOLDER, &cause))?;
                self.write(&format!("{BLOBS_FOLDER}/{}", digest.hex()), |file| {
                    file.write_all(content)
                })?;
            }
        }
        Ok(())
    }

    /// Of all that was appended.
    pub(crate) fn results_digest(&self) -> Digest {
        self.hasher.clone().finish()
    }

    pub(crate) fn finish(mut self, record: RunRecord) -> Result<Run> {
        self.results.flush().map_err(|cause| self.failed(RESULTS_FILE, &cause))?;
        self.write(RECORD_FILE, |file| {
            serde_json::to_writer_pretty(&mut *file, &record)?;
            writeln!(file)
        })?;
        let path = self
            .destination
            .receive(self.staging.path())
            .map_err(|cause| self.failed("", &cause))?;
        Ok(Run { record, folder: Folder::open_ambient(&path)? })
    }

    fn write(
        &self,
        name: &str,
        content: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let write = || {
            let mut file =
                BufWriter::with_capacity(64 << 10, File::create(self.staging.path().join(name))?);
            content(&mut file)?;
            file.flush()
        };
        write().map_err(|cause| self.failed(name, &cause))
    }

    fn failed(&self, name: &str, cause: &io::Error) -> Error {
        let (Destination::New(path) | Destination::Existing(path) | Destination::Among(path)) =
            &self.destination;
        Error::io("write", &path.join(name), cause)
    }
}

impl Destination {
    fn chosen(out: &Path) -> Result<Self> {
        let is_leftover =
            |entry: fs::DirEntry| entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX);
        match fs::read_dir(out).map(|entries| entries.flatten().all(is_leftover)) {
            Ok(true) => Ok(Self::Existing(out.into())),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Self::New(out.into())),
            Ok(false) => Err(Error::new(format!("`{}` is not empty", out.display()))
                .help("a run is never overwritten: give `--out` a new folder")),
            Err(cause) => Err(Error::io("write a run in", out, &cause)),
        }
    }

    fn receive(&self, staging: &Path) -> io::Result<PathBuf> {
        match self {
            Self::New(path) => fs::rename(staging, path).map(|()| path.clone()),
            Self::Existing(path) => {
                // Of two runs that were given one folder, only one can make this.
                File::create_new(path.join(RESULTS_FILE))?;
                let mut names = fs::read_dir(staging)?
                    .map(|entry| Ok(entry?.file_name()))
                    .collect::<io::Result<Vec<_>>>()?;
                names.sort_by_key(|name| name == RECORD_FILE);
                names
                    .iter()
                    .try_for_each(|name| fs::rename(staging.join(name), path.join(name)))?;
                Ok(path.clone())
            }
            Self::Among(runs) => {
                let now = humantime::format_rfc3339_seconds(SystemTime::now())
                    .to_string()
                    .replace(':', "");
                let mut path = runs.join(&now);
                for number in 2.. {
                    match fs::rename(staging, &path) {
                        Err(_) if path.exists() => path = runs.join(format!("{now}-{number}")),
                        Err(cause) => return Err(cause),
                        Ok(()) => break,
                    }
                }
                Ok(path)
            }
        }
    }
}

/// Folders that were made for a run, innermost first. Those still empty at the end are removed.
struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    fn create(path: &Path) -> io::Result<Self> {
        let missing =
            Self(path.ancestors().take_while(|folder| !folder.exists()).map(Into::into).collect());
        fs::create_dir_all(path).map(|()| missing)
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().try_for_each(fs::remove_dir).ok();
    }
}
