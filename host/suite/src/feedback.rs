//! The scores that people and evaluators give a trace in production, and the rules that make verdicts of them.

use std::fmt;
use std::str::FromStr;

use gradebox_core::{Error, Result};
use serde_json::{Value, json};

/// One score of a trace. It has a number, a label or both.
#[derive(Clone, Debug)]
pub struct FeedbackScore {
    /// What was scored, such as `toxicity`.
    pub name: String,
    /// The score. Only its user knows whether more is better.
    pub number: Option<f64>,
    /// The score as a word, such as `thumbs-down`.
    pub label: Option<String>,
    /// Why it was given.
    pub comment: String,
}

impl FeedbackScore {
    /// Returns the label, or else the number.
    pub fn to_json(&self) -> Value {
        self.label.as_ref().map_or(json!(self.number), |label| json!(label))
    }
}

/// A test of a trace's scores, such as `helpfulness<0.5` or `feedback=thumbs-down`.
#[derive(Clone, Debug)]
pub struct ScoreRule {
    /// The name of the score that is tested.
    pub name: String,
    operator: &'static str,
    value: String,
}

impl ScoreRule {
    /// Whether `score` has this rule's name, and passes its test.
    pub fn holds_for(&self, score: &FeedbackScore) -> bool {
        let order = score
            .number
            .zip(self.value.parse::<f64>().ok())
            .and_then(|(own, given)| own.partial_cmp(&given));
        let is_label =
            score.label.as_ref().is_some_and(|label| label.eq_ignore_ascii_case(&self.value));
        let is_equal = is_label || order.is_some_and(|order| order.is_eq());
        score.name == self.name
            && match self.operator {
                "=" | "==" => is_equal,
                "!=" => !is_equal,
                "<" => order.is_some_and(|order| order.is_lt()),
                "<=" => order.is_some_and(|order| order.is_le()),
                ">" => order.is_some_and(|order| order.is_gt()),
                _ => order.is_some_and(|order| order.is_ge()),
            }
    }
}

impl FromStr for ScoreRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let split = |operator| {
            text.split_once(operator).map(|(name, value)| (name.trim(), operator, value.trim()))
        };
        match ["<=", ">=", "!=", "==", "<", ">", "="].into_iter().find_map(split) {
            Some((name, operator, value))
                if !name.is_empty()
                    && (value.parse::<f64>().is_ok()
                        || !(value.is_empty() || operator.contains(['<', '>']))) =>
            {
                Ok(Self { name: name.into(), operator, value: value.into() })
            }
            _ => Err(Error::new(
                "give a score's name and a test, such as `helpfulness<0.5` or `feedback=bad`",
            )),
        }
    }
}

impl fmt::Display for ScoreRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.name, self.operator, self.value)
    }
}
