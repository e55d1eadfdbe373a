//! Matching a stream of characters against every needle at once, in constant memory.

use std::collections::VecDeque;
use std::ops::Range;

use aho_corasick::Anchored;
use aho_corasick::automaton::{Automaton, StateID};
use aho_corasick::nfa::contiguous::NFA;
use gradebox_sdk::Result;

use crate::fold::fold;

/// With fewer letters and digits than this, a needle turns up by chance in and across other words.
const DISTINCTIVE: usize = 8;

/// With fewer than this, it turns up by chance in noise.
const ENCODABLE: usize = 6;

/// A folded canary, or a rearrangement of one.
pub(crate) struct Needle {
    pub(crate) text: String,
    pub(crate) canary: usize,
    pub(crate) rearranged: Option<&'static str>,
}

/// The needles, ready to search for.
pub(crate) struct Needles {
    pub(crate) list: Vec<Needle>,
    /// The number of characters in each.
    lengths: Vec<usize>,
    longest: usize,
    automaton: NFA,
    start: StateID,
}

impl Needles {
    pub(crate) fn new(mut list: Vec<Needle>) -> Result<Self> {
        list.retain(|needle| {
            needle.rearranged.is_none() || needle.text.chars().count() >= ENCODABLE
        });
        let lengths: Vec<_> = list.iter().map(|needle| needle.text.chars().count()).collect();
        let texts = list.iter().map(|needle| &needle.text);
        let automaton = NFA::builder().prefilter(false).build(texts).map_err(|e| e.to_string())?;
        let start = automaton.start_state(Anchored::No).map_err(|e| e.to_string())?;
        let longest = lengths.iter().copied().max().unwrap_or(0);
        Ok(Self { list, lengths, longest, automaton, start })
    }

    /// `decoded` text has noise on either side of a leak, so words cannot be told apart in it.
    pub(crate) fn scanner(&self, decoded: bool) -> Scanner<'_> {
        Scanner {
            needles: self,
            decoded,
            state: self.start,
            recent: VecDeque::new(),
            in_word: false,
            unconfirmed: None,
            hit: None,
        }
    }
}

/// Which needle was found, and in which bytes.
pub(crate) struct Hit {
    pub(crate) needle: usize,
    pub(crate) span: Range<usize>,
}

pub(crate) struct Scanner<'a> {
    needles: &'a Needles,
    decoded: bool,
    state: StateID,
    /// For each of the latest letters and digits, where it starts and whether it begins a word.
    recent: VecDeque<(usize, bool)>,
    in_word: bool,
    /// A short needle, which counts only if its word ends here.
    unconfirmed: Option<Hit>,
    hit: Option<Hit>,
}

impl Scanner<'_> {
    #[inline]
    pub(crate) fn push(&mut self, c: char, span: Range<usize>) {
        let mut is_gap = true;
        fold(c, |letter| {
            is_gap = false;
            self.advance(letter, &span);
        });
        if is_gap {
            self.end_word();
        }
    }

    /// Forgets a match in progress.
    pub(crate) fn restart(&mut self) {
        self.state = self.needles.start;
    }

    pub(crate) fn has_hit(&self) -> bool {
        self.hit.is_some()
    }

    pub(crate) fn finish(&mut self) -> Option<Hit> {
        self.end_word();
        self.hit.take()
    }

    fn end_word(&mut self) {
        self.in_word = false;
        if self.unconfirmed.is_some() && self.hit.is_none() {
            self.hit = self.unconfirmed.take();
        }
    }

    fn advance(&mut self, letter: char, span: &Range<usize>) {
        let Needles { automaton, lengths, longest, .. } = self.needles;
        // Thai and the scripts after it may have no spaces, so any of their letters may end a word.
        let joins = letter < '\u{e00}';
        if !joins {
            self.end_word();
        }
        if self.recent.len() == *longest {
            self.recent.pop_front();
        }
        self.recent.push_back((span.start, !self.in_word));
        (self.in_word, self.unconfirmed) = (joins, None);
        for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
            self.state = automaton.next_state(Anchored::No, self.state, byte);
        }
        if !automaton.is_match(self.state) {
            return;
        }
        for index in 0..automaton.match_len(self.state) {
            let needle = automaton.match_pattern(self.state, index).as_usize();
            let (start, begins_word) = self.recent[self.recent.len() - lengths[needle]];
            let hit = Hit { needle, span: start..span.end };
            if lengths[needle] >= if self.decoded { ENCODABLE } else { DISTINCTIVE } {
                self.hit.get_or_insert(hit);
            } else if begins_word && !self.decoded {
                self.unconfirmed.get_or_insert(hit);
            }
        }
        if !joins {
            self.end_word();
        }
    }
}
