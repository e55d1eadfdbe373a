//! Builds the wheels that ship with gradebox, by the recipes in `packages/`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::shell::{self, Run};
use crate::{project, tools};

/// Runs the recipes, and gives them its headers. It is the version of the runtime's CPython.
const PYTHON: &str = "python=3.14.0";

/// What the recipes run besides Zig. Another Cython gives other bytes.
const BUILDERS: [&str; 2] = ["cython==3.3.2", "ninja==1.13.2"];

/// Builds the wheels of these packages, or else of all.
pub fn build(names: &[String]) -> Result<()> {
    let mut python = recipe("packages")?;
    tools::prepend_path(&mut python, &tools::pip("package-builders", &BUILDERS)?)?;
    python.args(["--out", "graders/released-packages/wheels"]).args(names).run()
}

/// Builds the Python runtime's own extension module, from the source tree at `root`, into `folder`.
pub(crate) fn build_runtime_module(root: &Path, folder: &Path) -> Result<()> {
    recipe("packages.runtime_module")?.current_dir(root).arg("--out").arg(folder).run()
}

/// Returns a native Python of the runtime's version.
pub(crate) fn python() -> Result<PathBuf> {
    Ok(tools::conda("python", &[PYTHON])?.join("bin/python"))
}

/// Returns the command that runs `module`, with the compiler on its path.
fn recipe(module: &str) -> Result<Command> {
    let mut python = shell::command(python()?);
    tools::prepend_path(&mut python, &tools::zig()?)?;
    python.env("PYTHONDONTWRITEBYTECODE", "1").args(["-m", module]);
    python.arg("--work").arg(project::target().join("packages"));
    Ok(python)
}
