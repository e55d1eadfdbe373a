//! Conditions on a count.

use serde::Deserialize;

use crate::check::{Outcome, require};

/// How a count must compare with the number in the instruction.
#[derive(Clone, Copy, Deserialize)]
pub(crate) enum Relation {
    #[serde(rename = "less than")]
    LessThan,
    #[serde(rename = "at least")]
    AtLeast,
    #[serde(skip)]
    Exactly,
}

impl Relation {
    pub(crate) fn check(self, what: &str, found: usize, wanted: usize) -> Outcome {
        let (holds, words) = match self {
            Self::LessThan => (found < wanted, "less than"),
            Self::AtLeast => (found >= wanted, "at least"),
            Self::Exactly => (found == wanted, "exactly"),
        };
        require(holds, format!("{what}: {found}, wanted {words} {wanted}"))
    }
}
