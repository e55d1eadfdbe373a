//! A standard plugin's source, and building it the same way everywhere.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use semver::Version;

use crate::project;
use crate::shell::{self, Run};
use crate::tools::{GuestRust, WASM_TARGET};

/// A crate in `graders/` whose name starts with `std-`.
pub struct Plugin {
    /// Such as `std/number`.
    pub name: String,
    /// Such as `std-number`.
    pub package: String,
    /// Its crate's.
    pub version: Version,
    /// Its crate's description.
    pub summary: String,
    root: PathBuf,
}

impl Plugin {
    /// Those of the source tree at `root`.
    pub fn all(root: &Path) -> Result<Vec<Self>> {
        let mut cargo = shell::cargo();
        let metadata =
            cargo.current_dir(root).args(["metadata", "--no-deps", "--format-version=1"]).read()?;
        let metadata: serde_json::Value = serde_json::from_str(&metadata)?;
        let plugin = |package: &serde_json::Value| {
            let name = package["name"].as_str()?;
            Some(Self {
                name: format!("std/{}", name.strip_prefix("std-")?),
                package: name.into(),
                version: package["version"].as_str()?.parse().ok()?,
                summary: package["description"].as_str().unwrap_or_default().into(),
                root: root.into(),
            })
        };
        Ok(metadata["packages"]
            .as_array()
            .context("cargo lists no packages")?
            .iter()
            .filter_map(plugin)
            .collect())
    }

    /// The crates that end up in its component, a line each: name, version, and folder if local.
    pub fn linked_crates(&self) -> Result<BTreeSet<String>> {
        let mut tree = shell::cargo();
        tree.current_dir(&self.root).args([
            "tree",
            "--quiet",
            "--locked",
            "--prefix=none",
            "--no-dedupe",
        ]);
        tree.args([
            "--edges=normal,no-proc-macro",
            "--target",
            WASM_TARGET,
            "--package",
            &self.package,
        ]);
        Ok(tree.read()?.lines().map(Into::into).collect())
    }

    /// A digest of its own code and of what it shares with other graders, without tests. The SDK
    /// is left out like any other dependency: a change there calls for no new version by itself.
    pub fn fingerprint(&self) -> Result<String> {
        let (root, mut files) = (self.root.canonicalize()?, BTreeSet::new());
        for line in self.linked_crates()? {
            let folder =
                line.split_once(" (").map(|(_, folder)| Path::new(folder.trim_end_matches(')')));
            if let Some(folder) = folder.filter(|folder| folder.starts_with(root.join("graders"))) {
                files.insert(folder.join("Cargo.toml"));
                add_sources(&folder.join("src"), &mut files)?;
            }
        }
        let mut listing = String::new();
        for file in files {
            listing += &format!(
                "{} {}\n",
                project::digest(fs::read(&file)?),
                file.strip_prefix(&root)?.display()
            );
        }
        Ok(project::digest(listing))
    }

    /// Its component.
    pub fn build(&self, rust: &GuestRust) -> Result<Vec<u8>> {
        // Panic messages hold paths, which must not be those of the machine.
        let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let registries =
            cargo_home.unwrap_or(etcetera::home_dir()?.join(".cargo")).join("registry/src");
        let remap =
            |entry: fs::DirEntry| format!("--remap-path-prefix={}=/crates", entry.path().display());
        rust.cargo()?
            .current_dir(&self.root)
            .args(["fetch", "--quiet", "--locked", "--target", WASM_TARGET])
            .run()?;
        let flags: Vec<_> = fs::read_dir(registries)?.flatten().map(remap).collect();

        // One package at a time, or each would get the features that the others ask for.
        let mut cargo = rust.cargo()?;
        cargo.current_dir(&self.root).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo
            .args([
                "build",
                "--locked",
                "--profile=guest",
                "--target",
                WASM_TARGET,
                "--package",
                &self.package,
            ])
            .run()?;
        let file = format!("guests/{WASM_TARGET}/guest/{}.wasm", self.package.replace('-', "_"));
        let module = fs::read(project::target().join(file))?;
        wit_component::ComponentEncoder::default().module(&module)?.validate(true).encode()
    }
}

fn add_sources(folder: &Path, files: &mut BTreeSet<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            add_sources(&path, files)?;
        } else if !path.ends_with("tests.rs") && !path.ends_with("testing.rs") {
            files.insert(path);
        }
    }
    Ok(())
}
