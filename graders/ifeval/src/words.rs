//! Words and their case.

use unicode_normalization::char::is_combining_mark;

/// Marks count, or a word of Hindi would fall apart at each vowel sign.
pub(crate) fn is_in_word(c: char) -> bool {
    c == '_' || c.is_alphanumeric() || !c.is_ascii() && is_combining_mark(c)
}

/// Runs of letters and digits, so that `don't` is two words.
pub(crate) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// Whether `phrase` occurs other than as a part of a longer word.
pub(crate) fn has(text: &str, phrase: &str) -> bool {
    text.match_indices(phrase).any(|(at, _)| {
        !text[..at].ends_with(is_in_word) && !text[at + phrase.len()..].starts_with(is_in_word)
    })
}

/// The first word, without opening quotes and up to any punctuation.
pub(crate) fn first(text: &str) -> &str {
    let word = text.split_whitespace().next().unwrap_or("").trim_start_matches(['\'', '"']);
    word.split(['.', ',', '?', '!', '\'', '"']).next().unwrap_or("")
}

/// In lower case, with one form of sigma. `str::to_lowercase` is slow at choosing between the two.
pub(crate) fn lower(text: &str) -> String {
    text.replace(['Σ', 'ς'], "σ").to_lowercase()
}

pub(crate) fn is_upper_case(text: &str) -> bool {
    !text.contains(char::is_lowercase) && text.contains(char::is_uppercase)
}

pub(crate) fn is_lower_case(text: &str) -> bool {
    !text.contains(char::is_uppercase) && text.contains(char::is_lowercase)
}

/// Counts as the Penn Treebank does: `WELL-KNOWN` is one word, `DON'T` two, and `I'm` has one.
pub(crate) fn in_capitals(text: &str) -> usize {
    let is_gap = |c: char| match c {
        '-' | '.' | '/' | '\'' | '_' | '+' | '=' | '|' | '~' | '^' | '\\' => false,
        '«' | '»' | '“' | '”' | '‘' | '’' | '„' | '—' => true,
        _ => c.is_ascii_punctuation() || c.is_whitespace(),
    };
    let text = text.replace("--", " ").replace("...", " ");
    let words = text.split(is_gap).filter(|word| !word.is_empty());
    words.flat_map(split_contraction).filter(|word| is_upper_case(word)).count()
}

fn split_contraction(word: &str) -> [&str; 2] {
    let Some(at) = word.bytes().rposition(|byte| byte == b'\'') else { return [word, ""] };
    let ending = word[at + 1..].trim_end_matches('.');
    let is_ending = |known: &&str| known.eq_ignore_ascii_case(ending);
    let splits = ["s", "m", "d", "t", "ll", "re", "ve"].iter().any(is_ending);
    if splits { [&word[..at], ending] } else { [word, ""] }
}
