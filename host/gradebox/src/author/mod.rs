//! The plugin author's loop: start one, build it, try it, and see what it is.

mod build;
mod inspect;
mod scaffold;
mod trial;

use std::path::{Path, PathBuf};

use gradebox_suite::{Code, Folder, Source};

pub use self::build::build;
pub use self::inspect::PluginInfo;
pub use self::scaffold::{Template, new_plugin};
pub use self::trial::{Given, Trial, Tried};
use crate::packages::Freshness;
use crate::{Error, Gradebox, Result};

impl Gradebox {
    /// The plugin that `source` names as `use` would. The user's own path may lead anywhere.
    fn find_ambient(&self, source: &str) -> Result<Code> {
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
        let mut code =
            inner.parse::<Source>()?.resolve::<()>(&Folder::open_ambient(&folder)?, None)?;
        self.resolve_wheels(&mut code, source, Freshness::Remembered)?;
        self.fetch_wheels(&mut code)?;
        Ok(code)
    }
}
