//! Sentence BLEU: mixed case, 13a tokens, exponential smoothing and effective order.

use crate::ngrams::Ngrams;
use crate::tokens::{Vocabulary, split};

const LONGEST_NGRAM: usize = 4;

pub(crate) fn score(answer: &str, references: &[String]) -> f64 {
    let answer = space_out(answer);
    let references: Vec<_> = references.iter().map(|text| space_out(text)).collect();
    let mut vocabulary = Vocabulary::new();
    let answer = vocabulary.number(split(&answer));
    let references: Vec<_> = references.iter().map(|text| vocabulary.number(split(text))).collect();

    let orders = answer.len().min(LONGEST_NGRAM);
    let mut precisions = 1.0;
    let mut smoothed = 1.0;
    for n in 1..=orders.max(1) {
        let grams = Ngrams::new(&answer, n);
        let wanted: Vec<_> = references.iter().map(|words| Ngrams::new(words, n)).collect();
        let matches = match grams.matches(&wanted) {
            0 if n == 1 => return 0.0,
            0 => {
                smoothed /= 2.0;
                smoothed
            }
            count => count as f64,
        };
        precisions *= matches / grams.len() as f64;
    }

    let lengths = references.iter().map(Vec::len);
    let nearest = lengths.min_by_key(|&length| (length.abs_diff(answer.len()), length));
    let brevity = (1.0 - nearest.unwrap_or(0) as f64 / answer.len() as f64).min(0.0);
    (brevity + precisions.ln() / orders as f64).exp()
}

/// What the 13a rules undo before they split, in order.
const MARKUP: [(&str, &str); 7] = [
    ("<skipped>", ""),
    ("-\r\n", ""),
    ("-\n", ""),
    ("&quot;", "\""),
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
];

/// Puts spaces between the tokens of WMT's `mteval-v13a`.
pub(crate) fn space_out(text: &str) -> String {
    let mut plain = format!(" {text} ");
    if text.contains(['<', '\n', '&']) {
        plain = MARKUP.iter().fold(plain, |text, (from, to)| text.replace(from, to));
    }
    let mut spaced = String::with_capacity(2 * plain.len());
    for c in plain.chars() {
        if c.is_ascii_punctuation() && !matches!(c, '\'' | '-' | '.' | ',') {
            spaced.extend([' ', c, ' ']);
        } else {
            spaced.push(c);
        }
    }
    let is_stop = |c| matches!(c, '.' | ',');
    let spaced =
        pairs(&spaced, |a, b| (!a.is_ascii_digit() && is_stop(b)).then_some([a, ' ', b, ' ']));
    let spaced =
        pairs(&spaced, |a, b| (is_stop(a) && !b.is_ascii_digit()).then_some([' ', a, ' ', b]));
    pairs(&spaced, |a, b| (a.is_ascii_digit() && b == '-').then_some([a, ' ', b, ' ']))
}

/// Rewrites pairs of characters. They do not overlap, which decides how `...5` is split.
fn pairs(text: &str, rewrite: impl Fn(char, char) -> Option<[char; 4]>) -> String {
    let mut rewritten = String::with_capacity(text.len() + 16);
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if let Some(spaced) = chars.peek().and_then(|&next| rewrite(c, next)) {
            rewritten.extend(spaced);
            chars.next();
        } else {
            rewritten.push(c);
        }
    }
    rewritten
}
