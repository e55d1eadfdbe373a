//! Recognises which tool wrote a log.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use gradebox_core::{decoded, decompressed};
use serde::Serialize;

use crate::{harbor, lenient, traces};

/// How many bytes at the start of a file are enough to recognise any format.
pub(crate) const HEAD_BYTES: u64 = 1 << 20;

/// The format of another tool's log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LogFormat {
    /// Inspect's `.eval` or `.json`.
    Inspect,
    /// promptfoo's results.
    Promptfoo,
    /// lm-eval's samples.
    LmEval,
    /// The output of OpenAI's batch API.
    OpenaiBatch,
    /// An agent's trajectory, or Harbor's folder of them.
    Atif,
    /// An export of OpenTelemetry, Tempo, Jaeger, Phoenix or Langfuse.
    Traces,
}

impl LogFormat {
    /// Recognises the format at `path` by its content. A pipe is left unread, since it could not be read again.
    pub fn detect_ambient(path: &Path) -> Option<Self> {
        if !path.is_file() {
            return harbor::has_trials(path).then_some(Self::Atif);
        }
        let mut head = Vec::new();
        // A compressed file that is cut short is still told by its start.
        decompressed(File::open(path).ok()?, path)
            .ok()?
            .take(HEAD_BYTES)
            .read_to_end(&mut head)
            .ok();
        if head.starts_with(b"PK\x03\x04") {
            let names = [&b"_journal/"[..], b"header.json", b"samples/", b"summaries.json"];
            let first_name = head.get(30..)?;
            let is_inspects = names.iter().any(|name| first_name.starts_with(name));
            return (is_inspects || path.extension().is_some_and(|end| end == "eval"))
                .then_some(Self::Inspect);
        }
        let mut text = Vec::new();
        decoded(&head[..]).read_to_end(&mut text).ok()?;
        let known = Self::of_keys(&lenient::first_keys(&text));
        known.or_else(|| traces::starts_an_export(&text).then_some(Self::Traces))
    }

    /// Recognises a format by the top-level keys of its JSON, each given with the first byte of its value.
    fn of_keys(keys: &[(&[u8], u8)]) -> Option<Self> {
        let start = |wanted: &str| {
            keys.iter().find(|(key, _)| *key == wanted.as_bytes()).map(|(_, start)| *start)
        };
        let has = |key| start(key).is_some();
        Some(match () {
            () if has("case") => return None,
            () if has("version") && start("eval") == Some(b'{') => Self::Inspect,
            () if start("results") == Some(b'{') && !has("group_subtasks") => Self::Promptfoo,
            () if has("version") && has("results") => Self::Promptfoo,
            () if is_promptfoo_row(keys) => Self::Promptfoo,
            () if has("doc_id") && has("doc") => Self::LmEval,
            () if has("custom_id") && (has("response") || has("error")) => Self::OpenaiBatch,
            () if has("agent") && (has("schema_version") || has("steps")) => Self::Atif,
            () => return None,
        })
    }
}

/// Whether `keys` are those of one promptfoo result, as on each line of its `.jsonl` files.
pub(crate) fn is_promptfoo_row(keys: &[(&[u8], u8)]) -> bool {
    keys.iter().any(|(key, _)| matches!(*key, b"promptIdx" | b"testIdx" | b"gradingResult"))
}

impl fmt::Display for LogFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Inspect => "Inspect",
            Self::Promptfoo => "promptfoo",
            Self::LmEval => "lm-eval",
            Self::OpenaiBatch => "OpenAI batch",
            Self::Atif => "ATIF",
            Self::Traces => "trace",
        })
    }
}
