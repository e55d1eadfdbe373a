//! The F-measures of ROUGE-N and ROUGE-L.

use crate::align::Aligner;
use crate::ngrams::{Ngrams, Overlap};
use crate::porter;
use crate::tokens::{Vocabulary, split};

pub(crate) enum Unit {
    Ngram(usize),
    Subsequence,
}

/// `None` if the answer is too long to align.
pub(crate) fn score(unit: Unit, stem: bool, answer: &str, references: &[String]) -> Option<f64> {
    let any_script = references.iter().all(|text| is_mostly_not_latin(text));
    let mut vocabulary = Vocabulary::new();
    let mut read = |text: &str| {
        let text = space_out(text, any_script);
        vocabulary.number(split(&text).map(|word| {
            if stem && word.len() > 3 && word.is_ascii() { porter::stem(word) } else { word.into() }
        }))
    };
    let answer = read(answer);
    let references: Vec<_> = references.iter().map(|text| read(text)).collect();

    Some(match unit {
        Unit::Ngram(n) => {
            let grams = Ngrams::new(&answer, n);
            best(&references, |words| grams.overlap(Ngrams::new(words, n)))
        }
        Unit::Subsequence => {
            let mut aligner = Aligner::new(&answer, &references)?;
            best(&references, |words| Overlap {
                answer: answer.len(),
                reference: words.len(),
                shared: aligner.common_subsequence(words),
            })
        }
    })
}

fn best(references: &[Vec<u32>], mut overlap: impl FnMut(&[u32]) -> Overlap) -> f64 {
    references.iter().map(|words| overlap(words).f1()).fold(0.0, f64::max)
}

/// ROUGE's usual words are of `a-z0-9` alone, which would leave nothing of such a text.
fn is_mostly_not_latin(text: &str) -> bool {
    let others = text
        .chars()
        .filter(|c| matches!(c, '\u{370}'..'\u{1e00}' | '\u{1f00}'..) && c.is_alphabetic())
        .count();
    others > text.bytes().filter(u8::is_ascii_alphabetic).count()
}

fn space_out(text: &str, any_script: bool) -> String {
    let mut spaced = String::with_capacity(text.len());
    for c in text.to_lowercase().chars() {
        match c {
            'a'..='z' | '0'..='9' => spaced.push(c),
            _ if !any_script => spaced.push(' '),
            '।' | '॥' | '・' => spaced.push(' '),
            // Thai, Lao, kana and Han are written without spaces, so each character is a word.
            '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}' => spaced.extend([' ', c, ' ']),
            // Accents and the signs of Indic scripts are parts of a word, though not all letters.
            '\u{300}'..='\u{36f}' | '\u{900}'..='\u{dff}' => spaced.push(c),
            _ => spaced.push(if c.is_alphanumeric() { c } else { ' ' }),
        }
    }
    spaced
}
