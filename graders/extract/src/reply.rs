//! The part of an output that is addressed to the reader.

use std::borrow::Cow;
use std::ops::Range;

use crate::text::{head, tail};
use crate::{Retraction, Statement, reasoning, retraction, statement, wording};

/// How many bytes on either side of a value can bear on its meaning.
const CONTEXT: usize = 160;

/// An output without its reasoning blocks.
///
/// The blocks are overwritten with spaces, so that everything else keeps its place in the output.
/// A `part` that a method takes must be a slice of [`Reply::text`].
pub struct Reply<'a>(Cow<'a, str>);

impl<'a> Reply<'a> {
    /// Sets the reasoning in `output` aside.
    pub fn new(output: &'a str) -> Self {
        Self(reasoning::blank_out(output))
    }

    /// Takes all of `output`, reasoning included.
    pub fn verbatim(output: &'a str) -> Self {
        Self(Cow::Borrowed(output))
    }

    /// The whole reply.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// Whether the output has reasoning and nothing else, as when it was cut short.
    pub fn is_only_reasoning(&self) -> bool {
        matches!(&self.0, Cow::Owned(rest) if rest.trim().is_empty())
    }

    /// What follows each final-answer marker, last first. No two overlap.
    pub fn statements(&self) -> Vec<Statement<'_>> {
        statement::find(&self.0)
    }

    /// The bytes of the original output that `part` occupies.
    pub fn span(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr().wrapping_sub(self.0.as_ptr().addr());
        debug_assert!(start <= self.0.len(), "not a slice of this reply");
        start..start + part.len()
    }

    /// The text that leads up to `part`: about two lines at most.
    pub fn before(&self, part: &str) -> &str {
        tail(&self.0[..self.span(part).start], CONTEXT)
    }

    /// The text that follows `part`: about two lines at most.
    pub fn after(&self, part: &str) -> &str {
        head(self.rest(part), CONTEXT)
    }

    /// All that follows `part`.
    pub fn rest(&self, part: &str) -> &str {
        &self.0[self.span(part).end..]
    }

    /// The text between two parts, which is empty unless `first` comes first.
    pub fn between(&self, first: &str, second: &str) -> &str {
        let start = self.span(first).end;
        &self.0[start..self.span(second).start.max(start)]
    }

    /// The shortest text that holds both parts.
    pub fn covering(&self, one: &str, other: &str) -> &str {
        let (one, other) = (self.span(one), self.span(other));
        &self.0[one.start.min(other.start)..one.end.max(other.end)]
    }

    /// The words that go on to take `part` back, if any do.
    pub fn retraction(&self, part: &str) -> Option<Retraction<'_>> {
        retraction::find(self.rest(part))
    }

    /// Whether `part` is named only to be ruled out: "not 5", "B is wrong".
    pub fn denies(&self, part: &str) -> bool {
        wording::ends_in_negation(self.before(part)) || wording::rejects(self.after(part))
    }
}
