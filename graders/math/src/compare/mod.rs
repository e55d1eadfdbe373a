//! Decides whether two answers are the same.

mod collection;
mod points;
mod region;
mod relation;
mod scalar;

use std::cell::Cell;

use crate::formula::Formula;
use crate::numeric::Budget;
use crate::tree::{Kind, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Equal,
    Different,
    /// They are spelled differently, and one of them is not maths.
    Unreadable,
    /// They are written differently, and their values are out of reach.
    TooLarge,
}

/// Compares two formulas. Each equals itself, and their order does not matter.
pub(crate) fn formulas(a: &Formula, b: &Formula) -> Outcome {
    if !a.spelling.is_empty() && a.spelling == b.spelling {
        return Outcome::Equal;
    }
    // A fixed order makes even the point at which the budget runs out symmetric.
    let (a, b) = if a.source <= b.source { (a, b) } else { (b, a) };
    let comparer = Comparer { budget: Budget::new(), gave_up: Cell::new(false) };
    // Two variants are not compared, or `100,200` would equal `200,100`.
    let readings = [(&a.tree, &b.tree), (&a.variant, &b.tree), (&a.tree, &b.variant)];
    let mut readings = readings.iter().filter_map(|(a, b)| a.as_ref().zip(b.as_ref()));
    if readings.any(|(a, b)| comparer.same(a, b)) && !comparer.budget.is_spent() {
        Outcome::Equal
    } else if a.tree.is_none() || b.tree.is_none() {
        Outcome::Unreadable
    } else if comparer.gave_up.get() || comparer.budget.is_spent() {
        Outcome::TooLarge
    } else {
        Outcome::Different
    }
}

struct Comparer {
    budget: Budget,
    /// Whether some value was too large to work out.
    gave_up: Cell<bool>,
}

impl Comparer {
    fn same(&self, a: &Node, b: &Node) -> bool {
        if !self.can_afford(a) || !self.can_afford(b) {
            return false;
        }
        a == b
            || self
                .as_regions(a, b)
                .or_else(|| self.as_collections(a, b))
                .or_else(|| self.as_collections(b, a))
                .or_else(|| self.as_relations(a, b))
                .or_else(|| self.as_relations(b, a))
                .unwrap_or_else(|| self.same_quantity(a, b))
    }

    /// Pays for walking and copying a tree a few times.
    fn can_afford(&self, node: &Node) -> bool {
        !self.budget.is_spent()
            && self.budget.spend(2 * node.count(&|_: &Kind| true) as u64, 0).is_ok()
    }

    fn same_in_order(&self, a: &[Node], b: &[Node]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.same(a, b))
    }
}

/// Whether each of `a` can be paired with its own one of `b`.
fn pair_up<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    let mut unpaired: Vec<_> = b.iter().collect();
    a.len() == b.len()
        && a.iter().all(|a| {
            unpaired.iter().position(|b| same(a, b)).map(|at| unpaired.remove(at)).is_some()
        })
}
