//! What a suite can set.

use std::collections::BTreeMap;

use gradebox_sdk::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::menu::Menu;

/// The most characters that the fuel of one grade is enough for.
const MOST_CHARS: usize = 2_000_000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Config {
    /// The one thing to judge, and what tells a good output from a bad one.
    rubric: String,
    /// What the judge is shown besides the output. By default, the input.
    sees: Option<Vec<Sight>>,
    /// Verdicts to use in place of `pass` and `fail`, each with its score from 0 to 1.
    labels: Option<BTreeMap<String, Label>>,
    /// Whole numbers to use in place of `pass` and `fail`.
    scale: Option<Scale>,
    /// The least that passes: a score with `labels`, a point with `scale`. By default, the highest.
    threshold: Option<f64>,
    /// Material with more characters than this fails without being judged. By default, 200,000.
    max_chars: Option<usize>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Sight {
    Input,
    Expected,
    Transcript,
    Workspace,
}

/// A score, alone or with a description for the judge.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected a score, or a table of `score` and `description`")]
pub(crate) enum Label {
    Score(f64),
    Described { score: f64, description: Option<String> },
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(crate) struct Scale {
    /// The worst point, which scores 0.
    pub(crate) low: i32,
    /// The best point, which scores 1.
    pub(crate) high: i32,
}

/// A config that has been checked.
pub(crate) struct Rubric {
    pub(crate) text: String,
    pub(crate) menu: Menu,
    pub(crate) max_chars: usize,
    sights: Vec<Sight>,
}

impl Rubric {
    pub(crate) fn new(config: Config) -> Result<Self> {
        let text = config.rubric.trim().to_owned();
        if text.is_empty() {
            return Err("`rubric` is empty: say what the judge should look for".into());
        }
        let max_chars = config.max_chars.unwrap_or(200_000);
        if !(1..=MOST_CHARS).contains(&max_chars) {
            return Err(format!("`max_chars` must be from 1 to {MOST_CHARS}").into());
        }
        let menu = match (config.labels, config.scale, config.threshold) {
            (Some(_), Some(_), _) => return Err("set `labels` or `scale`, not both".into()),
            (Some(labels), None, threshold) => Menu::of_labels(labels, threshold)?,
            (None, Some(scale), threshold) => Menu::of_scale(scale, threshold)?,
            (None, None, Some(_)) => return Err("`threshold` needs `labels` or `scale`".into()),
            (None, None, None) => Menu::pass_or_fail(),
        };
        Ok(Self { text, menu, max_chars, sights: config.sees.unwrap_or(vec![Sight::Input]) })
    }

    pub(crate) fn sees(&self, sight: Sight) -> bool {
        self.sights.contains(&sight)
    }
}
