//! An append-only file of lines, which recovers from a crash in the middle of a write.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use gradebox_core::{Digest, Error, Folder, Hasher, Result, length_of_whole_lines};

const BUFFER: usize = 256 << 10;

/// An append-only file of lines.
pub struct Journal {
    file: File,
    path: PathBuf,
    /// The length in bytes of the whole lines that have been written.
    length: u64,
    buffer: Vec<u8>,
    /// Hashes the lines that have been written, and those in the buffer.
    hasher: Hasher,
}

impl Journal {
    /// Opens or creates the journal `name`, and drops a last line that a crash cut short.
    pub fn open(folder: &Folder, name: &str) -> Result<Self> {
        let (file, path, mut hasher) =
            (folder.open_to_append(name)?, folder.join(name), Hasher::default());
        let mut repair = || {
            let length = length_of_whole_lines(&file)?;
            file.set_len(length)?;
            io::copy(&mut &file, &mut hasher).map(|_| length)
        };
        let length = repair().map_err(|cause| Error::io("write", &path, cause))?;
        Ok(Self { file, path, length, buffer: Vec::new(), hasher })
    }

    /// Appends `line`, which must include its newline.
    pub fn append(&mut self, line: &[u8]) -> Result<()> {
        if self.buffer.len() + line.len() > BUFFER {
            self.flush()?;
        }
        if line.len() > BUFFER {
            self.write(line)?;
        } else {
            self.buffer.extend_from_slice(line);
        }
        self.hasher.append(line);
        Ok(())
    }

    /// Writes the buffered lines. After a failure they stay buffered, and the next flush writes them whole.
    pub fn flush(&mut self) -> Result<()> {
        let buffer = std::mem::take(&mut self.buffer);
        let written = self.write(&buffer);
        self.buffer = buffer;
        written.map(|()| self.buffer.clear())
    }

    fn write(&mut self, lines: &[u8]) -> Result<()> {
        if let Err(cause) = self.file.write_all(lines) {
            self.file.set_len(self.length).ok();
            return Err(Error::io("write", &self.path, cause));
        }
        self.length += lines.len() as u64;
        Ok(())
    }

    /// Flushes and waits for the disk, for lines that cost too much to lose in a power cut.
    pub fn sync(&mut self) -> Result<()> {
        self.flush()?;
        self.file.sync_data().map_err(|cause| Error::io("write", &self.path, cause))
    }

    pub(super) fn digest(&self) -> Digest {
        self.hasher.clone().finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_cut_short_is_dropped() {
        let long = "x".repeat(10_000);
        for (before, kept) in
            [(format!("a\n{long}"), "a\n"), (long, ""), ("a\nb\n".into(), "a\nb\n")]
        {
            let scratch = tempfile::tempdir().unwrap();
            let folder = Folder::open_ambient(scratch.path()).unwrap();
            folder.replace("lines", before.as_bytes()).unwrap();
            let mut journal = Journal::open(&folder, "lines").unwrap();
            journal.append(b"c\n").and_then(|()| journal.flush()).unwrap();
            assert_eq!(folder.read_text("lines").unwrap(), format!("{kept}c\n"));
            assert_eq!(journal.digest(), Digest::of(format!("{kept}c\n")));
        }
    }
}
