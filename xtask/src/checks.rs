//! What CI runs.

use anyhow::{Result, ensure};

use crate::release::Plugin;
use crate::shell::{self, Run};
use crate::tools::{GuestRust, WASM_TARGET};
use crate::{guests, project};

/// Runs the tests whose names hold one of `filters`, or else all.
pub fn test(filters: &[String]) -> Result<()> {
    let data = project::data();
    ensure!(
        data.is_dir() || std::env::var_os("CI").is_none(),
        "the test data is not at {}",
        data.display()
    );
    guests::build()?;
    let mut cargo = shell::cargo();
    cargo.args(["test", "--locked", "--release", "--workspace", "--no-fail-fast"]);
    if filters.is_empty() {
        cargo.arg("--");
    } else {
        cargo.args(["--tests", "--", "--show-output"]).args(filters);
    }
    // The tests that need the data are marked as ignored, which is how they show without it.
    if data.is_dir() {
        cargo.arg("--include-ignored");
    }
    cargo.run()
}

/// Runs the formatters, linters and type checkers, with warnings denied.
pub fn lint() -> Result<()> {
    const STRICT: [&str; 3] = ["--", "--deny", "warnings"];
    shell::cargo().args(["fmt", "--all", "--check"]).run()?;
    shell::cargo()
        .args(["clippy", "--locked", "--release", "--workspace", "--all-targets"])
        .args(STRICT)
        .run()?;

    // The SDK has other code in WebAssembly than in a native test.
    let mut guests = GuestRust::find()?.cargo()?;
    guests.args([
        "clippy",
        "--locked",
        "--release",
        "--target",
        WASM_TARGET,
        "--lib",
        "--examples",
    ]);
    guests.args(["--package", "gradebox-sdk", "--package", "gradebox-test-guests"]);
    for plugin in Plugin::all(project::root())? {
        guests.args(["--package", &plugin.package]);
    }
    guests.args(STRICT).run()
}
