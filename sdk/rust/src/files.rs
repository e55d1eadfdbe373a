use std::fmt;

use crate::host::Host;

/// A read-only snapshot of files. Paths are relative, with `/` between their parts.
#[derive(Clone, Copy)]
pub struct Files<'a> {
    pub(crate) host: &'a Host,
    pub(crate) root: Root,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Root {
    Suite,
    Workspace,
}

/// Why a granted path has no content. In a workspace that is the model's doing: fail, not `?`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileError {
    /// Nothing is there.
    NotFound,
    /// A symbolic link, FIFO, socket or device is there.
    NotAFile,
    /// The file was too large to snapshot.
    TooLarge,
}

impl Files<'_> {
    /// Every granted path that exists, sorted.
    pub fn paths(&self) -> Vec<String> {
        self.host.paths(self.root)
    }

    /// The length of a file in bytes.
    pub fn size(&self, path: &str) -> Result<u64, FileError> {
        self.host.size(self.root, path)
    }

    /// A whole file.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        self.read_at(path, 0, u64::MAX)
    }

    /// A whole file as text. Bytes that are not UTF-8 become U+FFFD.
    pub fn read_text(&self, path: &str) -> Result<String, FileError> {
        Ok(String::from_utf8_lossy(&self.read(path)?).into_owned())
    }

    /// Up to `length` bytes from `offset`.
    pub fn read_at(&self, path: &str, offset: u64, length: u64) -> Result<Vec<u8>, FileError> {
        self.host.read(self.root, path, offset, length)
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "no such file",
            Self::NotAFile => "not a regular file",
            Self::TooLarge => "the file is too large",
        })
    }
}

impl std::error::Error for FileError {}
