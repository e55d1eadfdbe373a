//! Which of the things that a reply says is its answer.

use crate::{Reply, Statement};

/// A value that a reply names, and what it says of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim<'a, T> {
    /// The slice of the reply that names it, with any alternatives.
    pub text: &'a str,
    /// The value, as the grader reads it.
    pub value: T,
    /// Whether the reply commits to it.
    pub stance: Stance,
}

/// Whether a reply commits to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    /// "It is 5."
    Asserted,
    /// "It is 5 or 6."
    Hedged,
    /// "It is not 5."
    Denied,
}

impl Reply<'_> {
    /// The claim that the reply ends up making, given how to `read` one from a statement.
    ///
    /// That is the last stated one, unless the reply goes on to deny it. Without one, it is what
    /// `unmarked` finds in the reply as a whole. If nothing is left standing, it is the denial.
    pub fn final_claim<'a, T: PartialEq>(
        &'a self,
        read: impl FnMut(Statement<'a>) -> Option<Claim<'a, T>>,
        unmarked: impl FnOnce() -> Option<Claim<'a, T>>,
    ) -> Option<Claim<'a, T>> {
        let mut denials = Vec::new();
        let stands = |claim: &Claim<T>, denials: &[Claim<T>]| {
            denials.iter().all(|denial| denial.value != claim.value)
        };
        // Nothing before a withdrawn answer comes back into force.
        let mut superseded = 0;
        for claim in self.statements().into_iter().filter_map(read) {
            if claim.stance == Stance::Denied {
                denials.push(claim);
            } else if stands(&claim, &denials) {
                return Some(claim);
            } else {
                superseded = self.span(claim.text).end;
                break;
            }
        }
        unmarked()
            .filter(|claim| self.span(claim.text).start >= superseded && stands(claim, &denials))
            .or_else(|| denials.into_iter().next())
    }
}
