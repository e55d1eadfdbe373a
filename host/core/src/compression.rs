//! Reads a file that is compressed with gzip or zstd.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// A file may unpack to this much, and to `MOST_RATIO` times its own size more. A stranger's small file
/// could otherwise fill memory.
const ALLOWANCE: u64 = 1 << 30;
const MOST_RATIO: u64 = 200;

fn compression(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?;
    ["gz", "zst", "zstd"].into_iter().find(|known| extension.eq_ignore_ascii_case(known))
}

/// Returns the extension of `path` in lower case, or the one before it if it names a compression.
pub(crate) fn format_extension(path: &Path) -> String {
    let inner = compression(path).and(path.file_stem()).map_or(path, Path::new);
    inner.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether the name `path` ends in `.gz` or `.zst`.
pub(crate) fn is_compressed(path: &Path) -> bool {
    compression(path).is_some()
}

/// Returns the content of `file`, unpacked if its name, `path`, ends in `.gz` or `.zst`.
pub fn decompressed(file: File, path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let left = file.metadata()?.len().saturating_mul(MOST_RATIO).saturating_add(ALLOWANCE);
    Ok(match compression(path) {
        None => Box::new(file),
        Some("gz") => Box::new(Bounded { content: flate2::read::MultiGzDecoder::new(file), left }),
        Some(_) => Box::new(Bounded { content: zstd::Decoder::new(file)?, left }),
    })
}

/// A reader that fails past a length, where `Read::take` would end as if the content were whole.
struct Bounded<R> {
    content: R,
    left: u64,
}

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        let too_large = || {
            io::Error::other(format!(
                "it unpacks to over {MOST_RATIO} times its size, so unpack it first"
            ))
        };
        self.left = self.left.checked_sub(length as u64).ok_or_else(too_large)?;
        Ok(length)
    }
}
