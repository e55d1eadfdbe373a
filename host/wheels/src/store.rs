use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fs, io};

use gradebox_suite::{Digest, Hasher};
use tempfile::NamedTempFile;

/// Files by digest. Each is checked when it is read, and any trouble only costs a download.
pub(crate) struct Store(Option<PathBuf>);

impl Store {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self(folder)
    }

    pub(crate) fn get(&self, digest: Digest) -> Option<Arc<[u8]>> {
        self.read(&digest.hex()).filter(|content| Digest::of(content) == digest).map(Into::into)
    }

    pub(crate) fn put(&self, digest: Digest, content: &[u8]) {
        self.write(&digest.hex(), content).ok();
    }

    pub(crate) fn remember(&self, requirements: &[String], wheels: &BTreeMap<String, Digest>) {
        let lines: String =
            wheels.iter().map(|(file, digest)| format!("{digest} {file}\n")).collect();
        self.write(&resolution_name(requirements), lines.as_bytes()).ok();
    }

    pub(crate) fn remembered(&self, requirements: &[String]) -> Option<BTreeMap<String, Digest>> {
        let lines = String::from_utf8(self.read(&resolution_name(requirements))?).ok()?;
        let wheel = |line: &str| {
            line.split_once(' ')
                .and_then(|(digest, file)| Some((file.into(), digest.parse().ok()?)))
        };
        lines.lines().map(wheel).collect()
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.0.as_ref()?.join(name)).ok()
    }

    fn write(&self, name: &str, content: &[u8]) -> io::Result<()> {
        let Some(folder) = &self.0 else { return Ok(()) };
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(content)?;
        file.persist(folder.join(name))?;
        Ok(())
    }
}

fn resolution_name(requirements: &[String]) -> String {
    format!(
        "{}.resolved",
        requirements.iter().fold(Hasher::labelled("requirements"), Hasher::field).finish().hex()
    )
}
