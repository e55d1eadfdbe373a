//! Words as numbers, which are quicker to compare.

use std::collections::BTreeMap;

/// White space as Python has it, since the metrics are defined by Python programs.
pub(crate) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

/// What lies between white space.
pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|word| !word.is_empty())
}

/// A word behind its hash, which settles most comparisons at once.
pub(crate) fn hashed(word: &str) -> (u32, &str) {
    (word.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(31) ^ u32::from(byte)), word)
}

/// Numbers the distinct tokens from 0.
pub(crate) struct Vocabulary<T>(BTreeMap<T, u32>);

impl<T: Ord> Vocabulary<T> {
    pub(crate) fn new() -> Self {
        Self(BTreeMap::new())
    }

    pub(crate) fn number(&mut self, tokens: impl IntoIterator<Item = T>) -> Vec<u32> {
        let number = |token| {
            let next = self.0.len() as u32;
            *self.0.entry(token).or_insert(next)
        };
        tokens.into_iter().map(number).collect()
    }
}
