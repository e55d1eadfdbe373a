//! Files as they were at one moment: paths pinned to digests, and content kept by digest.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use cap_fs_ext::{DirExt, FollowSymlinks};
use cap_std::fs::Dir;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::folder::{MAX_FILE, open_regular, read_within};
use crate::{Digest, Error, Folder, Patterns, Result};

/// What was at each path.
pub type Pins = BTreeMap<String, Pin>;

/// Content, by its digest.
pub type Blobs = BTreeMap<Digest, Arc<[u8]>>;

/// What was at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    /// A regular file.
    File(Digest),
    /// A symbolic link, FIFO, socket or device, or something that may not be read.
    Special,
    /// A file that did not fit in the snapshot.
    TooLarge,
}

/// How much one snapshot may hold.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    file_bytes: u64,
    total_bytes: u64,
    entries: usize,
}

impl Room {
    pub(crate) const SUITE: Self =
        Self { file_bytes: MAX_FILE, total_bytes: 4 << 30, entries: 100_000 };
    pub(crate) const WORKSPACE: Self =
        Self { file_bytes: 64 << 20, total_bytes: 256 << 20, entries: 100_000 };
}

const MAX_DEPTH: usize = 64;

/// Why there is no snapshot.
pub(crate) enum Refusal {
    /// The folder's content is to blame, and so whoever made it.
    Sprawl(String),
    Io(Error),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Sprawl(message) => Self::new(message),
            Refusal::Io(error) => error,
        }
    }
}

struct Walk<'a> {
    root: &'a Folder,
    patterns: &'a Patterns,
    left_out: &'a [&'a str],
    room: Room,
    pins: Pins,
    blobs: &'a mut Blobs,
}

impl Folder {
    /// Reads what `patterns` match, following no link. Paths in `left_out` are passed over.
    pub(crate) fn snapshot(
        &self,
        patterns: &Patterns,
        left_out: &[&str],
        room: Room,
        blobs: &mut Blobs,
    ) -> Result<Pins, Refusal> {
        let mut walk = Walk { root: self, patterns, left_out, room, pins: Pins::new(), blobs };
        if !patterns.is_empty() {
            walk.folder(&self.dir, "")?;
        }
        Ok(walk.pins)
    }
}

impl Walk<'_> {
    fn folder(&mut self, dir: &Dir, prefix: &str) -> Result<(), Refusal> {
        if prefix.matches('/').count() > MAX_DEPTH {
            return Err(Refusal::Sprawl(format!("folders are nested more than {MAX_DEPTH} deep")));
        }
        let entries = dir.entries().and_then(|all| all.take(self.room.entries + 1).collect());
        let mut entries: Vec<_> = entries.map_err(|cause| self.failed(prefix, &cause))?;
        self.room.entries = self.room.entries.checked_sub(entries.len()).ok_or_else(|| {
            Refusal::Sprawl(format!("there are more than {} files", Room::SUITE.entries))
        })?;
        // Which files fit must not depend on the order in which the disk lists them.
        entries.sort_by_cached_key(cap_std::fs::DirEntry::file_name);
        for entry in entries {
            let name = entry.file_name();
            let path = format!("{prefix}{}", name.to_string_lossy());
            if self.left_out.contains(&&*path) {
                continue;
            }
            let kind = entry.metadata().map_err(|cause| self.failed(&path, &cause))?;
            let pin = if kind.is_dir() && self.patterns.may_match_under(&path) {
                match dir.open_dir_nofollow(&name) {
                    Ok(inner) => self.folder(&inner, &format!("{path}/")).map(|()| Ok(None))?,
                    Err(cause) => Err(cause),
                }
            } else if kind.is_dir() || !self.patterns.matches(&path) {
                Ok(None)
            } else if kind.is_file() {
                self.file(dir, name.as_ref()).map(Some)
            } else {
                Ok(Some(Pin::Special))
            };
            let pin = match pin {
                Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Some(Pin::Special),
                pin => pin.map_err(|cause| self.failed(&path, &cause))?,
            };
            self.pins.extend(pin.map(|pin| (path, pin)));
        }
        Ok(())
    }

    fn file(&mut self, dir: &Dir, name: &Path) -> io::Result<Pin> {
        let file = open_regular(dir, name, FollowSymlinks::No)?;
        let Some(content) = read_within(file, self.room.file_bytes.min(self.room.total_bytes))?
        else {
            return Ok(Pin::TooLarge);
        };
        self.room.total_bytes -= content.len() as u64;
        let digest = Digest::of(&content);
        self.blobs.entry(digest).or_insert_with(|| content.into());
        Ok(Pin::File(digest))
    }

    fn failed(&self, path: &str, cause: &io::Error) -> Refusal {
        Refusal::Io(Error::io("read", &self.root.join(path), cause))
    }
}

impl Pin {
    /// The digest of a regular file.
    pub fn digest(self) -> Option<Digest> {
        match self {
            Self::File(digest) => Some(digest),
            Self::Special | Self::TooLarge => None,
        }
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(digest) => digest.fmt(f),
            Self::Special => f.write_str("special"),
            Self::TooLarge => f.write_str("too-large"),
        }
    }
}

impl Serialize for Pin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Pin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match &*String::deserialize(deserializer)? {
            "special" => Ok(Self::Special),
            "too-large" => Ok(Self::TooLarge),
            digest => digest.parse().map(Self::File).map_err(serde::de::Error::custom),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn snapshot(folder: &Path, room: Room) -> Result<Pins> {
        let folder = Folder::open_ambient(folder)?;
        Ok(folder.snapshot(&Patterns::everything(), &["skipped"], room, &mut Blobs::new())?)
    }

    #[test]
    fn files_are_taken_in_name_order_until_there_is_no_room() {
        let folder = tempfile::tempdir().unwrap();
        for (name, content) in [("c", "123"), ("a", "12345"), ("b", "123"), ("skipped", "")] {
            fs::write(folder.path().join(name), content).unwrap();
        }
        let pins = snapshot(folder.path(), Room { file_bytes: 4, total_bytes: 5, entries: 9 });
        let expected =
            [("a", Pin::TooLarge), ("b", Pin::File(Digest::of("123"))), ("c", Pin::TooLarge)];
        assert_eq!(pins.unwrap(), expected.map(|(path, pin)| (path.to_owned(), pin)).into());
        assert!(snapshot(folder.path(), Room { entries: 3, ..Room::SUITE }).is_err());
    }

    #[test]
    fn endless_nesting_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir_all(folder.path().join("d/".repeat(MAX_DEPTH + 1))).unwrap();
        assert!(snapshot(folder.path(), Room::SUITE).unwrap_err().message.contains("nested"));
    }
}
