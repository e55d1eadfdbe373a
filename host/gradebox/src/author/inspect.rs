use gradebox_sandbox::Role;
use gradebox_suite::{Code, Found, Limits, ScriptPin};
use semver::Version;
use serde::Serialize;

use crate::load::check_tag;
use crate::{Digest, Gradebox, Json, Result};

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
    /// Of its file.
    pub digest: Digest,
    /// Of its file, in bytes.
    pub size: usize,
    /// `grader`, `generator` or both.
    pub roles: Vec<String>,
    /// The capabilities that its bytes import, or its runtime's.
    pub capabilities: Vec<String>,
    /// Those that it says it cannot work without.
    pub needs: Vec<String>,
    /// Every interface that it can call.
    pub imports: Vec<String>,
    /// Every interface that it has, if it is a component.
    pub exports: Vec<String>,
    /// The JSON Schema of its config.
    pub config_schema: Option<Json>,
    /// For a script, all else that a lock would pin.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub script: Option<ScriptPin>,
}

impl Gradebox {
    /// Describes the plugin that `source` names, as `use` would, or by any path.
    pub fn inspect(&self, source: &str) -> Result<PluginInfo> {
        let (found, shown) = self.find_ambient(source)?;
        self.describe(&found, &shown)
    }

    pub(crate) fn describe(&self, Found { code, tag }: &Found, source: &str) -> Result<PluginInfo> {
        let limits = Limits::default_for(code.script().is_some());
        let ready = self.load(code, source, &limits)?;
        let (plugin, roles) = (&ready.plugin, ready.roles());
        let description = ready.describe(roles.first().copied().unwrap_or(Role::Grader))?;
        check_tag(tag.as_ref(), &description.version)?;
        let schema = description.config_schema.map(|schema| Json::parse(&schema)).transpose();
        Ok(PluginInfo {
            name: description.name,
            version: description.version,
            summary: description.summary,
            digest: code.digest(),
            size: match code {
                Code::Script(script) => script.blobs[&script.digest].len(),
                _ => code.component().len(),
            },
            roles: roles.iter().map(ToString::to_string).collect(),
            capabilities: plugin.reach().iter().map(ToString::to_string).collect(),
            needs: description.needs.iter().map(ToString::to_string).collect(),
            imports: plugin.imports().into_iter().collect(),
            exports: plugin.exports(),
            config_schema: schema.map_err(|error| error.within("the plugin's config schema"))?,
            script: code.script().cloned(),
        })
    }
}
