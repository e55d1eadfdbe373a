//! Sentence BLEU: mixed case, 13a tokens, exponential smoothing and effective order.

use crate::ngrams::Ngrams;
use crate::tokens::{Vocabulary, hashed, split};

const LONGEST_NGRAM: usize = 4;

pub(crate) fn score(answer: &str, references: &[String]) -> f64 {
    let answer = space_out(answer);
    let references: Vec<_> = references.iter().map(|text| space_out(text)).collect();
    let mut vocabulary = Vocabulary::new();
    let answer = vocabulary.number(split(&answer).map(hashed));
    let references: Vec<_> =
        references.iter().map(|text| vocabulary.number(split(text).map(hashed))).collect();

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
    let is_stop = |byte| matches!(byte, b'.' | b',');
    let is_symbol = |byte: u8| byte.is_ascii_punctuation() && !b"'-.,".contains(&byte);
    let spaced = set_apart(&plain, |[a]| is_symbol(a), 0);
    let spaced = set_apart(&spaced, |[a, b]| is_stop(b) && !a.is_ascii_digit(), 1);
    let spaced = set_apart(&spaced, |[a, b]| is_stop(a) && !b.is_ascii_digit(), 0);
    set_apart(&spaced, |[a, b]| b == b'-' && a.is_ascii_digit(), 1)
}

/// Puts spaces around the ASCII byte at `mark` in each run that fits. Runs do not overlap, which
/// decides how `...5` is split.
fn set_apart<const N: usize>(text: &str, fits: impl Fn([u8; N]) -> bool, mark: usize) -> String {
    let mut spaced = String::with_capacity(text.len() + 32);
    let (mut copied, mut free) = (0, 0);
    for (start, run) in text.as_bytes().array_windows().enumerate() {
        if fits(*run) && start >= free {
            let at = start + mark;
            spaced.extend([&text[copied..at], " ", &text[at..=at], " "]);
            (copied, free) = (at + 1, start + N);
        }
    }
    spaced + &text[copied..]
}
