//! Loading one plugin, and asking it what it is.

use std::path::Path;

use gradebox_sandbox::{self as sandbox, Description, Origin, Outcome, Plugin, Role};
use gradebox_suite::{Code, Folder, Limits, Source};
use semver::Version;
use serde::Serialize;

use crate::{Digest, Error, Event, Gradebox, Json, Result};

/// What a plugin is, and the most that it can ask for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PluginInfo {
    /// Its own word. Only a released plugin's starts with `std/`.
    pub name: String,
    /// Its own word.
    pub version: Version,
    /// One line for people.
    pub summary: String,
    /// Of its bytes.
    pub digest: Digest,
    /// In bytes.
    pub size: usize,
    /// `grader`, `generator` or both.
    pub roles: Vec<String>,
    /// The capabilities that its bytes import.
    pub capabilities: Vec<String>,
    /// Those that it says it cannot work without.
    pub needs: Vec<String>,
    /// Every interface that it can call.
    pub imports: Vec<String>,
    /// The JSON Schema of its config.
    pub config_schema: Option<Json>,
}

impl Gradebox {
    /// Describes the plugin that `source` names, as `use` would, or by any path.
    pub fn inspect(&self, source: &str) -> Result<PluginInfo> {
        let code = find(source)?;
        let plugin = self.load(&code, source)?;
        let roles = plugin.roles();
        let role = roles.first().copied().unwrap_or(Role::Grader);
        let description = self.describe(&plugin, &code, role, &Limits::default())?;
        let schema = description.config_schema.map(|schema| Json::parse(&schema)).transpose();
        Ok(PluginInfo {
            name: description.name,
            version: description.version,
            summary: description.summary,
            digest: code.digest(),
            size: code.bytes().len(),
            roles: roles.iter().map(ToString::to_string).collect(),
            capabilities: plugin.reach().iter().map(ToString::to_string).collect(),
            needs: description.needs.iter().map(ToString::to_string).collect(),
            imports: plugin.imports().into_iter().collect(),
            config_schema: schema.map_err(|error| error.within("the plugin's config schema"))?,
        })
    }

    /// `source` names the plugin in messages.
    pub(crate) fn load(&self, code: &Code, source: &str) -> Result<Plugin> {
        let origin =
            if matches!(code, Code::Released(_)) { Origin::Released } else { Origin::Stranger };
        let bytes = || {
            self.tell(Event::Compiling(source));
            code.bytes()
        };
        let plugin = self.sandbox.load(&code.digest().0, origin, bytes);
        plugin.map_err(|error| Error::new(format!("`{source}` {}", error.problem)).help(error.help))
    }

    pub(crate) fn describe(
        &self,
        plugin: &Plugin,
        code: &Code,
        role: Role,
        limits: &Limits,
    ) -> Result<Description> {
        let description = unwrap_outcome(plugin.describe(role, &sandbox_limits(limits)))?;
        if description.name.starts_with("std/") && !matches!(code, Code::Released(_)) {
            return Err(Error::new(format!(
                "the plugin calls itself `{}`, but is not one that gradebox released",
                description.name
            ))
            .help("give it a name that does not start with `std/`"));
        }
        Ok(description)
    }
}

/// The user's own path may lead anywhere, unlike a suite's.
fn find(source: &str) -> Result<Code> {
    let (folder, source) = match Path::new(source).canonicalize() {
        Ok(path) if path.is_file() => {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            (path.parent().unwrap_or(&path).to_owned(), format!("./{name}"))
        }
        Err(cause) if source.parse::<Source>().is_ok_and(|source| source.path().is_some()) => {
            return Err(Error::io("read", Path::new(source), &cause));
        }
        _ => (Default::default(), source.to_owned()),
    };
    source.parse::<Source>()?.resolve(&Folder::open_ambient(&folder)?, None)
}

pub(crate) fn sandbox_limits(limits: &Limits) -> sandbox::Limits {
    sandbox::Limits { fuel: limits.fuel, memory: limits.memory, timeout: limits.timeout() }
}

/// The result of a step of set-up, where a failure stops everything.
pub(crate) fn unwrap_outcome<T>(outcome: Outcome<T>) -> Result<T> {
    const LAST_LINES: usize = 10;
    outcome.result.map_err(|failure| {
        let mut lines = failure.message.lines();
        let error = Error::new(lines.next().unwrap_or("the plugin failed, and gave no reason"));
        let logged =
            outcome.log.lines().skip(outcome.log.lines().count().saturating_sub(LAST_LINES));
        lines
            .map(Into::into)
            .chain(logged.map(|line| format!("log: {line}")))
            .fold(error, |error, note: String| error.note(note))
    })
}
