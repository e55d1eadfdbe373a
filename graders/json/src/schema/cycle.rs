//! Finds schemas that would be applied to one value for ever, such as `{"$ref": "#"}`.

use super::keyword::{Combination, Keyword, Node, NodeId};

/// Takes away the nodes that nothing leads to, until none are left or the rest form a cycle.
pub(super) fn exists(nodes: &[Node]) -> bool {
    let mut arrivals = vec![0_usize; nodes.len()];
    for target in nodes.iter().flat_map(applied_in_place) {
        arrivals[target] += 1;
    }
    let mut free: Vec<_> = (0..nodes.len()).filter(|&id| arrivals[id] == 0).collect();
    while let Some(id) = free.pop() {
        for target in applied_in_place(&nodes[id]) {
            arrivals[target] -= 1;
            free.extend((arrivals[target] == 0).then_some(target));
        }
    }
    arrivals.iter().any(|&count| count > 0)
}

fn applied_in_place(node: &Node) -> Vec<NodeId> {
    let mut targets = Vec::new();
    for keyword in &node.keywords {
        let Keyword::Combine(combination) = keyword else { continue };
        match combination {
            Combination::All(all) | Combination::Any(all) | Combination::One(all) => {
                targets.extend(all);
            }
            Combination::Not(one) | Combination::IfKey(_, one) => targets.push(*one),
            Combination::If { condition, then, otherwise } => {
                targets.extend([Some(*condition), *then, *otherwise].into_iter().flatten());
            }
            // Its target is not known yet. The validator's bound on depth covers it.
            Combination::DynamicRef { .. } => {}
        }
    }
    targets
}
