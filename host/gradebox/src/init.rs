//! `gradebox init`: writes a starter suite. Other commands use this module's templates and file writer too.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use gradebox_core::{Error, Result};
use gradebox_suite::{MANIFEST_FILE, user};
use include_dir::{Dir, DirEntry, include_dir};

static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/templates");

/// Files to create, as relative paths and their content.
pub(crate) type NewFiles = Vec<(PathBuf, Vec<u8>)>;

/// Writes a small suite and sample outputs into `folder`, and returns the files' paths. Overwrites nothing.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = template("suite");
    // The folder may be a repository that has its own.
    files.retain(|(name, _)| name != Path::new(".gitignore") || !folder.join(name).exists());
    let owner = toml::Value::from(user(None)).to_string();
    for (_, content) in files.iter_mut().filter(|(name, _)| name == Path::new(MANIFEST_FILE)) {
        *content = String::from_utf8_lossy(content).replace("\"OWNER\"", &owner).into();
    }
    write_new(folder, &files)
}

/// Returns every file in the built-in template folder `name`.
pub(crate) fn template(name: &str) -> NewFiles {
    let (mut files, mut folders) = (NewFiles::new(), Vec::from_iter(TEMPLATES.get_dir(name)));
    while let Some(folder) = folders.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) if inner.path().ends_with("__pycache__") => {}
                DirEntry::Dir(inner) => folders.push(inner),
                DirEntry::File(file) => {
                    // Templates add `.in` to some names, since cargo leaves a folder with a `Cargo.toml` out of a
                    // package.
                    let path =
                        file.path().strip_prefix(name).unwrap_or(file.path()).to_string_lossy();
                    files.push((path.trim_end_matches(".in").into(), file.contents().into()));
                }
            }
        }
    }
    files.sort();
    files
}

/// Creates `files` in `folder`, and returns their paths. Writes all of them or none, and overwrites nothing.
pub(crate) fn write_new(folder: &Path, files: &NewFiles) -> Result<Vec<PathBuf>> {
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.join(name)).collect();
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        let message = format!("`{}` already exists", taken.display());
        return Err(Error::new(message).help("give a new folder"));
    }
    let mut made = Vec::new();
    for (path, (_, content)) in paths.iter().zip(files) {
        let mut write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            File::create_new(path).inspect(|_| made.push(path))?.write_all(content)
        };
        if let Err(cause) = write() {
            // The files are removed, since one that was cut short could pass for complete.
            made.iter().for_each(|path| drop(fs::remove_file(path)));
            return Err(Error::io("write", path, cause));
        }
    }
    Ok(paths)
}
