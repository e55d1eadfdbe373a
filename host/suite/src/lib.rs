//! What a suite is made of: its manifest, cases, files and lock, and the outputs graded against it.
//!
//! Everything read here is untrusted, and every file of a suite or workspace is read through a
//! [`Folder`], which nothing can lead out of. This crate runs no plugin.

mod case;
mod cases;
mod digest;
mod error;
mod folder;
mod json;
mod label;
mod lock;
mod lone;
mod manifest;
mod output;
mod patterns;
mod rows;
mod rules;
mod script;
mod snapshot;
mod source;
mod suite;

pub use case::{Case, Expectation};
pub use cases::Cases;
pub use digest::{Digest, Hasher};
pub use error::{Error, Place, Result, nearest};
pub use folder::Folder;
pub use gradebox_released::Release;
pub use json::Json;
pub use label::Labels;
pub use lock::{Change, LOCK_FILE, Lock, LockedGrader, PluginPin};
pub use lone::LoneSample;
pub use manifest::{MANIFEST_FILE, Manifest};
pub use output::{Output, OutputReader, Response};
pub use patterns::Patterns;
pub use rows::{Row, Rows};
pub use rules::{Exec, Grant, Hidden, Limits, Rules, When};
pub use script::{Language, Script, ScriptPin};
pub use snapshot::{Blobs, Pin, Pins};
pub use source::{Code, Source, standard_plugins};
pub use suite::{CALIBRATIONS_FOLDER, RUNS_FOLDER, Suite};
