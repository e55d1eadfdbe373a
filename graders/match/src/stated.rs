//! The text that a reply marks as its answer.

use gradebox_extract::text::first_sentence;
use gradebox_extract::wording::{Link, link, starts_with_or};
use gradebox_extract::{Marker, Reply, layers};

/// The longest marked answer that is compared, in bytes. Each reading of it is normalised.
const MAX_LENGTH: usize = 8 * 1024;

/// The ways to read the last marked answer, from the fullest to the barest.
///
/// There are none if it is denied, or is one of several on offer.
pub(crate) fn readings<'a>(reply: &'a Reply) -> Vec<&'a str> {
    let statements = reply.statements();
    let Some(last) = statements.first().filter(|last| last.text.len() <= MAX_LENGTH) else {
        return Vec::new();
    };
    let is_alternative = statements.get(1).is_some_and(|earlier| {
        let gap = reply.between(earlier.text, last.text);
        gap.len() <= MAX_LENGTH && link(gap) == Some(Link::Or)
    });
    if is_alternative || reply.denies(last.text) {
        return Vec::new();
    }
    let line = last.text.lines().next().unwrap_or(last.text);
    let extents = match last.marker {
        Marker::Enclosure => &[last.text][..],
        _ => &[last.text, line, first_sentence(line)],
    };
    let committed = extents.iter().filter(|text| !starts_with_or(reply.after(text)));
    committed.flat_map(|text| layers(text)).collect()
}
