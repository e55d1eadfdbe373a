use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use super::{Lock, LockedGrader};
use crate::error::shorten;
use crate::{Digest, Json, Pin};

/// One difference between two revisions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// `grader`, `file` or `case`.
    pub kind: &'static str,
    /// Its name, path or id.
    pub name: String,
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    /// What about it changed, from what to what.
    pub details: Vec<String>,
}

impl Lock {
    /// What differs in `newer` and can move a verdict: graders, then files, then cases.
    pub fn changes(&self, newer: &Self) -> Vec<Change> {
        let short =
            |pin: &Pin| pin.digest().map_or_else(|| pin.to_string(), |digest| digest.short());
        let mut changes = compare("grader", &self.graders, &newer.graders, grader_details);
        changes.extend(compare("file", &self.files, &newer.files, |old, new| {
            Vec::from_iter((old != new).then(|| format!("{} → {}", short(old), short(new))))
        }));
        changes.extend(compare("case", &self.cases, &newer.cases, digest_details));
        changes
    }
}

fn compare<T>(
    kind: &'static str,
    old: &BTreeMap<String, T>,
    new: &BTreeMap<String, T>,
    details: impl Fn(&T, &T) -> Vec<String>,
) -> Vec<Change> {
    let change =
        |name: &String, change, details| Change { kind, name: name.clone(), change, details };
    let kept_or_removed =
        old.iter().filter_map(|(name, old)| match new.get(name).map(|new| details(old, new)) {
            None => Some(change(name, "removed", Vec::new())),
            Some(details) => (!details.is_empty()).then(|| change(name, "changed", details)),
        });
    let added = new.keys().filter(|name| !old.contains_key(*name));
    kept_or_removed.chain(added.map(|name| change(name, "added", Vec::new()))).collect()
}

fn digest_details(old: &Digest, new: &Digest) -> Vec<String> {
    Vec::from_iter((old != new).then(|| format!("{} → {}", old.short(), new.short())))
}

fn grader_details(old: &LockedGrader, new: &LockedGrader) -> Vec<String> {
    let mut details = Vec::new();
    if old.plugin.digest != new.plugin.digest {
        let describe = |grader: &LockedGrader| match &grader.plugin {
            pin if pin.is_standard() => format!("{pin} {}", pin.digest.short()),
            pin => pin.digest.short(),
        };
        details.push(format!("{}: {} → {}", new.source, describe(old), describe(new)));
    }
    if let Some((old, new)) = old.script.as_ref().zip(new.script.as_ref()) {
        let mut parts = compare("module", &old.modules, &new.modules, digest_details);
        // Wheels are chosen anew only after the script has changed, which has been said.
        if old.requirements == new.requirements || !new.wheels.is_empty() {
            parts.extend(compare("wheel", &old.wheels, &new.wheels, digest_details));
        }
        details.extend(parts.iter().map(ToString::to_string));
        if (old.language, &old.runtime) != (new.language, &new.runtime) {
            details.push(format!(
                "runtime: {:?} on {} → {:?} on {}",
                old.language, old.runtime, new.language, new.runtime
            ));
        }
    }
    let (old, new) = (settings(old), settings(new));
    let show = |value: Option<&Json>| value.map_or("unset".into(), |value| shorten(value.as_str()));
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        if old.get(key) != new.get(key) {
            details.push(format!("{key}: {} → {}", show(old.get(key)), show(new.get(key))));
        }
    }
    details
}

/// Each setting under its dotted name, such as `config.mode`.
fn settings(grader: &LockedGrader) -> BTreeMap<String, Json> {
    let mut rules = Json::new(&grader.rules).expect("rules are plain data").fields();
    rules.insert("config".into(), grader.rules.config.clone());
    let mut settings = BTreeMap::new();
    for (key, value) in rules {
        if value.as_str().starts_with('{') {
            settings.extend(
                value.fields().into_iter().map(|(inner, value)| (format!("{key}.{inner}"), value)),
            );
        } else {
            settings.insert(key, value);
        }
    }
    settings
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.change == "changed" { "has" } else { "was" };
        write!(f, "{} `{}` {verb} {}", self.kind, self.name, self.change)
    }
}
