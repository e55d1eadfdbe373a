//! Brings together the spans of each trace, which an export may scatter over the whole file.
//!
//! The spans wait in a temporary file, and memory holds only where each one is.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::iter::Peekable;
use std::os::unix::fs::FileExt;

use gradebox_core::{Digest, Error, Result};

use super::span::Span;

/// Where a span is in the file. These sort by trace, and then in the order of the export.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StoredSpan {
    trace: usize,
    offset: u64,
    length: usize,
}

pub(super) struct SpanStore {
    file: BufWriter<File>,
    length: u64,
    numbers: HashMap<Digest, usize>,
    spans: Vec<StoredSpan>,
    /// The first failure to write. Later spans are then dropped, and `finish` fails.
    written: io::Result<()>,
}

/// An iterator over the spans of each trace.
pub(super) struct SpanGroups {
    file: File,
    spans: Peekable<std::vec::IntoIter<StoredSpan>>,
}

fn failed(cause: io::Error) -> Error {
    Error::io("keep the spans in", &std::env::temp_dir(), cause)
        .help("set TMPDIR to a folder with room for the export")
}

impl SpanStore {
    pub(super) fn new() -> Result<Self> {
        let file = BufWriter::with_capacity(64 << 10, tempfile::tempfile().map_err(failed)?);
        Ok(Self { file, length: 0, numbers: HashMap::new(), spans: Vec::new(), written: Ok(()) })
    }

    pub(super) fn add(&mut self, span: &Span) {
        if self.written.is_ok() {
            self.written = self.write(span);
        }
    }

    fn write(&mut self, span: &Span) -> io::Result<()> {
        let (json, next) = (serde_json::to_vec(span)?, self.numbers.len());
        let trace = *self.numbers.entry(Digest::of(&span.trace)).or_insert(next);
        self.spans.push(StoredSpan { trace, offset: self.length, length: json.len() });
        self.length += json.len() as u64;
        self.file.write_all(&json)
    }

    pub(super) fn finish(mut self) -> Result<SpanGroups> {
        self.written.map_err(failed)?;
        let file = self.file.into_inner().map_err(|error| failed(error.into_error()))?;
        self.spans.sort_unstable();
        Ok(SpanGroups { file, spans: self.spans.into_iter().peekable() })
    }
}

impl Iterator for SpanGroups {
    type Item = Result<Vec<Span>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (trace, mut spans) = (self.spans.peek()?.trace, Vec::new());
        while let Some(stored) = self.spans.next_if(|stored| stored.trace == trace) {
            let mut json = vec![0; stored.length];
            if let Err(cause) = self.file.read_exact_at(&mut json, stored.offset) {
                return Some(Err(failed(cause)));
            }
            // JSON inside an attribute's text can nest a span more deeply than can be read again.
            spans.extend(serde_json::from_slice(&json).ok());
        }
        Some(Ok(spans))
    }
}
