//! The compiled form of a schema.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use gradebox_json_value::{Number, Value};

use super::index::ResourceId;
use super::pattern::Pattern;

pub(super) type NodeId = usize;

/// One schema or subschema. `Unevaluated*` keywords come last, as they depend on the others.
pub(super) struct Node {
    pub(super) resource: ResourceId,
    pub(super) keywords: Vec<Keyword>,
}

pub(super) enum Keyword {
    Assert(Assertion),
    /// Applies schemas to the value itself.
    Combine(Combination),
    /// Applies schemas to the items of an array.
    Items(ItemRule),
    /// Applies schemas to the members of an object.
    Members(MemberRule),
}

/// A keyword that needs no subschema.
pub(super) enum Assertion {
    Never,
    Type(Vec<Type>),
    OneOfValues(Vec<Value>),
    Bound { limit: Number, side: Ordering, inclusive: bool },
    MultipleOf(Number),
    Size(Unit, RangeInclusive<usize>),
    Pattern(Rc<Pattern>),
    UniqueItems,
    Required(Vec<Box<str>>),
}

pub(super) enum Combination {
    All(Vec<NodeId>),
    Any(Vec<NodeId>),
    One(Vec<NodeId>),
    Not(NodeId),
    If {
        condition: NodeId,
        then: Option<NodeId>,
        otherwise: Option<NodeId>,
    },
    IfKey(Box<str>, NodeId),
    /// The outermost resource in scope that has an override decides the target.
    DynamicRef {
        fallback: NodeId,
        overrides: BTreeMap<ResourceId, NodeId>,
    },
}

pub(super) enum ItemRule {
    Each { prefix: Vec<NodeId>, rest: Option<NodeId> },
    Contains(NodeId, RangeInclusive<usize>),
    Unevaluated(NodeId),
}

pub(super) enum MemberRule {
    Each {
        named: BTreeMap<Box<str>, NodeId>,
        patterns: Vec<(Rc<Pattern>, NodeId)>,
        rest: Option<NodeId>,
    },
    Names(NodeId),
    Unevaluated(NodeId),
}

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Characters,
    Items,
    Keys,
}

#[derive(Clone, Copy)]
pub(super) struct Type {
    pub(super) name: &'static str,
    pub(super) includes: fn(&Value) -> bool,
}

pub(super) const TYPES: [Type; 7] = [
    Type { name: "null", includes: |value| matches!(value, Value::Null) },
    Type { name: "boolean", includes: |value| matches!(value, Value::Bool(_)) },
    Type { name: "integer", includes: |value| value.as_number().is_some_and(Number::is_integer) },
    Type { name: "number", includes: |value| matches!(value, Value::Number(_)) },
    Type { name: "string", includes: |value| matches!(value, Value::String(_)) },
    Type { name: "array", includes: |value| matches!(value, Value::Array(_)) },
    Type { name: "object", includes: |value| matches!(value, Value::Object(_)) },
];

impl Unit {
    /// How many `value` has, if it is the kind of value that has them.
    pub(super) fn count(self, value: &Value) -> Option<usize> {
        match self {
            Self::Characters => value.as_str().map(|text| text.chars().count()),
            Self::Items => value.as_array().map(<[_]>::len),
            Self::Keys => value.as_object().map(|object| object.members().len()),
        }
    }
}
