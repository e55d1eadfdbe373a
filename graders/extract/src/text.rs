//! Small operations on text. Those that return a `&str` return a slice of their argument.

/// How many bytes of an answer a verdict quotes.
const EXCERPT: usize = 200;

/// At most the first `limit` bytes.
pub fn head(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most the last `limit` bytes.
pub fn tail(text: &str, limit: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(limit))..]
}

/// `text`, cut short enough to quote in a verdict.
pub fn excerpt(text: &str) -> String {
    if text.len() <= EXCERPT { text.into() } else { format!("{}…", head(text, EXCERPT)) }
}

/// Like [`str::strip_prefix`], whatever the case of ASCII letters.
#[inline]
pub fn strip_prefix_ignore_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    may_start_with(text, prefix).then_some(())?;
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Strips the first of `prefixes` that `text` starts with.
#[inline]
pub fn strip_any<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes
        .iter()
        .filter(|prefix| may_start_with(text, prefix))
        .find_map(|prefix| text.strip_prefix(prefix))
}

/// Whether their first bytes are alike. That settles most comparisons, which are slow to start in
/// WebAssembly.
#[inline]
fn may_start_with(text: &str, prefix: &str) -> bool {
    prefix
        .bytes()
        .next()
        .is_none_or(|first| text.bytes().next().is_some_and(|own| own | 0x20 == first | 0x20))
}

/// Strips the first of `phrases` that `text` starts with, in any case, as whole words.
pub fn strip_phrase<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    let rests = phrases.iter().filter_map(|phrase| strip_prefix_ignore_case(text, phrase));
    rests.into_iter().find(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Whether `word` is in `list`, in any case.
pub fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The words of `text`, without digits, punctuation or LaTeX commands.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic() && !matches!(c, '\\' | '\'' | '’'))
        .filter_map(|run| run.split('\\').next())
        .map(|word| word.trim_matches(['\'', '’']))
        .filter(|word| !word.is_empty())
}

/// The text up to the end of its first sentence or line, without the full stop.
pub fn first_sentence(text: &str) -> &str {
    &text[..sentence_ends(text).next().map_or(text.len(), |(at, _)| at)]
}

/// What follows the last end of a sentence or line.
pub fn last_sentence(text: &str) -> &str {
    &text[sentence_ends(text).next_back().map_or(0, |(at, stop)| at + stop.len())..]
}

/// Whether a sentence or line ends within `text`.
pub fn spans_sentences(text: &str) -> bool {
    sentence_ends(text).next().is_some()
}

fn sentence_ends(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    text.match_indices(['\n', '。', '.', '!', '?']).filter(|&(at, stop)| {
        let rest = text[at + stop.len()..].trim_start_matches(['*', '"']);
        let is_latex_space = text[..at].ends_with('\\');
        matches!(stop, "\n" | "。")
            || !is_latex_space && rest.chars().next().is_none_or(char::is_whitespace)
    })
}

/// Whether `text` stops at the start of a line, give or take indentation, bullets and emphasis.
pub fn ends_at_line_start(text: &str) -> bool {
    let bare = text.trim_end_matches([' ', '\t', '*', '_', '#', '-', '•', '(']);
    bare.is_empty() || bare.ends_with('\n')
}
