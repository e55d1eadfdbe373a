//! What a suite can set.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// How to compare. The default is `exact`, or `regex` if `pattern` is set.
    pub(crate) mode: Option<Mode>,
    /// Passes an output that does not match, and fails one that does.
    pub(crate) negate: bool,
    /// The accepted text or texts, in place of each case's `expected`.
    pub(crate) value: Option<Texts>,
    /// The accepted regular expression or expressions, in place of each case's `expected`.
    pub(crate) pattern: Option<Texts>,
    /// In `exact` mode, also accepts what follows the last final-answer marker.
    pub(crate) extract: bool,
    /// Takes reasoning blocks such as `<think>` to be part of the answer.
    pub(crate) include_reasoning: bool,
    /// Ignores white space at either end.
    pub(crate) trim: bool,
    /// Ignores the difference between upper and lower case.
    pub(crate) ignore_case: bool,
    /// Treats any run of white space as one space.
    pub(crate) collapse_whitespace: bool,
    /// Drops punctuation, but for the sign and the point of a number.
    pub(crate) ignore_punctuation: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            mode: None,
            negate: false,
            value: None,
            pattern: None,
            extract: true,
            include_reasoning: false,
            trim: true,
            ignore_case: false,
            collapse_whitespace: false,
            ignore_punctuation: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    /// The answer is the expected text.
    Exact,
    /// The expected text is somewhere in the reply.
    Contains,
    /// The expected regular expression matches somewhere in the reply.
    Regex,
}

/// One text, or a list of which any will do.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(crate) enum Texts {
    One(String),
    Any(Vec<String>),
}

impl From<Texts> for Vec<String> {
    fn from(texts: Texts) -> Self {
        match texts {
            Texts::One(text) => vec![text],
            Texts::Any(texts) => texts,
        }
    }
}
