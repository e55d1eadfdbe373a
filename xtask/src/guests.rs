//! The plugins that the end-to-end tests run.

use std::path::PathBuf;

use anyhow::Result;

use crate::project;
use crate::shell::Run;
use crate::tools::{GuestRust, WASM_TARGET};

/// Builds each of `tests/guests/examples`, and returns the folder that has their `.wasm` files.
pub fn build() -> Result<PathBuf> {
    let mut cargo = GuestRust::find()?.cargo(project::root())?;
    cargo.args(["build", "--quiet", "--locked", "--release", "--target", WASM_TARGET]);
    cargo.args(["--package", "gradebox-test-guests", "--examples"]).run()?;
    Ok(project::target().join("guests").join(WASM_TARGET).join("release/examples"))
}
