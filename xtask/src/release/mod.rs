//! Freezing the standard plugins into `graders/released`.

mod plugin;
mod runtime;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gradebox_released::{Index, Release};

pub use self::plugin::{Plugin, Recipe};
pub use self::runtime::PYTHON_WORLD;
use crate::project;
use crate::shell::{self, Run};

const HEADER: &str =
    "# Written by `cargo xtask release`. An entry never changes once it is published.\n\n";

/// Builds each plugin whose version is not in the index. With `replace`, also each that has changed.
pub fn release(commit: &str, names: &[String], replace: bool) -> Result<()> {
    let commit = shell::command("git").args(["rev-parse", commit]).read()?;
    let folder = project::root().join("graders/released");
    let mut index: Index = toml::from_str(&fs::read_to_string(folder.join("index.toml"))?)?;
    for plugin in Plugin::all(&export(&commit)?)? {
        if !names.is_empty() && !names.contains(&plugin.name) {
            continue;
        }
        let source = plugin.fingerprint()?;
        let is_this =
            |release: &Release| release.name == plugin.name && release.version == plugin.version;
        match index.plugins.iter().find(|release| is_this(release)) {
            Some(release) if release.source == source => continue,
            Some(_) if !replace => {
                bail!("{} has changed: give it a new version, and commit that", plugin.name)
            }
            _ => index.plugins.retain(|release| !is_this(release)),
        }
        let toolchain = plugin.toolchain();
        let component = plugin.build(&toolchain)?;
        let release = Release {
            name: plugin.name,
            version: plugin.version,
            summary: plugin.summary,
            digest: project::digest(&component),
            source,
            commit: commit.clone(),
            toolchain,
        };
        fs::write(
            folder.join("components").join(release.file_name()),
            zstd::encode_all(&component[..], 19)?,
        )?;
        println!(
            "released {}@{}: {} bytes, {}",
            release.name,
            release.version,
            component.len(),
            release.digest
        );
        index.plugins.push(release);
        index.plugins.sort_by_key(|release| (release.name.clone(), release.version.clone()));
        fs::write(folder.join("index.toml"), HEADER.to_owned() + &toml::to_string(&index)?)?;
    }
    Ok(())
}

/// Builds each released plugin as its entry says, and fails if that gives other bytes.
pub fn reproduce() -> Result<()> {
    for release in gradebox_released::all() {
        let plugins = Plugin::all(&export(&release.commit)?)?;
        let plugin = plugins
            .iter()
            .find(|plugin| plugin.name == release.name)
            .context("the commit lacks the plugin")?;
        if matches!(plugin.recipe, Recipe::Python) {
            println!("skipped {}: {}", release.name, release.toolchain);
            continue;
        }
        let digest = project::digest(plugin.build(&release.toolchain)?);
        ensure!(
            digest == release.digest,
            "{}@{} came out as {digest}",
            release.name,
            release.version
        );
        println!("reproduced {}@{}", release.name, release.version);
    }
    Ok(())
}

/// A copy of the source at `commit`, so that nothing uncommitted can get into a component.
fn export(commit: &str) -> Result<PathBuf> {
    let folder = project::cache()?.join("release-source");
    let archive = folder.with_extension("tar");
    fs::remove_dir_all(&folder).ok();
    fs::create_dir_all(&folder)?;
    shell::command("git").args(["archive", commit, "--output"]).arg(&archive).run()?;
    // With the commit's own times, cargo could take an older file for one that it has built.
    shell::command("tar").current_dir(&folder).arg("-xmf").arg(&archive).run()?;
    Ok(folder)
}
