//! A regular expression that no file can make too costly.

use std::cell::RefCell;

use gradebox_sdk::Result;
use regex_automata::Input;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::syntax;

/// The search gives up once its states take this much memory.
const STATE_MEMORY: usize = 1 << 20;

pub(crate) struct Pattern {
    pub(crate) source: String,
    dfa: DFA,
    cache: RefCell<Cache>,
}

impl Pattern {
    pub(crate) fn new(source: String) -> Result<Self> {
        let options = syntax::Config::new().multi_line(true);
        let parsed = syntax::parse_with(&with_ascii_boundaries(&source), &options)?;
        let nfa = regex_automata::nfa::thompson::Compiler::new().build_from_hir(&parsed)?;
        let bounded = DFA::config()
            .cache_capacity(STATE_MEMORY)
            .skip_cache_capacity_check(true)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(bounded).build_from_nfa(nfa)?;
        Ok(Self { source, cache: RefCell::new(dfa.create_cache()), dfa })
    }

    /// `None` if the search gave up.
    pub(crate) fn is_in(&self, text: &str) -> Option<bool> {
        let input = Input::new(text).earliest(true);
        let found = self.dfa.try_search_fwd(&mut self.cache.borrow_mut(), &input);
        found.ok().map(|found| found.is_some())
    }
}

/// Only slow engines know where a word of any script ends.
fn with_ascii_boundaries(source: &str) -> String {
    let between_backslashes = source.split(r"\\");
    let rewrite = |piece: &str| piece.replace(r"\b", r"(?-u:\b)").replace(r"\B", r"(?-u:\B)");
    between_backslashes.map(rewrite).collect::<Vec<_>>().join(r"\\")
}
