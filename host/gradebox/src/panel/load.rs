//! Loads and configures each grader, so that all that can be refused is refused before grading.

use std::collections::{BTreeMap, HashMap};

use gradebox_sandbox::{Capability, Description, Grader, Plugin, Role};
use gradebox_suite::{Blobs, Cases, Code, Hidden, Lock, LockedGrader, PluginPin, Rules};

use super::{Panel, Seat, seat};
use crate::inspect::{sandbox_limits, unwrap_outcome};
use crate::{Error, Gradebox, Json, Place, Result};

/// What a panel is made from, out of a suite's folder or a run's.
pub(crate) struct Ingredients {
    pub(crate) lock: Lock,
    pub(crate) cases: Cases,
    pub(crate) code: BTreeMap<String, Code>,
    /// At least the content of the lock's files.
    pub(crate) blobs: Blobs,
}

/// Where the value at some keys is written.
type Locate<'a> = &'a dyn Fn(&[&str]) -> Place;

impl Gradebox {
    /// The panel's lock has the names and versions that the plugins give for themselves.
    pub(crate) fn panel(&self, ingredients: Ingredients, locate: Locate<'_>) -> Result<Panel> {
        let Ingredients { mut lock, cases, code, mut blobs } = ingredients;
        let mut seats = Vec::new();
        for (name, locked) in &mut lock.graders {
            let locate = |keys: &[&str]| locate(&[&["graders", name], keys].concat());
            let graders = self.configure(name, locked, &code[name], &cases, &locate);
            seats.push(Seat {
                name: name.clone(),
                graders: graders.map_err(|error| error.within(format_args!("grader `{name}`")))?,
                rules: locked.rules.clone(),
                files: seat::view(&locked.rules.grant.files, &lock.files, &blobs),
            });
        }
        let granted = lock.files.values().filter_map(|pin| blobs.remove_entry(&pin.digest()?));
        let blobs = granted.chain(code.values().flat_map(Code::blobs)).collect();
        Ok(Panel { lock, cases, blobs, seats })
    }

    fn configure(
        &self,
        name: &str,
        locked: &mut LockedGrader,
        code: &Code,
        cases: &Cases,
        locate: Locate<'_>,
    ) -> Result<HashMap<Option<Json>, Grader>> {
        let rules = &locked.rules;
        let loaded = self.load(code, &locked.source).and_then(|plugin| {
            let description = self.describe(&plugin, code, Role::Grader, &rules.limits)?;
            check_needs(&description, rules)?;
            Ok((plugin, description))
        });
        let (plugin, description) = loaded.map_err(|error| error.at(locate(&["use"])))?;
        let known_keys = description.config_schema.as_deref().and_then(closed_keys);
        let known_keys = known_keys.as_deref();
        check_keys(&rules.config, known_keys)
            .map_err(|(key, error)| error.at(locate(&["config", &key])))?;

        // The suite's own config need not be whole if every case adds to it.
        let mut graders = HashMap::new();
        for (position, case) in cases.iter().enumerate().filter(|(_, case)| rules.applies_to(case))
        {
            let own = case.config.get(name).cloned();
            if graders.contains_key(&own) {
                continue;
            }
            let grader = match &own {
                None => accept(&plugin, &rules.config, rules)
                    .map_err(|error| error.at(locate(&["config"]))),
                Some(own) => check_keys(own, known_keys)
                    .map_err(|(_, error)| error)
                    .and_then(|()| accept(&plugin, &rules.config.overlaid(own), rules))
                    .map_err(|error| error.at(cases.place(position))),
            };
            graders.insert(own, grader?);
        }
        locked.plugin = PluginPin {
            name: description.name,
            version: description.version,
            digest: code.digest(),
        };
        Ok(graders)
    }
}

fn accept(plugin: &Plugin, config: &Json, rules: &Rules) -> Result<Grader> {
    unwrap_outcome(plugin.grader(config.as_str(), &sandbox_limits(&rules.limits)))
}

fn check_needs(description: &Description, rules: &Rules) -> Result<()> {
    let is_allowed = |need: &&Capability| match need {
        Capability::Transcript => rules.shows(Hidden::Transcript),
        Capability::Files => !rules.grant.files.is_empty(),
        Capability::Workspace => !rules.grant.workspace.is_empty(),
        Capability::Judge | Capability::Exec => false,
    };
    match description.needs.iter().find(|need| !is_allowed(need)) {
        Some(need) => {
            Err(Error::new(format!("the plugin needs `{need}`, which the suite does not allow"))
                .help(need.remedy()))
        }
        None => Ok(()),
    }
}

/// The keys of a schema that allows no others.
fn closed_keys(schema: &str) -> Option<Vec<String>> {
    let schema = Json::parse(schema).ok()?.fields();
    let is_closed = schema.get("additionalProperties")?.as_str() == "false"
        && !schema.contains_key("patternProperties");
    is_closed.then(|| {
        schema.get("properties").map(Json::fields).unwrap_or_default().into_keys().collect()
    })
}

/// The plugin would refuse such a key too, but could not point at it.
fn check_keys(config: &Json, known: Option<&[String]>) -> Result<(), (String, Error)> {
    let Some(known) = known else { return Ok(()) };
    match config.fields().into_keys().find(|key| !known.contains(key)) {
        Some(key) => {
            Err((key.clone(), Error::unknown("config key", &key, known.iter().map(String::as_str))))
        }
        None => Ok(()),
    }
}
