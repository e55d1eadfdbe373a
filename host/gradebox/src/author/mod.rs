//! The plugin author's loop: start one, build it, try it, and see what it is.

mod build;
mod inspect;
mod scaffold;
mod trial;

use std::path::{Path, PathBuf};

use gradebox_suite::{Folder, Found, Source};

pub use self::build::build;
pub use self::inspect::PluginInfo;
pub use self::scaffold::{Template, new_plugin};
pub use self::trial::{Given, Trial, Tried};
use crate::supply::Freshness;
use crate::{Error, Gradebox, Result};

impl Gradebox {
    /// The plugin that `source` names as `use` would, and that name without any token in it. The
    /// user's own path may lead anywhere.
    pub(crate) fn find_ambient(&self, source: &str) -> Result<(Found, String)> {
        let (folder, inner) = match Path::new(source).canonicalize() {
            Ok(path) if path.is_file() => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                (path.parent().unwrap_or(&path).to_owned(), format!("./{name}"))
            }
            Ok(_) => {
                return Err(Error::new(format!("`{source}` is not a file")).help(
                    "give a script, or the `.wasm` file that `gradebox plugin build` makes",
                ));
            }
            Err(cause) if source.parse::<Source>().is_ok_and(|source| source.path().is_some()) => {
                return Err(Error::io("read", Path::new(source), &cause));
            }
            Err(_) => (PathBuf::new(), source.to_owned()),
        };
        let (parsed, supply) = (inner.parse::<Source>()?, self.supply(None));
        let shown = if parsed.remote().is_some() { parsed.to_string() } else { source.into() };
        let mut found = parsed.resolve(&Folder::open_ambient(&folder)?, None, &supply)?;
        supply.resolve_wheels(&mut found.code, &shown, Freshness::Remembered)?;
        supply.fetch_wheels(&mut found.code)?;
        Ok((found, shown))
    }
}
