//! Exact match and F1, as SQuAD defines them.

use std::cell::OnceCell;

use crate::ngrams::Ngrams;
use crate::tokens::{Vocabulary, split};

pub(crate) fn exact_match(answer: &str, references: &[String]) -> f64 {
    best(answer, references, |words| words, |answer, reference| f64::from(*answer == reference))
}

pub(crate) fn f1(answer: &str, references: &[String]) -> f64 {
    let bag = |words: Vec<u32>| Ngrams::new(&words, 1);
    best(answer, references, bag, |answer, reference| answer.overlap(reference).f1())
}

fn best<T>(
    answer: &str,
    references: &[String],
    prepare: impl Fn(Vec<u32>) -> T,
    compare: impl Fn(&T, T) -> f64,
) -> f64 {
    let mut vocabulary = Vocabulary::new();
    let answers = [const { OnceCell::new() }; CLEANERS.len()];
    let scores = references.iter().filter_map(|reference| {
        let mut cleaned = CLEANERS.iter().zip(&answers).map(|pair| (pair.0(reference), pair));
        let (reference, (clean, prepared)) =
            cleaned.find(|(text, _)| split(text).next().is_some())?;
        let mut read = |text: &str| prepare(vocabulary.number(split(text).map(str::to_owned)));
        let answer = prepared.get_or_init(|| read(&clean(answer)));
        Some(compare(answer, read(&reference)))
    });
    scores.fold(0.0, f64::max)
}

/// Harshest first. A key such as `A` or `%` takes the first that leaves something of it.
const CLEANERS: [fn(&str) -> String; 3] =
    [without_articles, without_punctuation, str::to_lowercase];

fn without_punctuation(text: &str) -> String {
    text.to_lowercase().replace(|c: char| c.is_ascii_punctuation(), "")
}

fn without_articles(text: &str) -> String {
    let is_gap = |c: char| !c.is_alphanumeric();
    let mut kept = String::with_capacity(text.len());
    for piece in without_punctuation(text).split_inclusive(is_gap) {
        let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
        kept.push_str(if matches!(word, "a" | "an" | "the") { " " } else { word });
        kept.push_str(gap);
    }
    kept
}
