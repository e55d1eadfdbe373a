//! What every gradebox crate needs: errors, digests, canonical JSON, confined folders and readers of data files. This
//! crate knows nothing of suites.

mod compression;
mod digest;
mod error;
mod event;
mod folder;
mod hint;
mod json;
mod patterns;
mod rows;
mod shards;
mod snapshot;
mod sync;
mod toml_text;
mod versioned;

pub use self::compression::decompressed;
pub use self::digest::{Digest, Hasher};
pub use self::error::{
    Error, ErrorKind, Place, Result, describe_io, is_shortage, nearest, shorten,
};
pub use self::event::{Event, Reporter};
pub use self::folder::{Folder, MAX_FILE, decoded, read_text, too_large};
pub use self::hint::Hint;
pub use self::json::python::{json_tokens, strict_json};
pub use self::json::{Json, as_text};
pub use self::patterns::Patterns;
pub use self::rows::fields::{Field, Fields};
pub use self::rows::parquet::{ColumnType, ParquetWriter};
pub use self::rows::{Row, Rows, length_of_whole_lines};
pub use self::snapshot::{Blobs, FileSnapshot, SnapshotEntry, SnapshotError, SnapshotLimits};
pub use self::sync::lock;
pub use self::toml_text::TomlText;
pub use self::versioned::refuse_newer_json;
