//! The standard plugins, as they were released. `cargo xtask release` adds to them.
//!
//! The newest version of each is stored whole. An older one is stored as its difference from the
//! next, so that old locks and runs cost little to keep working.

pub mod delta;

use std::sync::LazyLock;

pub use gradebox_released_packages::WHEELS;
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
    /// Which wrong verdicts of the versions before it this one corrects, worded to follow "corrects".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrects: Option<String>,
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

    /// Whether it is a Python runtime that runs on a large stack, and can load a script's first imports by themselves.
    pub fn is_later_python(&self) -> bool {
        self.name == "std/python" && self.version > Version::new(1, 0, 0)
    }

    /// The later versions of the same plugin, oldest first.
    pub fn successors(&self) -> impl Iterator<Item = &'static Self> {
        all().iter().filter(|other| other.name == self.name && other.version > self.version)
    }

    /// The name of its file in `components/` while it is the newest version.
    pub fn file_name(&self) -> String {
        format!("{}-{}.wasm.zst", self.name.trim_start_matches("std/"), self.version)
    }

    /// The name of its file once it has a successor.
    pub fn delta_name(&self) -> String {
        self.file_name().replace(".wasm.zst", ".delta.zst")
    }

    /// The bytes that are embedded for it.
    pub fn stored(&self) -> &'static [u8] {
        let names = [self.file_name(), self.delta_name()];
        let mut files = COMPONENTS.iter().chain(gradebox_released_python::FILES);
        let file = files.find(|(name, _)| names.iter().any(|wanted| wanted == name));
        file.expect("a test unpacks every embedded component").1
    }

    /// Unpacks the component.
    pub fn component(&self) -> Vec<u8> {
        let unpacked = match self.successors().next() {
            Some(next) => delta::unpack(self.stored(), &next.component()),
            None => zstd::decode_all(self.stored()),
        };
        unpacked.expect("a test unpacks every embedded component")
    }
}
