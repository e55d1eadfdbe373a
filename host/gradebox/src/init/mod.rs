//! A first suite, to edit.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const FILES: [(&str, &str); 3] = [
    ("suite.toml", include_str!("suite.toml")),
    ("cases.jsonl", include_str!("cases.jsonl")),
    ("outputs.jsonl", include_str!("outputs.jsonl")),
];

/// Writes a small suite and some outputs for it into `folder`, and names the files. It overwrites
/// nothing.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>> {
    write_new_files(folder, &FILES)
}

fn write_new_files(folder: &Path, files: &[(&str, &str)]) -> Result<Vec<PathBuf>> {
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        return Err(
            Error::new(format!("`{}` already exists", taken.display())).help("give a new folder")
        );
    }
    for (path, (_, content)) in paths.iter().zip(files) {
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            File::create_new(path)?.write_all(content.as_bytes())
        };
        write().map_err(|cause| Error::io("write", path, &cause))?;
    }
    Ok(paths)
}
