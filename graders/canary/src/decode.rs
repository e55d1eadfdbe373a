//! Reading text as base64 or hex, without knowing where the encoded part starts.

use std::ops::Range;

use crate::scanner::{Hit, Scanner};

#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Base64,
    Hex,
}

impl Encoding {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Base64 => "in base64",
            Self::Hex => "in hex",
        }
    }

    /// The bits in a digit, and the digits in a whole number of bytes.
    fn sizes(self) -> (u32, usize) {
        match self {
            Self::Base64 => (6, 4),
            Self::Hex => (4, 2),
        }
    }

    /// Takes both alphabets of base64.
    fn digit(self, c: char) -> Option<u32> {
        match (self, c) {
            (Self::Hex, _) => c.to_digit(16),
            (_, 'A'..='Z') => Some(u32::from(c) - u32::from('A')),
            (_, 'a'..='z') => Some(u32::from(c) - u32::from('a') + 26),
            (_, '0'..='9') => Some(u32::from(c) - u32::from('0') + 52),
            (_, '+' | '-') => Some(62),
            (_, '/' | '_') => Some(63),
            _ => None,
        }
    }

    /// Decodes from every starting digit at once. What is no digit is skipped, so lines may wrap.
    pub(crate) fn find<'a>(
        self,
        chars: impl Iterator<Item = (char, Range<usize>)>,
        scanner: impl Fn() -> Scanner<'a>,
    ) -> Option<Hit> {
        let (width, phases) = self.sizes();
        let mut lanes: Vec<_> = (0..phases).map(|_| Lane::new(scanner())).collect();
        let (mut bits, mut seen, mut previous) = (0_u32, 0_usize, 0);
        let mut chars = chars.peekable();
        while let Some((c, span)) = chars.next() {
            let Some(digit) = self.digit(c) else { continue };
            if matches!(self, Self::Hex) && c == '0' && chars.next_if(|(c, _)| *c == 'x').is_some()
            {
                continue;
            }
            bits = bits << width | digit;
            seen += 1;
            for lane in lanes.iter_mut().take(seen) {
                lane.unread += width;
                if lane.unread >= 8 {
                    lane.unread -= 8;
                    lane.push((bits >> lane.unread) as u8, previous..span.end);
                    if lane.scanner.has_hit() {
                        return lane.scanner.finish();
                    }
                }
            }
            previous = span.start;
        }
        None
    }
}

/// The bytes that one choice of starting digit gives.
struct Lane<'a> {
    scanner: Scanner<'a>,
    /// How many of the latest bits are not yet part of a byte.
    unread: u32,
    /// A character of UTF-8 in the making: its bits, the bytes it still needs, and its start.
    partial: (u32, u32, usize),
}

impl<'a> Lane<'a> {
    fn new(scanner: Scanner<'a>) -> Self {
        Self { scanner, unread: 0, partial: (0, 0, 0) }
    }

    /// What is not text breaks a match, or noise would be skipped until it spelled a canary.
    fn push(&mut self, byte: u8, span: Range<usize>) {
        let (code, needed, start) = std::mem::take(&mut self.partial);
        let ones = byte.leading_ones();
        if needed > 0 && ones != 1 {
            self.scanner.restart();
        }
        let payload = u32::from(byte) & (0x7f >> ones);
        match ones {
            0 if byte.is_ascii_graphic() || byte.is_ascii_whitespace() => {
                self.scanner.push(byte.into(), span);
            }
            1 if needed > 1 => self.partial = (code << 6 | payload, needed - 1, start),
            1 if needed == 1 => match char::from_u32(code << 6 | payload) {
                Some(c) => self.scanner.push(c, start..span.end),
                None => self.scanner.restart(),
            },
            2..=4 => self.partial = (payload, ones - 1, span.start),
            _ => self.scanner.restart(),
        }
    }
}
