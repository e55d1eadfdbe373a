//! Undoing the escapes of URLs, HTML and string literals.

use std::iter::from_fn;
use std::ops::Range;

/// What every escape starts with.
pub(crate) const OPENERS: [char; 3] = ['%', '\\', '&'];

/// Each character that `text` stands for, and the bytes that spell it.
pub(crate) fn undone(text: &str) -> impl Iterator<Item = (char, Range<usize>)> {
    let mut rest = text;
    from_fn(move || {
        let start = text.len() - rest.len();
        let first = rest.chars().next()?;
        let escape = match first {
            '%' => utf8(rest, "%"),
            '\\' => utf8(rest, "\\x").or_else(|| backslash(&rest[1..])),
            '&' => entity(&rest[1..]),
            _ => None,
        };
        let c;
        (c, rest) = escape.unwrap_or((first, &rest[first.len_utf8()..]));
        Some((c, start..text.len() - rest.len()))
    })
}

/// A character, and the text after its escape.
type Escape<'a> = Option<(char, &'a str)>;

/// One character, each of whose bytes is `prefix` and two hex digits.
fn utf8<'a>(mut text: &'a str, prefix: &str) -> Escape<'a> {
    let first;
    (first, text) = hex(text.strip_prefix(prefix)?, 2)?;
    let length = (first as u8).leading_ones();
    let mut code = matches!(length, 0 | 2..=4).then(|| first & (0x7f >> length))?;
    for _ in 1..length {
        let byte;
        (byte, text) = hex(text.strip_prefix(prefix)?, 2).filter(|(byte, _)| byte >> 6 == 2)?;
        code = code << 6 | byte & 0x3f;
    }
    Some((char::from_u32(code)?, text))
}

fn backslash(text: &str) -> Escape<'_> {
    match text.split_at_checked(1)? {
        ("n" | "r", rest) => Some(('\n', rest)),
        ("t", rest) => Some(('\t', rest)),
        ("\\" | "\"" | "/", rest) => Some((text.chars().next()?, rest)),
        ("u", rest) => {
            let (high, rest) = hex(rest, 4)?;
            char::from_u32(high).map(|c| (c, rest)).or_else(|| {
                let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
                Some((char::decode_utf16([high as u16, low as u16]).next()?.ok()?, rest))
            })
        }
        _ => None,
    }
}

fn entity(text: &str) -> Escape<'_> {
    let end = text.bytes().take(10).position(|byte| byte == b';')?;
    let c = match &text[..end] {
        "amp" => '&',
        "lt" => '<',
        "gt" => '>',
        "quot" => '"',
        "apos" => '\'',
        "nbsp" => ' ',
        name => {
            let number = name.strip_prefix('#')?;
            let (digits, radix) = number.strip_prefix(['x', 'X']).map_or((number, 10), |x| (x, 16));
            char::from_u32(u32::from_str_radix(digits, radix).ok()?)?
        }
    };
    Some((c, &text[end + 1..]))
}

fn hex(text: &str, digits: usize) -> Option<(u32, &str)> {
    let (number, rest) = text.split_at_checked(digits)?;
    Some((number.chars().try_fold(0, |sum, c| Some(sum << 4 | c.to_digit(16)?))?, rest))
}
