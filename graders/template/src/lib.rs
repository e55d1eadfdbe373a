//! `std/template`: generates cases from a text with parameters and an exactly computed answer.

mod config;
mod expression;
mod level;
mod number;
mod parameter;
mod parse;
mod random;
mod sample;
mod text;
mod value;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use gradebox_sdk::{Case, Draw, Error, Json, Result};

use crate::config::Config;
use crate::expression::Expression;
use crate::level::Level;
use crate::random::Random;
use crate::value::Value;

gradebox_sdk::generator!(generate, name = "std/template", setup = Template::new);

/// The fewest letters and digits that `std/canary` searches for.
const SHORTEST_CANARY: usize = 4;

struct Template {
    /// Never empty: with no `levels` there is one, which has no name.
    levels: Vec<Level>,
    tags: Vec<String>,
    canary: Option<String>,
}

impl Template {
    fn new(config: Config) -> Result<Self> {
        if let Some(canary) = &config.canary
            && canary.chars().filter(|c| c.is_alphanumeric()).count() < SHORTEST_CANARY
        {
            return Err(format!("`canary` needs {SHORTEST_CANARY} letters or digits").into());
        }
        let (mut levels, mut names) = (Vec::new(), BTreeSet::new());
        for level in &config.levels {
            let name = &level.name;
            if name.is_empty() || !names.insert(name) {
                return Err(format!("level `{name}`: give each level a name of its own").into());
            }
            // Otherwise a misspelt name would leave the level as easy as the template.
            if let Some(new) = level.parameters.keys().find(|&key| {
                !config.parameters.contains_key(key)
                    && !config.levels.iter().all(|other| other.parameters.contains_key(key))
            }) {
                let advice = "declare it in `parameters`, or in every level";
                return Err(format!("level `{name}`: unknown parameter `{new}`; {advice}").into());
            }
            levels.push(Level::new(&config, Some(level)).map_err(|x| in_level(Some(name), x))?);
        }
        if levels.is_empty() {
            levels.push(Level::new(&config, None)?);
        }
        Ok(Self { levels, tags: config.tags, canary: config.canary })
    }

    fn case(&self, level: &Level, seed: u64) -> Result<Case> {
        let drawn = sample::parameters(level, seed)?;
        let mut scope = sample::scope(level, &drawn);
        scope.extend(self.canary.clone().map(|text| ("canary".into(), Ok(Value::Text(text)))));
        let parameters: BTreeMap<_, _> = drawn.iter().map(|(name, x)| (name, &x.json)).collect();
        let parameters = Json::new(parameters);
        let with_values = |error| {
            format!("{error}, with {}; add a constraint that rules this out", parameters.raw())
        };

        // No parameter can have this name, so the stream is the wording's own.
        let wording = Random::new(seed, "#wording", 0).position(level.wordings.len());
        let answer = Expression::Name("answer".into()).evaluate(&scope);
        let expected = answer.map_err(with_values).at("answer")?.to_string();
        let input = level.wordings[wording].fill(&scope, level).map_err(with_values).at("input")?;
        let mut case = Case::new(input).with("expected", expected);
        if let Some(text) = &level.reference {
            let reference = text.fill(&scope, level).map_err(with_values).at("reference")?;
            case = case.with("reference", reference);
        }

        let mut metadata = BTreeMap::from([("parameters", parameters)]);
        metadata.extend((level.wordings.len() > 1).then(|| ("wording", Json::new(wording))));
        metadata.extend(level.name.as_ref().map(|name| ("level", Json::new(name))));
        metadata.extend(self.canary.as_ref().map(|canary| ("canary", Json::new(canary))));
        let tags: BTreeSet<_> = self.tags.iter().chain(&level.name).collect();
        Ok(case.with("tags", tags).with("metadata", metadata))
    }
}

fn generate(template: &Template, draw: &Draw) -> Result<Case> {
    let level = &template.levels[draw.index as usize % template.levels.len()];
    template.case(level, draw.seed).map_err(|error| in_level(level.name.as_ref(), error))
}

fn in_level(name: Option<&String>, error: Error) -> Error {
    match name {
        Some(name) => format!("level `{name}`: {error}").into(),
        None => error,
    }
}

/// Says where in the config an error is.
trait At<T> {
    fn at(self, place: &str) -> Result<T>;
}

impl<T, E: Display> At<T> for Result<T, E> {
    fn at(self, place: &str) -> Result<T> {
        self.map_err(|error| format!("`{place}`: {error}").into())
    }
}
