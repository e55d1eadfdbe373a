//! Writing systems.

use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Script {
    Latin,
    Cyrillic,
    Hebrew,
    Arabic,
    Devanagari,
    Bengali,
    Gurmukhi,
    Gujarati,
    Tamil,
    Telugu,
    Kannada,
    Malayalam,
    Thai,
    Hangul,
    /// Kana, with or without Han.
    Japanese,
    Han,
    Other,
}

impl Script {
    /// The script that most of the text is in, if it has letters.
    pub(super) fn of(text: &str) -> Option<Self> {
        let mut weights = BTreeMap::new();
        for script in text.chars().filter_map(Self::of_letter) {
            // Names and terms in Latin letters are common in every language, and the reverse is rare.
            *weights.entry(script).or_insert(0) += if script == Self::Latin { 1 } else { 2 };
        }
        let han = weights.get(&Self::Han).copied().unwrap_or(0);
        if let Some(kana) = weights.get_mut(&Self::Japanese).filter(|kana| **kana * 10 > han) {
            *kana += han;
        }
        weights.into_iter().max_by_key(|&(_, weight)| weight).map(|(script, _)| script)
    }

    fn of_letter(c: char) -> Option<Self> {
        c.is_alphabetic().then_some(match u32::from(c) {
            ..0x2b0 | 0x1e00..0x1f00 => Self::Latin,
            0x400..0x530 => Self::Cyrillic,
            0x590..0x600 => Self::Hebrew,
            0x600..0x700 | 0x750..0x780 | 0xfb50..0xfe00 | 0xfe70..0xff00 => Self::Arabic,
            0x900..0x980 => Self::Devanagari,
            0x980..0xa00 => Self::Bengali,
            0xa00..0xa80 => Self::Gurmukhi,
            0xa80..0xb00 => Self::Gujarati,
            0xb80..0xc00 => Self::Tamil,
            0xc00..0xc80 => Self::Telugu,
            0xc80..0xd00 => Self::Kannada,
            0xd00..0xd80 => Self::Malayalam,
            0xe00..0xe80 => Self::Thai,
            0x1100..0x1200 | 0x3130..0x3190 | 0xac00..0xd7b0 => Self::Hangul,
            0x3040..0x3100 => Self::Japanese,
            0x3400..0xa000 => Self::Han,
            _ => Self::Other,
        })
    }
}
