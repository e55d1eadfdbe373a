//! The template as one difficulty level has it, with every name and type checked.

use std::collections::{BTreeMap, BTreeSet};

use gradebox_sdk::Result;

use crate::config::{self, Config, Wordings};
use crate::expression::Expression;
use crate::parameter::{Choice, Parameter};
use crate::text::Text;
use crate::value::{Type, Types};
use crate::{At, parse};

pub(crate) struct Level {
    pub(crate) name: Option<String>,
    pub(crate) parameters: BTreeMap<String, Parameter>,
    pub(crate) fixed: BTreeMap<String, Choice>,
    /// Each comes after those that it uses. `answer` is among them.
    pub(crate) derived: Vec<Formula>,
    pub(crate) groups: Vec<Group>,
    /// Never empty.
    pub(crate) wordings: Vec<Text>,
    pub(crate) reference: Option<Text>,
}

pub(crate) struct Formula {
    /// A derived value's name, or a constraint as it is written.
    pub(crate) label: String,
    pub(crate) expression: Expression,
    /// Those that it depends on, directly or not.
    pub(crate) parameters: BTreeSet<String>,
}

/// Parameters that constraints tie together. A failed constraint redraws these and no others.
pub(crate) struct Group {
    pub(crate) parameters: BTreeSet<String>,
    pub(crate) constraints: Vec<Formula>,
}

impl Level {
    pub(crate) fn new(config: &Config, level: Option<&config::Level>) -> Result<Self> {
        let overrides = level.into_iter().flat_map(|level| &level.parameters);
        let mut parameters = BTreeMap::new();
        for (name, parameter) in config.parameters.iter().chain(overrides) {
            let parameter = check_name(name).and_then(|()| Parameter::new(name, parameter));
            parameters.insert(name.clone(), parameter.at(&format!("parameters.{name}"))?);
        }
        let mut fixed = BTreeMap::new();
        for (name, json) in config.fixed.iter().flatten() {
            let key = format!("fixed.{name}");
            let parameter = parameters.get(name).ok_or("no parameter has this name").at(&key)?;
            let choice = Choice::read(name, json).and_then(|x| x.fitting(&parameter.types(name)));
            fixed.insert(name.clone(), choice.at(&key)?);
        }

        let mut types = parameters.iter().flat_map(|(name, x)| x.types(name)).collect();
        let derived = derive(config, &parameters, &mut types)?;
        let alone =
            |name: &String| Group { parameters: [name.clone()].into(), constraints: vec![] };
        let mut groups = parameters.keys().map(alone).collect();
        let constraints = level.and_then(|level| level.constraints.as_ref());
        for source in constraints.unwrap_or(&config.constraints) {
            let expression = parse::whole(source).at(source).at("constraints")?;
            expression.require(Type::Boolean, "constraints", &types).at(source)?;
            tie(&mut groups, Formula::new(source, expression, &derived));
        }

        // A reference that held the canary would fail `std/canary`, so only the input can name it.
        let reference = config.reference.as_ref().map(|text| Text::new(text, &types));
        let reference = reference.transpose().at("reference")?;
        types.extend(config.canary.as_ref().map(|_| ("canary".to_owned(), Type::Text)));
        let wordings = match &config.input {
            Wordings::One(text) => Text::new(text, &types).map(|text| vec![text]),
            Wordings::Many(texts) if texts.is_empty() => Err("the list is empty".into()),
            Wordings::Many(texts) => texts.iter().map(|text| Text::new(text, &types)).collect(),
        };
        let (name, wordings) = (level.map(|level| level.name.clone()), wordings.at("input")?);
        Ok(Self { name, parameters, fixed, derived, groups, wordings, reference })
    }

    /// The decimal places that a name is shown with, at least.
    pub(crate) fn places(&self, name: &str) -> u8 {
        if let Some(Parameter::Range { places, .. }) = self.parameters.get(name) {
            *places
        } else {
            0
        }
    }
}

impl Formula {
    fn new(label: &str, expression: Expression, derived: &[Self]) -> Self {
        let mut parameters = BTreeSet::new();
        for name in expression.names() {
            match derived.iter().find(|formula| formula.label == name) {
                Some(formula) => parameters.extend(formula.parameters.iter().cloned()),
                None => parameters.extend(name.split('.').next().map(String::from)),
            }
        }
        Self { label: label.into(), expression, parameters }
    }
}

fn check_name(name: &str) -> Result<()> {
    if parse::KEYWORDS.contains(&name) || ["answer", "canary"].contains(&name) {
        return Err("this name is reserved: choose another".into());
    }
    let is_word = name.starts_with(parse::starts_name)
        && name.chars().all(|c| parse::starts_name(c) || c.is_ascii_digit());
    if is_word {
        Ok(())
    } else {
        Err("a name is an ASCII letter, then letters, digits or `_`".into())
    }
}

/// Puts the derived values and the answer in order of dependency, and adds their types.
fn derive(
    config: &Config,
    parameters: &BTreeMap<String, Parameter>,
    types: &mut Types,
) -> Result<Vec<Formula>> {
    let key = |name: &str| if name == "answer" { name.into() } else { format!("derived.{name}") };
    let mut waiting = BTreeMap::from([("answer", parse::whole(&config.answer).at("answer")?)]);
    for (name, source) in &config.derived {
        check_name(name).at(&format!("derived.{name}"))?;
        if parameters.contains_key(name) {
            return Err("a parameter has this name: rename one of them").at(&key(name));
        }
        waiting.insert(name, parse::whole(source).at(&key(name))?);
    }
    let mut ordered = Vec::new();
    while let Some(&first) = waiting.keys().next() {
        let (mut name, mut path) = (first, vec![first]);
        while let Some((&used, _)) =
            waiting[name].names().into_iter().find_map(|used| waiting.get_key_value(used))
        {
            if let Some(start) = path.iter().position(|&seen| seen == used) {
                let cycle = path[start..].join(" -> ");
                return Err(format!("it depends on itself: {cycle} -> {used}")).at(&key(used));
            }
            path.push(used);
            name = used;
        }
        if let Some(expression) = waiting.remove(name) {
            types.insert(name.into(), expression.check(types).at(&key(name))?);
            ordered.push(Formula::new(name, expression, &ordered));
        }
    }
    Ok(ordered)
}

/// Merges the groups that a constraint reaches.
fn tie(groups: &mut Vec<Group>, constraint: Formula) {
    let mut merged = Group { parameters: BTreeSet::new(), constraints: Vec::new() };
    for group in groups.extract_if(.., |x| !x.parameters.is_disjoint(&constraint.parameters)) {
        merged.parameters.extend(group.parameters);
        merged.constraints.extend(group.constraints);
    }
    merged.constraints.push(constraint);
    groups.push(merged);
}
