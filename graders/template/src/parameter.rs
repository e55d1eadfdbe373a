//! The values that a parameter can take.

use std::collections::BTreeMap;

use gradebox_sdk::{Json, Result};
use num_bigint::BigInt;
use num_traits::Signed;

use crate::number::{self, Number};
use crate::random::Random;
use crate::value::{Type, Types, Value};
use crate::{At, config};

/// One value of a parameter.
#[derive(Clone)]
pub(crate) struct Choice {
    pub(crate) json: Json,
    /// The parameter's name with its value, or a name such as `who.pronoun` for each field.
    pub(crate) names: BTreeMap<String, Value>,
}

impl Choice {
    pub(crate) fn read(name: &str, json: &Json) -> Result<Self> {
        let fields = match json.parse::<BTreeMap<String, Json>>() {
            Ok(record) => record.into_iter().map(|(key, x)| (format!("{name}.{key}"), x)).collect(),
            Err(_) => vec![(name.to_owned(), json.clone())],
        };
        let names = fields.into_iter().map(|(name, json)| Ok((name, Value::read(&json)?)));
        Ok(Self { json: json.clone(), names: names.collect::<Result<_>>()? })
    }

    /// Refuses a value that expressions could not use in place of the others.
    pub(crate) fn fitting(self, wanted: &Types) -> Result<Self> {
        if self.types() == *wanted {
            return Ok(self);
        }
        let wanted: Vec<_> = wanted.iter().map(|(name, kind)| format!("`{name}` {kind}")).collect();
        let json = self.json.raw();
        Err(format!("{json} is unlike the other values, which make {}", wanted.join(", ")).into())
    }

    fn types(&self) -> Types {
        self.names.iter().map(|(name, value)| (name.clone(), value.kind())).collect()
    }
}

pub(crate) enum Parameter {
    Range {
        min: Number,
        step: Number,
        count: BigInt,
        places: u8,
    },
    /// Never empty.
    Choices(Vec<Choice>),
}

impl Parameter {
    pub(crate) fn new(name: &str, config: &config::Parameter) -> Result<Self> {
        match (&config.choices, &config.min, &config.max, &config.step, config.places) {
            (Some(choices), None, None, None, None) => {
                let types =
                    Choice::read(name, choices.first().ok_or("`choices` is empty")?)?.types();
                let choices = choices.iter().map(|json| Choice::read(name, json)?.fitting(&types));
                choices.collect::<Result<_>>().map(Self::Choices)
            }
            (None, Some(min), Some(max), step, places) => {
                Self::range(min, max, step.as_ref(), places.unwrap_or(0))
            }
            _ => {
                Err("give `min` and `max` (perhaps with `step` and `places`), or `choices`".into())
            }
        }
    }

    fn range(min: &Json, max: &Json, step: Option<&Json>, places: u8) -> Result<Self> {
        let unit = number::ten_to(-i32::from(places))?;
        let read = |json: &Json| -> Result<Number> {
            let number = number::read(json.raw())?;
            let refusal = || format!("{} has over {places} places: raise `places`", json.raw());
            Ok((&number / &unit).is_integer().then_some(number).ok_or_else(refusal)?)
        };
        let (min, max) = (read(min).at("min")?, read(max).at("max")?);
        let step = step.map_or_else(|| Ok(unit.clone()), read).at("step")?;
        if min > max || !step.is_positive() {
            return Err("`min` must be at most `max`, and `step` above 0".into());
        }
        Ok(Self::Range { count: ((max - &min) / &step).to_integer() + 1, min, step, places })
    }

    pub(crate) fn types(&self, name: &str) -> Types {
        match self {
            Self::Range { .. } => [(name.to_owned(), Type::Number)].into(),
            Self::Choices(choices) => choices[0].types(),
        }
    }

    pub(crate) fn draw(&self, name: &str, random: Random) -> Result<Choice> {
        Ok(match self {
            Self::Range { min, step, count, .. } => {
                let number = min + step * random.below(count);
                let json = serde_json::from_str(&number::write(&number, 0))?;
                Choice { json, names: [(name.to_owned(), Value::Number(number))].into() }
            }
            Self::Choices(choices) => choices[random.position(choices.len())].clone(),
        })
    }
}
