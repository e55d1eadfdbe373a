//! Where a plugin comes from: what `use` says.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use gradebox_released::Release;
use semver::{Version, VersionReq};

use crate::{
    Blobs, Digest, Error, Folder, Language, LockedPlugin, PluginPin, Result, Script, ScriptPin,
};

/// A plugin, as a suite asks for it.
#[derive(Clone, Debug)]
pub struct Source {
    text: String,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Kind {
    Standard { name: String, versions: VersionReq },
    File,
}

/// A plugin's bytes.
#[derive(Clone, Debug)]
pub enum Code {
    /// They ship with gradebox.
    Released(&'static Release),
    /// They were read from a file.
    Component {
        /// Of `bytes`.
        digest: Digest,
        /// The file's content.
        bytes: Arc<[u8]>,
    },
    /// A runtime loads them.
    Script(Box<Script>),
}

/// Every standard plugin, sorted by name and then version.
pub fn standard_plugins() -> &'static [Release] {
    gradebox_released::all()
}

impl FromStr for Source {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let kind = if text.contains("://") {
            return Err(Error::new("this version of gradebox cannot fetch a plugin")
                .help("put its file in the suite's folder, and give its path"));
        } else if text.starts_with("std/") {
            let (name, versions) = text.split_once('@').unwrap_or((text, "*"));
            let exact = if Version::parse(versions).is_ok() { "=" } else { "" };
            let versions = format!("{exact}{versions}").parse().map_err(|_| {
                Error::new(format!("`{versions}` is not a version")).help(format!(
                    "write `{name}@1` for any 1.x, or `{name}@1.0.0` for just that one"
                ))
            })?;
            Kind::Standard { name: name.to_owned(), versions }
        } else if text.split('@').next().is_some_and(|name| name.contains('.'))
            || text.contains('/')
        {
            Kind::File
        } else {
            let name = text.split('@').next().unwrap_or_default();
            let message = format!("unknown plugin `{text}`");
            return Err(Error { message, ..unknown_standard(&format!("std/{name}")) });
        };
        Ok(Self { text: text.to_owned(), kind })
    }
}

impl Source {
    /// The path, if it is a file.
    pub fn path(&self) -> Option<&str> {
        matches!(self.kind, Kind::File).then_some(&self.text)
    }

    /// What it is written in, if it is a script.
    pub fn language(&self) -> Option<Language> {
        Language::of(self.path()?)
    }

    /// Finds the plugin. What is already `locked` is kept while it fits, so that a new gradebox
    /// moves no suite by itself.
    pub fn resolve<T>(&self, folder: &Folder, locked: Option<&LockedPlugin<T>>) -> Result<Code> {
        let (name, versions) = match (&self.kind, self.language()) {
            (Kind::Standard { name, versions }, _) => (name, versions),
            (Kind::File, None) => return Ok(Code::from_bytes(folder.read(&self.text)?.into())),
            (Kind::File, Some(language)) => {
                let locked = locked.and_then(|locked| locked.script.as_ref());
                return Ok(Code::Script(Box::new(Script::read(
                    folder, &self.text, language, locked,
                )?)));
            }
        };
        let locked = locked.map(|locked| &locked.plugin);
        if let Some(pin) = locked.filter(|pin| pin.name == *name && versions.matches(&pin.version))
        {
            return Code::released(pin);
        }
        let named: Vec<_> =
            standard_plugins().iter().filter(|release| release.name == *name).collect();
        if named.is_empty() {
            return Err(unknown_standard(name));
        }
        let newest = named.iter().rfind(|release| versions.matches(&release.version));
        newest.map(|release| Code::Released(release)).ok_or_else(|| {
            let known: Vec<_> = named.iter().map(|release| release.version.to_string()).collect();
            Error::new(format!("this gradebox has no `{}`", self.text))
                .help(format!("use version {}, or upgrade gradebox", known.join(" or ")))
        })
    }
}

fn unknown_standard(name: &str) -> Error {
    let mut names: Vec<_> =
        standard_plugins().iter().map(|release| release.name.as_str()).collect();
    names.dedup();
    Error::unknown("plugin", name, names)
}

/// The standard plugin that `pin` names. Its digest is this binary's, whatever the pin says.
pub(crate) fn released(pin: &PluginPin) -> Result<&'static Release> {
    let is_pinned = |release: &&Release| release.name == pin.name && release.version == pin.version;
    standard_plugins().iter().find(is_pinned).ok_or_else(|| {
        Error::new(format!("the lock asks for `{pin}`, which this gradebox does not have"))
            .help("upgrade gradebox")
    })
}

/// The runtime that `pin` names, if gradebox released it with that very digest.
pub(crate) fn released_runtime(pin: &PluginPin) -> Result<&'static Release> {
    Some(released(pin)?)
        .filter(|release| release.is_runtime() && pin_of(release) == *pin)
        .ok_or_else(|| {
            Error::new(format!("`{pin}` is pinned to a runtime that gradebox did not release"))
        })
}

pub(crate) fn pin_of(release: &Release) -> PluginPin {
    let digest = release.digest.parse().expect("a test checks the index");
    PluginPin { name: release.name.clone(), version: release.version.clone(), digest }
}

impl Code {
    /// The content of a `.wasm` file, which may be a copy of a released one.
    pub fn from_bytes(bytes: Arc<[u8]>) -> Self {
        let digest = Digest::of(&bytes);
        let released = standard_plugins().iter().find(|release| pin_of(release).digest == digest);
        released.map_or(Self::Component { digest, bytes }, Self::Released)
    }

    /// The standard plugin that `pin` names. Its digest is this binary's, whatever the pin says.
    pub fn released(pin: &PluginPin) -> Result<Self> {
        released(pin).map(Self::Released)
    }

    /// Of its own file.
    pub fn digest(&self) -> Digest {
        self.pin().digest
    }

    /// What is known of it without running it.
    pub fn pin(&self) -> PluginPin {
        let digest = match self {
            Self::Released(release) => return pin_of(release),
            Self::Component { digest, .. } => *digest,
            Self::Script(script) => script.digest,
        };
        PluginPin { name: String::new(), version: Version::new(0, 0, 0), digest }
    }

    /// All else that is pinned, if it is a script.
    pub fn script(&self) -> Option<&ScriptPin> {
        match self {
            Self::Script(script) => Some(&script.pin),
            Self::Released(_) | Self::Component { .. } => None,
        }
    }

    /// What a run folder must keep of it. Every gradebox has the released ones.
    pub fn blobs(&self) -> Blobs {
        match self {
            Self::Released(_) => Blobs::new(),
            Self::Component { digest, bytes } => [(*digest, Arc::clone(bytes))].into(),
            Self::Script(script) => script.blobs.clone(),
        }
    }

    /// Its WebAssembly, which for a script is the runtime's. A released one is decompressed.
    pub fn component(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Released(release) => Cow::Owned(release.component()),
            Self::Component { bytes, .. } => Cow::Borrowed(bytes),
            Self::Script(script) => Cow::Owned(script.runtime.component()),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
