//! Finds the files that a glob names, such as the shards of a data set.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::folder::Folder;
use crate::patterns::Patterns;

/// How many folders deep a glob is followed. This also ends a loop of links.
const MOST_DEPTH: usize = 8;

fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

impl Folder {
    /// Returns the files that `path` matches as a glob, in order of name. It is no glob if it names a file.
    pub fn files_matching(&self, path: &str) -> Result<Vec<String>> {
        if !is_glob(path) || self.has(path) {
            return Ok(vec![path.into()]);
        }
        let pattern = Patterns::try_from(vec![path.to_owned()]).map_err(Error::new)?;
        let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            // As in a shell, a glob passes over hidden files, such as a download's locks.
            for name in self
                .names_in(&format!("./{folder}"))
                .into_iter()
                .filter(|name| !name.starts_with('.'))
            {
                let found = format!("{folder}{name}");
                if self.has_file(&found) {
                    files.extend(pattern.matches(&found).then_some(found));
                } else if pattern.may_match_under(&found) && found.matches('/').count() < MOST_DEPTH
                {
                    folders.push(found + "/");
                }
            }
        }
        files.sort();
        if files.is_empty() {
            Err(Error::new(format!("no file matches `{}`", self.join(path).display())))
        } else {
            Ok(files)
        }
    }
}

/// Returns the files that `path`, which the user named, matches as a glob.
pub(crate) fn files_matching_ambient(path: &Path) -> Result<Vec<PathBuf>> {
    let has_glob = |path: &&Path| is_glob(&path.to_string_lossy()) && !path.exists();
    let Some(start) =
        path.ancestors().find(|start| !has_glob(start)).filter(|start| *start != path)
    else {
        return Ok(vec![path.into()]);
    };
    let rest = path.strip_prefix(start).unwrap_or(path).to_string_lossy();
    Ok(Folder::open_ambient(start)?
        .files_matching(&rest)?
        .iter()
        .map(|file| start.join(file))
        .collect())
}
