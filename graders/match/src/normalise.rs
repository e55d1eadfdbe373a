//! Removes the differences that are not to count.

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_stream_safe_quick};

/// Which differences to remove, besides those of Unicode composition and line ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Normaliser {
    pub(crate) trim: bool,
    pub(crate) fold_case: bool,
    pub(crate) collapse_whitespace: bool,
    pub(crate) drop_punctuation: bool,
}

impl Normaliser {
    /// Borrows, if trimming is all that `text` needs.
    pub(crate) fn apply(self, text: &str) -> Cow<'_, str> {
        let text = if self.trim { text.trim() } else { text };
        let rewrites = self.fold_case || self.collapse_whitespace || self.drop_punctuation;
        if is_nfc_stream_safe_quick(text.chars()) != IsNormalized::Yes {
            // Without `stream_safe`, a flood of combining marks is buffered and sorted whole.
            Cow::Owned(self.rewrite(text.stream_safe().nfc(), text.len()))
        } else if rewrites || text.contains("\r\n") {
            Cow::Owned(self.rewrite(text.chars(), text.len()))
        } else {
            Cow::Borrowed(text)
        }
    }

    fn rewrite(self, characters: impl Iterator<Item = char>, capacity: usize) -> String {
        let mut text = String::with_capacity(capacity);
        let mut characters = characters.peekable();
        while let Some(c) = characters.next() {
            let next = characters.peek().copied();
            let is_dropped = c == '\r' && next == Some('\n')
                || self.drop_punctuation && is_punctuation(c) && !shapes_a_number(&text, c, next)
                || c.is_whitespace() && self.trim && text.is_empty();
            if is_dropped {
                continue;
            }
            if self.collapse_whitespace && c.is_whitespace() {
                text.extend((!text.ends_with(' ')).then_some(' '));
            } else if self.fold_case {
                // By way of upper case, so that ß meets ss and ς meets σ.
                text.extend(c.to_uppercase().flat_map(char::to_lowercase));
            } else {
                text.push(c);
            }
        }
        if self.trim {
            text.truncate(text.trim_end().len());
        }
        text
    }
}

fn is_punctuation(c: char) -> bool {
    c.is_ascii_punctuation()
        || matches!(c, '¡' | '¿' | '«' | '»' | '‐'..='‧' | '、' | '。' | '〈'..='】')
        || matches!(c, '！' | '（' | '）' | '，' | '：' | '；' | '？' | '،' | '؟' | '।')
}

/// Whether dropping `c` would turn -5 into 5, or 1.5 into 15.
fn shapes_a_number(before: &str, c: char, next: Option<char>) -> bool {
    next.is_some_and(|next| next.is_ascii_digit())
        && matches!(c, '-' | '.' | '/')
        && !before.ends_with(char::is_alphabetic)
}
