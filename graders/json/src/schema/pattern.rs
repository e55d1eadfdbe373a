//! A schema's regular expressions, on an engine that gives up where others slow down.

use std::cell::RefCell;

use gradebox_sdk::Result;
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;

/// The most memory that the states of a pattern may take.
const MEMORY: usize = 2 << 20;

pub(super) struct Pattern {
    pub(super) source: String,
    dfa: DFA,
    cache: RefCell<Cache>,
}

/// The outcome of a search.
pub(super) struct Search {
    /// `None` if the engine gave up.
    pub(super) found: Option<bool>,
    /// The bytes of new states, which are what makes a search costly.
    pub(super) built: usize,
}

impl Pattern {
    pub(super) fn new(source: &str) -> Result<Self> {
        let bounded = DFA::config().cache_capacity(MEMORY).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(bounded.skip_cache_capacity_check(true))
            .thompson(thompson::Config::new().nfa_size_limit(Some(4 * MEMORY)))
            .build(&translate(source))
            .map_err(|error| {
                let causes =
                    std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
                let cause = causes.last().map(ToString::to_string).unwrap_or_default();
                format!("the pattern {source:?} cannot be used: {cause}")
            })?;
        Ok(Self { source: source.into(), cache: RefCell::new(dfa.create_cache()), dfa })
    }

    pub(super) fn search(&self, text: &str) -> Search {
        let mut cache = self.cache.borrow_mut();
        let before = cache.memory_usage();
        let found = self.dfa.try_search_fwd(&mut cache, &Input::new(text).earliest(true));
        let built = cache.memory_usage().saturating_sub(before);
        Search { found: found.ok().map(|found| found.is_some()), built }
    }
}

/// Rewrites ECMA-262 syntax where Rust's reads it otherwise. There, `\d`, `\w` and `\b` are ASCII.
fn translate(source: &str) -> String {
    let mut rust = String::new();
    let mut in_class = false;
    let mut characters = source.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next() {
                Some('d') => rust += "[0-9]",
                Some('D') => rust += "[^0-9]",
                Some('w') => rust += "[0-9A-Za-z_]",
                Some('W') => rust += "[^0-9A-Za-z_]",
                Some('b') if in_class => rust += r"\x08",
                Some('b') => rust += r"(?-u:\b)",
                Some('B') => rust += r"(?-u:\B)",
                Some('0') => rust += r"\x00",
                Some(angle @ ('<' | '>')) => rust.push(angle),
                other => rust.extend(['\\'].into_iter().chain(other)),
            },
            '[' | '&' | '~' if in_class => rust.extend(['\\', character]),
            '[' if characters.as_str().starts_with("^]") => {
                characters.nth(1);
                rust += "(?s:.)";
            }
            '.' if !in_class => rust += r"[^\n\r\u2028\u2029]",
            '[' | ']' => {
                in_class = character == '[';
                rust.push(character);
            }
            _ => rust.push(character),
        }
    }
    rust
}
