//! chrF and chrF++.

use crate::ngrams::Ngrams;
use crate::tokens::{Vocabulary, is_space, split};

const CHARACTER_ORDERS: usize = 6;

/// Beta squared: how much more recall counts than precision.
const RECALL_WEIGHT: f64 = 4.0;

pub(crate) fn score<'a>(word_orders: usize, answer: &'a str, references: &'a [String]) -> f64 {
    let mut vocabulary = Vocabulary::new();
    let mut ngrams = |text: &'a str| -> Vec<Ngrams> {
        let characters: Vec<_> = text.chars().filter(|&c| !is_space(c)).map(u32::from).collect();
        let words = if word_orders == 0 { Vec::new() } else { vocabulary.number(words(text)) };
        let of_characters = (1..=CHARACTER_ORDERS).map(|n| Ngrams::new(&characters, n));
        of_characters.chain((1..=word_orders).map(|n| Ngrams::new(&words, n))).collect()
    };
    let answer = ngrams(answer);
    references.iter().map(|text| f_score(&answer, ngrams(text))).fold(0.0, f64::max)
}

/// Averages precision and recall over the orders that both texts are long enough for.
fn f_score(answer: &[Ngrams], reference: Vec<Ngrams>) -> f64 {
    let (mut precision, mut recall, mut orders) = (0.0, 0.0, 0.0);
    for overlap in answer.iter().zip(reference).map(|(ours, theirs)| ours.overlap(theirs)) {
        if overlap.answer > 0 && overlap.reference > 0 {
            precision += overlap.shared as f64 / overlap.answer as f64;
            recall += overlap.shared as f64 / overlap.reference as f64;
            orders += 1.0;
        }
    }
    if precision == 0.0 {
        return 0.0;
    }
    (1.0 + RECALL_WEIGHT) * precision * recall / (RECALL_WEIGHT * precision + recall) / orders
}

/// Each word gives up one punctuation mark at most: its last character, or else its first.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_mark = |c: char| c.is_ascii_punctuation();
    let parts = split(text).flat_map(move |word| {
        let cut =
            if word.ends_with(is_mark) { word.len() - 1 } else { word.starts_with(is_mark).into() };
        [&word[..cut], &word[cut..]]
    });
    parts.filter(|part| !part.is_empty())
}
