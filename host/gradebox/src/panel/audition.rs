//! All that can be refused of a plugin's settings before it grades anything.

use gradebox_sandbox::{Capability, Description, Grader, Plugin, Role};
use gradebox_suite::{Hidden, Rules};

use crate::load::{Ready, unwrap_outcome};
use crate::{Error, Json, Result};

/// A plugin that the suite allows all that it needs.
pub(crate) struct Audition {
    pub(crate) description: Description,
    plugin: Plugin,
    limits: gradebox_sandbox::Limits,
    /// The keys of its config, if it allows no others.
    known_keys: Option<Vec<String>>,
}

impl Audition {
    pub(crate) fn new(ready: &Ready, role: Role, rules: &Rules) -> Result<Self> {
        let description = ready.describe(role)?;
        let is_allowed = |need: &&Capability| match need {
            Capability::Transcript => rules.shows(Hidden::Transcript),
            Capability::Files => !rules.grant.files.is_empty(),
            Capability::Workspace => !rules.grant.workspace.is_empty(),
            Capability::Judge | Capability::Exec => false,
        };
        if let Some(need) = description.needs.iter().find(|need| !is_allowed(need)) {
            return Err(Error::new(format!(
                "the plugin needs `{need}`, which the suite does not allow"
            ))
            .help(need.remedy()));
        }
        let known_keys = description.config_schema.as_deref().and_then(closed_keys);
        Ok(Self { plugin: ready.plugin.clone(), limits: ready.limits, description, known_keys })
    }

    /// Gives an unknown key with its error. The plugin could refuse it too, but not point at it.
    pub(crate) fn check_keys(&self, config: &Json) -> Result<(), (String, Error)> {
        let Some(known) = &self.known_keys else { return Ok(()) };
        match config.fields().into_keys().find(|key| !known.contains(key)) {
            Some(key) => Err((
                key.clone(),
                Error::unknown("config key", &key, known.iter().map(String::as_str)),
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn accept(&self, config: &Json) -> Result<Grader> {
        unwrap_outcome(self.plugin.grader(config.as_str(), &self.limits))
    }
}

fn closed_keys(schema: &str) -> Option<Vec<String>> {
    let schema = Json::parse(schema).ok()?.fields();
    let is_closed = schema.get("additionalProperties")?.as_str() == "false"
        && !schema.contains_key("patternProperties");
    is_closed.then(|| {
        schema.get("properties").map(Json::fields).unwrap_or_default().into_keys().collect()
    })
}
