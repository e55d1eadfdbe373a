//! What a suite can set.

use gradebox_sdk::Result;
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Config {
    /// What to measure. The default is `f1`.
    pub(crate) metric: Metric,
    /// The lowest score that passes, from 0 to 1.
    pub(crate) threshold: f64,
    /// For ROUGE, compares the Porter stems of words.
    pub(crate) stem: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { metric: Metric::F1, threshold: 1.0, stem: false }
    }
}

impl Config {
    pub(crate) fn checked(self) -> Result<Self> {
        if !(0.0..=1.0).contains(&self.threshold) {
            return Err("`threshold` must be from 0 to 1: a BLEU of 30 is 0.3".into());
        }
        if self.stem && !matches!(self.metric, Metric::Rouge1 | Metric::Rouge2 | Metric::RougeL) {
            return Err("`stem` needs `metric` to be `rouge1`, `rouge2` or `rougeL`".into());
        }
        Ok(self)
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Metric {
    /// SQuAD's F1 over words.
    F1,
    /// SQuAD's exact match.
    Em,
    /// Sentence BLEU, with 13a tokens and exponential smoothing.
    Bleu,
    /// The F2 score of character n-grams, up to 6.
    Chrf,
    /// chrF with words and pairs of words as well.
    #[serde(rename = "chrf++")]
    ChrfPlusPlus,
    /// The F1 score of words.
    Rouge1,
    /// The F1 score of pairs of words.
    Rouge2,
    /// The F1 score of the longest common subsequence of words.
    RougeL,
    /// One less the edit distance, as a share of the longer text.
    Levenshtein,
}

impl Metric {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::F1 => "F1",
            Self::Em => "exact match",
            Self::Bleu => "BLEU",
            Self::Chrf => "chrF",
            Self::ChrfPlusPlus => "chrF++",
            Self::Rouge1 => "ROUGE-1",
            Self::Rouge2 => "ROUGE-2",
            Self::RougeL => "ROUGE-L",
            Self::Levenshtein => "Levenshtein similarity",
        }
    }
}
