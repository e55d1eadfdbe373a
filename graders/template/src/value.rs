//! What an expression comes to.

use std::collections::BTreeMap;
use std::fmt;

use gradebox_sdk::{Json, Result};

use crate::number::{self, Number};

/// The values of names, or why a derived one has none. A record's field is a name: `who.pronoun`.
pub(crate) type Scope = BTreeMap<String, Result<Value, String>>;
pub(crate) type Types = BTreeMap<String, Type>;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) enum Value {
    Number(Number),
    Text(String),
    Boolean(bool),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Number,
    Text,
    Boolean,
}

impl Value {
    pub(crate) fn read(json: &Json) -> Result<Self> {
        match json.raw().chars().next() {
            Some('"') => json.parse().map(Self::Text),
            Some('t' | 'f') => json.parse().map(Self::Boolean),
            Some('-' | '0'..='9') => number::read(json.raw()).map(Self::Number),
            _ => Err(format!("{} is not a text, a number or a boolean", json.raw()).into()),
        }
    }

    pub(crate) fn kind(&self) -> Type {
        match self {
            Self::Number(_) => Type::Number,
            Self::Text(_) => Type::Text,
            Self::Boolean(_) => Type::Boolean,
        }
    }

    pub(crate) fn into_number(self) -> Result<Number> {
        match self {
            Self::Number(number) => Ok(number),
            other => Err(format!("`{other}` is not a number").into()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => f.write_str(&number::write(number, 0)),
            Self::Text(text) => f.write_str(text),
            Self::Boolean(truth) => f.write_str(if *truth { "True" } else { "False" }),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Number => "a number",
            Self::Text => "a text",
            Self::Boolean => "a condition (such as `a != 0`)",
        })
    }
}
