//! The standard plugins, as they were released. `cargo xtask release` adds to them.

use std::sync::LazyLock;

use semver::Version;
use serde::{Deserialize, Serialize};

static COMPONENTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The format of `index.toml`.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Index {
    /// Sorted by name, then version.
    pub plugins: Vec<Release>,
}

/// One version of a standard plugin.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Release {
    /// Starts with `std/`.
    pub name: String,
    /// Never given to other bytes.
    pub version: Version,
    /// One line for people.
    pub summary: String,
    /// Of the uncompressed component.
    pub digest: String,
    /// A digest of its own source files, which tells when they have changed.
    pub source: String,
    /// The commit that rebuilds it.
    pub commit: String,
    /// The compiler that rebuilds it.
    pub toolchain: String,
}

/// Every released plugin, sorted by name, then version.
pub fn all() -> &'static [Release] {
    static INDEX: LazyLock<Index> = LazyLock::new(|| {
        toml::from_str(include_str!("../index.toml")).expect("a test reads the embedded index")
    });
    &INDEX.plugins
}

impl Release {
    /// Whether it runs scripts, and is no grader or generator by itself.
    pub fn is_runtime(&self) -> bool {
        matches!(&*self.name, "std/python" | "std/javascript")
    }

    /// Its name in `components/`.
    pub fn file_name(&self) -> String {
        format!("{}-{}.wasm.zst", self.name.trim_start_matches("std/"), self.version)
    }

    /// Decompresses the component.
    pub fn component(&self) -> Vec<u8> {
        let file_name = self.file_name();
        let compressed = COMPONENTS.iter().find(|(name, _)| *name == file_name);
        compressed
            .and_then(|(_, bytes)| zstd::decode_all(*bytes).ok())
            .expect("a test decompresses every embedded component")
    }
}
