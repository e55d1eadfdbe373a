//! Running other programs.

use std::ffi::OsStr;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};

use crate::project;

/// A command that runs in the checkout.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(project::root());
    // Cargo describes xtask's own package in these, and build scripts watch some of them.
    let is_about_xtask =
        |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.starts_with(start));
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_about_xtask(&name.to_string_lossy()))
    {
        command.env_remove(name);
    }
    command
}

/// The cargo that builds the host.
pub fn cargo() -> Command {
    command(env!("CARGO"))
}

/// Whether `program` can be started.
pub fn has(program: &str) -> bool {
    command(program).arg("--version").output().is_ok()
}

/// Ways to run a command that treat its failure as an error.
pub trait Run {
    /// Runs it where its output can be seen.
    fn run(&mut self) -> Result<()>;

    /// Runs it for what it prints.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        let status =
            self.status().with_context(|| format!("cannot start {:?}", self.get_program()))?;
        succeeded(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start {:?}", self.get_program()))?;
        succeeded(self, output.status)?;
        Ok(String::from_utf8(output.stdout)?.trim_end().to_owned())
    }
}

fn succeeded(command: &Command, status: ExitStatus) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ");
    ensure!(status.success(), "`{line}` ended with {status}");
    Ok(())
}
