//! Applies a compiled schema to a value, within a budget of work.

use gradebox_json_value::{Object, Value};

use super::index::ResourceId;
use super::keyword::{Assertion, Combination, ItemRule, Keyword, MemberRule, Node, NodeId};
use super::pattern::Pattern;

/// How many schemas may be applied within each other, well inside a grader's stack.
const MAX_DEPTH: usize = 600;

/// The budget, in steps of some 100 instructions: about half of a grader's default fuel.
const STEPS: usize = 8_000_000;
const STEPS_PER_BYTE: usize = 8;

/// Bytes of text that one step can compare or search.
const BYTES_PER_STEP: usize = 8;

/// A keyword that a value breaks. Most are dropped by an `anyOf` or the like, so it is cheap.
pub(super) struct Breach<'s, 'v> {
    pub(super) value: &'v Value,
    /// `None` if the validator gave up.
    pub(super) keyword: Option<&'s Keyword>,
    /// How many items or alternatives matched, or which member has a wrong name.
    pub(super) number: usize,
}

type Outcome<'s, 'v> = Result<(), Breach<'s, 'v>>;

pub(super) struct Validator<'s> {
    nodes: &'s [Node],
    /// The resources that have been entered and not left, outermost first.
    scope: Vec<ResourceId>,
    depth: usize,
    steps_left: usize,
}

impl<'s> Validator<'s> {
    pub(super) fn new(nodes: &'s [Node], root: &Value) -> Self {
        let steps_left = STEPS + STEPS_PER_BYTE * weight(root);
        Self { nodes, scope: Vec::new(), depth: 0, steps_left }
    }

    pub(super) fn gave_up(&self) -> bool {
        self.steps_left == 0
    }

    pub(super) fn check<'v>(&mut self, id: NodeId, value: &'v Value) -> Outcome<'s, 'v> {
        self.apply(id, value, &mut [])
    }

    /// On success, marks in `evaluated` the items or members that the schema looked at. That is
    /// empty unless an enclosing `unevaluated*` keyword needs to know.
    fn apply<'v>(
        &mut self,
        id: NodeId,
        value: &'v Value,
        evaluated: &mut [bool],
    ) -> Outcome<'s, 'v> {
        let node = &self.nodes[id];
        let is_tracked = !evaluated.is_empty()
            || matches!(
                node.keywords.last(),
                Some(
                    Keyword::Items(ItemRule::Unevaluated(_))
                        | Keyword::Members(MemberRule::Unevaluated(_))
                )
            );
        let children = if is_tracked { child_count(value) } else { 0 };
        self.spend(2 + 2 * node.keywords.len() + children.div_ceil(4));
        if self.gave_up() || self.depth == MAX_DEPTH {
            self.steps_left = 0;
            return Err(Breach { value, keyword: None, number: 0 });
        }

        let outer_scope = self.scope.len();
        if self.scope.last() != Some(&node.resource) {
            self.scope.push(node.resource);
        }
        self.depth += 1;
        let mut own = vec![false; children];
        let outcome = node.keywords.iter().try_for_each(|keyword| {
            let breach = Breach { value, keyword: Some(keyword), number: 0 };
            match (keyword, value) {
                (Keyword::Assert(rule), _) => breach.unless(self.holds(rule, value)),
                (Keyword::Combine(rule), _) => self.combine(rule, breach, &mut own),
                (Keyword::Items(rule), Value::Array(items)) => {
                    self.items(rule, items, breach, &mut own)
                }
                (Keyword::Members(rule), Value::Object(object)) => {
                    self.members(rule, object, breach, &mut own)
                }
                _ => Ok(()),
            }
        });
        self.depth -= 1;
        self.scope.truncate(outer_scope);
        outcome.inspect(|()| evaluated.iter_mut().zip(own).for_each(|(all, own)| *all |= own))
    }

    fn holds(&mut self, assertion: &Assertion, value: &Value) -> bool {
        match (assertion, value) {
            (Assertion::Never, _) => false,
            (Assertion::Type(types), _) => types.iter().any(|kind| (kind.includes)(value)),
            (Assertion::OneOfValues(sorted), _) => {
                self.spend(comparisons(sorted.len()) * weight(value).div_ceil(BYTES_PER_STEP));
                sorted.binary_search(value).is_ok()
            }
            (Assertion::Bound { limit, side, inclusive }, Value::Number(number)) => {
                number.cmp(limit) == *side || (*inclusive && number == limit)
            }
            (Assertion::MultipleOf(divisor), Value::Number(number)) => {
                self.spend(4 + 3 * (number.precision() + 4 * divisor.precision()));
                number.is_multiple_of(divisor)
            }
            (Assertion::Size(unit, range), _) => {
                self.spend(value.as_str().map_or(0, str::len) / BYTES_PER_STEP);
                unit.count(value).is_none_or(|count| range.contains(&count))
            }
            (Assertion::Pattern(pattern), Value::String(text)) => self.finds(pattern, text),
            (Assertion::UniqueItems, Value::Array(items)) => {
                self.spend(
                    comparisons(items.len()) * (items.len() + weight(value) / BYTES_PER_STEP),
                );
                !self.gave_up() && repeated(items).is_none()
            }
            (Assertion::Required(keys), Value::Object(object)) => {
                self.spend(keys.len() * comparisons(object.members().len()));
                keys.iter().all(|key| object.get(key).is_some())
            }
            _ => true,
        }
    }

    fn combine<'v>(
        &mut self,
        combination: &Combination,
        breach: Breach<'s, 'v>,
        evaluated: &mut [bool],
    ) -> Outcome<'s, 'v> {
        let value = breach.value;
        let next = match combination {
            Combination::All(all) => {
                return all.iter().try_for_each(|&id| self.apply(id, value, evaluated));
            }
            Combination::Any(options) | Combination::One(options) => {
                let is_any = matches!(combination, Combination::Any(_));
                let mut number = 0;
                for &id in options {
                    number += usize::from(self.apply(id, value, evaluated).is_ok());
                    if is_any && number > 0 && evaluated.is_empty() {
                        break;
                    }
                }
                return Breach { number, ..breach }.unless(number == 1 || (is_any && number > 0));
            }
            Combination::Not(id) => return breach.unless(self.check(*id, value).is_err()),
            Combination::If { condition, then, otherwise } => {
                if self.apply(*condition, value, evaluated).is_ok() { *then } else { *otherwise }
            }
            Combination::IfKey(key, id) => value.get(key).map(|_| *id),
            Combination::DynamicRef { fallback, overrides } => {
                self.spend(self.scope.len());
                self.scope.iter().find_map(|id| overrides.get(id)).or(Some(fallback)).copied()
            }
        };
        next.map_or(Ok(()), |id| self.apply(id, value, evaluated))
    }

    fn items<'v>(
        &mut self,
        rule: &ItemRule,
        items: &'v [Value],
        breach: Breach<'s, 'v>,
        evaluated: &mut [bool],
    ) -> Outcome<'s, 'v> {
        let mut number = 0;
        for (index, item) in items.iter().enumerate() {
            match rule {
                ItemRule::Each { prefix, rest } => match prefix.get(index).or(rest.as_ref()) {
                    Some(&id) => self.check(id, item)?,
                    None => break,
                },
                ItemRule::Contains(id, _) => match self.check(*id, item) {
                    Ok(()) => number += 1,
                    Err(breach) if self.gave_up() => return Err(breach),
                    Err(_) => continue,
                },
                ItemRule::Unevaluated(_) if evaluated[index] => {}
                ItemRule::Unevaluated(id) => self.check(*id, item)?,
            }
            mark(evaluated, index);
        }
        let miscounted = matches!(rule, ItemRule::Contains(_, range) if !range.contains(&number));
        Breach { number, ..breach }.unless(!miscounted)
    }

    fn members<'v>(
        &mut self,
        rule: &MemberRule,
        object: &'v Object,
        breach: Breach<'s, 'v>,
        evaluated: &mut [bool],
    ) -> Outcome<'s, 'v> {
        for (index, (key, member)) in object.members().iter().enumerate() {
            match rule {
                MemberRule::Each { named, patterns, rest } => {
                    self.spend(3 * comparisons(named.len()));
                    let mut ids = Vec::new();
                    ids.extend(
                        patterns.iter().filter(|(p, _)| self.finds(p, key)).map(|(_, id)| id),
                    );
                    let own = named.get(key).or(rest.as_ref().filter(|_| ids.is_empty()));
                    for &id in own.into_iter().chain(ids) {
                        self.check(id, member)?;
                        mark(evaluated, index);
                    }
                }
                MemberRule::Names(id) => {
                    self.spend(2 + key.len() / BYTES_PER_STEP);
                    if self.check(*id, &Value::String(key.clone())).is_err() {
                        return Err(Breach { number: index, ..breach });
                    }
                }
                MemberRule::Unevaluated(_) if evaluated[index] => {}
                MemberRule::Unevaluated(id) => {
                    self.check(*id, member)?;
                    mark(evaluated, index);
                }
            }
            if self.gave_up() {
                return Err(breach);
            }
        }
        Ok(())
    }

    fn finds(&mut self, pattern: &Pattern, text: &str) -> bool {
        if self.gave_up() {
            return false;
        }
        let search = pattern.search(text);
        self.spend(search.found.map_or(usize::MAX, |_| 4 + text.len() / 4 + 2 * search.built));
        search.found == Some(true)
    }

    fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }
}

impl<'s, 'v> Breach<'s, 'v> {
    fn unless(self, holds: bool) -> Outcome<'s, 'v> {
        if holds { Ok(()) } else { Err(self) }
    }
}

/// An item that occurs twice.
pub(super) fn repeated(items: &[Value]) -> Option<&Value> {
    let mut sorted: Vec<_> = items.iter().collect();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

fn mark(evaluated: &mut [bool], index: usize) {
    if let Some(flag) = evaluated.get_mut(index) {
        *flag = true;
    }
}

fn child_count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(object) => object.members().len(),
        _ => 0,
    }
}

/// How many comparisons it takes to find one of `count` sorted things.
fn comparisons(count: usize) -> usize {
    count.max(1).ilog2() as usize + 1
}

/// About the fewest bytes that `value` can be written in.
fn weight(value: &Value) -> usize {
    match value {
        Value::Null | Value::Bool(_) => 4,
        Value::Number(number) => number.precision().max(1),
        Value::String(text) => text.len() + 2,
        Value::Array(items) => 1 + items.iter().map(|item| 1 + weight(item)).sum::<usize>(),
        Value::Object(object) => {
            1 + object.members().iter().map(|(key, v)| key.len() + 4 + weight(v)).sum::<usize>()
        }
    }
}
