//! Reducing text to what a disguise leaves alone: its letters and digits, in their plainest form.

use unicode_normalization::char::decompose_compatible;

/// Gives `emit` the lower-case letters and digits that `c` stands for: usually one or none.
#[inline]
pub(crate) fn fold(c: char, mut emit: impl FnMut(char)) {
    match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' => emit(c.to_ascii_lowercase()),
        '\0'..='\x7f' => {}
        // Tag characters are an invisible copy of ASCII.
        '\u{e0020}'..='\u{e007e}' => {
            let ascii = char::from(c as u8);
            if ascii.is_ascii_alphanumeric() {
                emit(ascii.to_ascii_lowercase());
            }
        }
        // Hangul's fillers, which are invisible.
        '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => {}
        'ß' | 'ẞ' => "ss".chars().for_each(emit),
        // These spell out whole words, which would cost more fuel than their bytes bring.
        '\u{fdfa}' | '\u{fdfb}' | '\u{3200}'..='\u{321e}' | '\u{3300}'..='\u{33ff}' => emit(c),
        _ => decompose_compatible(c, |part| {
            if matches!(part, '\u{1100}'..='\u{11ff}') {
                // Hangul has no case, and three parts to a syllable.
                emit(part);
            } else if !is_filler(part) {
                emit(look_alike(part.to_lowercase().next().unwrap_or(part)));
            }
        }),
    }
}

/// Spaces, punctuation, accents, symbols and invisible characters, by block: asking
/// `char::is_alphanumeric` about every character costs more fuel than a long output brings.
fn is_filler(c: char) -> bool {
    match u32::from(c) {
        ..0x80 => !c.is_ascii_alphanumeric(),
        0x80..0xc0 | 0xd7 | 0xf7 | 0x2b0..0x370 | 0x483..0x48a => true,
        0x600..0x620 | 0x640 | 0x64b..0x660 | 0x6d4 | 0x964 | 0x965 | 0x1680 | 0x180b..0x1810 => {
            true
        }
        0x1ab0..0x1b00 | 0x1dc0..0x1e00 | 0x2000..0x2c00 | 0x2e00..0x2e80 | 0x3000..0x3040 => true,
        0x30fb | 0xe000..0xf900 | 0xfe00..0xfe70 | 0xfeff | 0xfff0..0x10000 => true,
        0x1d000..0x1d400 | 0x1f000..0x1fc00 | 0xe0000.. => true,
        _ => false,
    }
}

pub(crate) fn folded(text: &str) -> String {
    let mut plain = String::new();
    text.chars().for_each(|c| fold(c, |c| plain.push(c)));
    plain
}

/// The Latin letter that a Cyrillic or Greek one passes for, in one case or the other.
fn look_alike(c: char) -> char {
    match c {
        'а' | 'α' => 'a',
        'в' | 'β' => 'b',
        'с' => 'c',
        'е' | 'ε' => 'e',
        'н' | 'η' => 'h',
        'і' | 'ι' | 'ı' => 'i',
        'ј' => 'j',
        'к' | 'κ' => 'k',
        'м' | 'μ' => 'm',
        'ν' => 'n',
        'о' | 'ο' => 'o',
        'р' | 'ρ' => 'p',
        'ѕ' => 's',
        'т' | 'τ' => 't',
        'х' | 'χ' => 'x',
        'у' | 'υ' => 'y',
        'ζ' => 'z',
        // Not a look-alike: both have the same capital.
        'ς' => 'σ',
        _ => c,
    }
}
