//! Lists, sets, tuples, matrices and ratios.

use super::{Comparer, pair_up};
use crate::tree::{Kind, Node};

const ROUND: Kind = Kind::Brackets('(', ')');

impl Comparer {
    /// `None` unless there is a rule for these kinds, in this order.
    pub(super) fn as_collections(&self, a: &Node, b: &Node) -> Option<bool> {
        if let Some(matrix) = multiplied_out(a) {
            return Some(self.same(&matrix, b));
        }
        let (ours, theirs) = (&a.parts[..], &b.parts[..]);
        Some(match (&a.kind, &b.kind) {
            (Kind::Choice, Kind::Choice) => self.same_in_order(ours, theirs),
            (Kind::Choice, _) => ours.iter().any(|part| self.same(part, b)),
            // The order of `x = 1, y = 2` is all that ties it to `1, 2`.
            (Kind::List, Kind::List) if names_differ(ours) != names_differ(theirs) => {
                self.same_in_order(ours, theirs)
            }
            (Kind::List, Kind::List) => self.same_in_any_order(ours, theirs),
            (Kind::Set, Kind::Set | Kind::List) => {
                self.same_in_any_order(ours, theirs)
                    || self.includes(ours, theirs) && self.includes(theirs, ours)
            }
            (Kind::Union, Kind::Union) => self.same_in_any_order(ours, theirs),
            (Kind::List, &ROUND) if ours.iter().all(|item| item.kind != ROUND) => {
                self.same_in_order(ours, theirs)
            }
            (Kind::Brackets(..) | Kind::Matrix(_) | Kind::Ratio, _) if a.kind == b.kind => {
                self.same_in_order(ours, theirs)
            }
            (Kind::Matrix(width), &ROUND | Kind::Brackets('[', ']') | Kind::List) => {
                (*width == 1 || *width == ours.len()) && self.same_in_order(ours, theirs)
            }
            (Kind::List, Kind::Set | Kind::Matrix(_)) | (_, Kind::Choice) => return None,
            // One answer, perhaps said twice: "1/2 or 0.5".
            (Kind::List | Kind::Set, _) => {
                !ours.is_empty() && ours.iter().all(|item| self.same(item, b))
            }
            (Kind::Ratio, Kind::Product) if ours.len() == 2 => {
                self.same(&ours[0].clone().over(ours[1].clone()), b)
            }
            _ => return None,
        })
    }

    fn same_in_any_order(&self, a: &[Node], b: &[Node]) -> bool {
        // Sorting lines up the items that are written alike, so long lists take linear time.
        let [a, b] = [a, b].map(|items| {
            let mut items: Vec<_> = items.iter().collect();
            items.sort();
            items
        });
        pair_up(&a, &b, |a, b| self.same(a, b))
    }

    fn includes(&self, all: &[Node], some: &[Node]) -> bool {
        some.iter().all(|item| all.iter().any(|other| self.same(item, other)))
    }
}

fn names_differ(items: &[Node]) -> bool {
    items.iter().all(|item| item.kind == Kind::Equation)
        && items.iter().any(|item| item.parts[0] != items[0].parts[0])
}

/// A matrix with the factor that stands before it taken into each entry.
fn multiplied_out(node: &Node) -> Option<Node> {
    // Each entry gets a copy of the factor.
    const MAX_FACTOR_NODES: usize = 32;
    let (last, factors) = node.parts.split_last()?;
    if !matches!(node.kind, Kind::Product | Kind::Negative)
        || factors.iter().map(|factor| factor.count(&|_| true)).sum::<usize>() > MAX_FACTOR_NODES
    {
        return None;
    }
    let matrix = match last.kind {
        Kind::Matrix(_) => last.clone(),
        _ => multiplied_out(last).filter(|_| node.kind == Kind::Negative)?,
    };
    let scaled = |entry| node.kind.clone().of([factors, &[entry]].concat());
    Some(matrix.kind.of(matrix.parts.into_iter().map(scaled).collect::<Vec<_>>()))
}
