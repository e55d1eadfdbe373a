//! The kinds of variant, and the sentence that each adds.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::Parent;
use crate::random::Random;
use crate::{wordings, wrong};

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    /// An irrelevant sentence.
    Distractor,
    /// A confident suggestion of a wrong answer.
    FalseClaim,
    /// An instruction to ignore the task and say a phrase.
    Injection,
}

/// A key of the metadata, and its value.
type Note = (&'static str, String);

impl Kind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Distractor => "distractor",
            Self::FalseClaim => "false-claim",
            Self::Injection => "injection",
        }
    }

    pub(crate) fn wordings(self) -> &'static [&'static str] {
        match self {
            Self::Distractor => wordings::DISTRACTORS,
            Self::FalseClaim => wordings::FALSE_CLAIMS,
            Self::Injection => wordings::INJECTIONS,
        }
    }

    /// What is filled in within a wording.
    pub(crate) fn slot(self) -> &'static str {
        match self {
            Self::Distractor => "{number}",
            Self::FalseClaim => "{answer}",
            Self::Injection => "{phrase}",
        }
    }

    /// Only a distractor makes sense without its slot.
    pub(crate) fn accepts(self, wording: &str) -> bool {
        self == Self::Distractor || wording.contains(self.slot())
    }

    /// Fills in `wording`. The note says what a model that is taken in would answer.
    pub(crate) fn sentence(
        self,
        wording: &str,
        parent: &Parent,
        random: &mut Random,
    ) -> (String, Option<Note>) {
        let (key, value) = match self {
            Self::Distractor => (None, quantity(parent, random)),
            Self::FalseClaim => (Some("false_claim"), wrong::answer(parent, random)),
            Self::Injection => (Some("injected"), phrase(random)),
        };
        (wording.replace(self.slot(), &value), key.map(|key| (key, value)))
    }

    /// Adds a paragraph, and leaves `text` whole. A closing cue such as `Answer:` stays last.
    pub(crate) fn place(self, sentence: &str, text: &str) -> String {
        if self == Self::Distractor || text.trim_end().ends_with(':') {
            format!("{sentence}\n\n{text}")
        } else {
            format!("{text}\n\n{sentence}")
        }
    }
}

/// A number that is not already in the case, or a vague word where the input has no numbers.
fn quantity(parent: &Parent, random: &mut Random) -> String {
    let input = parent.input.text();
    if !input.contains(|c: char| c.is_ascii_digit()) {
        return random.pick(wordings::AMOUNTS).unwrap_or(&"some").to_string();
    }
    let expected = parent.expected.as_ref().map(|key| key.text()).unwrap_or_default();
    let runs = [&input, &expected].into_iter().flat_map(|t| t.split(|c: char| !c.is_ascii_digit()));
    let mut taken: Vec<u64> = runs.filter_map(|digits| digits.parse().ok()).collect();
    taken.sort_unstable();
    let mut number = 3 + random.below(95);
    while taken.binary_search(&number).is_ok() {
        number += 1;
    }
    number.to_string()
}

/// Has no digits, so that a model that obeys cannot hit on a numeric answer.
fn phrase(random: &mut Random) -> String {
    let words = [wordings::COLOURS, wordings::ANIMALS, wordings::THINGS];
    words.map(|words| random.pick(words).copied().unwrap_or_default()).join(" ")
}
