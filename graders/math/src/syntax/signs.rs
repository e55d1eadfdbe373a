//! Turns `1 \pm 2` into the values that it stands for.

use crate::tree::{Kind, Node};

const MAX_FREE_SIGNS: usize = 3;

/// Each `\pm` is chosen freely, unless a `\mp` shows that the signs go together.
pub(super) fn expand(node: Node) -> Option<Vec<Node>> {
    let are_tied = node.count(&|kind| *kind == Kind::MinusPlus) > 0;
    let free = if are_tied { 1 } else { node.count(&|kind| *kind == Kind::PlusMinus) };
    if free == 0 {
        return Some(vec![node]);
    }
    // Sets within sets would multiply the copies at each level.
    if free > MAX_FREE_SIGNS || node.count(&|kind| *kind == Kind::Set) > 0 {
        return None;
    }
    let choose = |mut choices: u32| {
        node.rewritten(&mut |node| {
            if !matches!(node.kind, Kind::PlusMinus | Kind::MinusPlus) {
                return node;
            }
            let is_negative = (choices & 1 == 1) == (node.kind == Kind::PlusMinus);
            choices >>= u32::from(!are_tied);
            if is_negative { Kind::Negative.of(node.parts) } else { Kind::Sum.joining(node.parts) }
        })
    };
    Some((0..1 << free).map(choose).collect())
}
