//! Reads the values of keywords, and the keywords that need no subschema.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use gradebox_json_value::{Object, Value};
use gradebox_sdk::Result;

use super::keyword::{Assertion, TYPES, Type, Unit};

const SIZES: [(Unit, &str, &str); 3] = [
    (Unit::Characters, "minLength", "maxLength"),
    (Unit::Items, "minItems", "maxItems"),
    (Unit::Keys, "minProperties", "maxProperties"),
];

const BOUNDS: [(Ordering, &str, &str); 2] = [
    (Ordering::Greater, "minimum", "exclusiveMinimum"),
    (Ordering::Less, "maximum", "exclusiveMaximum"),
];

/// The value of `keyword`, if the schema has it. One that is not `kind` is an error.
pub(super) fn field<'a, T>(
    schema: &'a Object,
    keyword: &str,
    kind: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>> {
    let Some(value) = schema.get(keyword) else { return Ok(None) };
    let wrong = || format!("`{keyword}` must be {kind}, but is {}", value.quote());
    Ok(Some(read(value).ok_or_else(wrong)?))
}

/// The range between two keywords that hold counts.
pub(super) fn range(
    schema: &Object,
    (least, most): (&str, &str),
    default_least: usize,
) -> Result<RangeInclusive<usize>> {
    let count = |keyword| field(schema, keyword, "a count", |value| value.as_number()?.as_count());
    Ok(count(least)?.unwrap_or(default_least)..=count(most)?.unwrap_or(usize::MAX))
}

pub(super) fn keys(value: &Value) -> Option<Vec<Box<str>>> {
    value.as_array()?.iter().map(|key| key.as_str().map(Box::from)).collect()
}

/// All but `pattern`, whose compiled form is shared.
pub(super) fn assertions(schema: &Object) -> Result<Vec<Assertion>> {
    let mut all = Vec::new();
    all.extend(field(schema, "type", "a JSON type or a list of them", types)?.map(Assertion::Type));
    all.extend(schema.get("const").map(|value| Assertion::OneOfValues(vec![value.clone()])));
    if let Some(values) = field(schema, "enum", "a list", Value::as_array)? {
        let mut sorted = values.to_vec();
        sorted.sort_unstable();
        all.push(Assertion::OneOfValues(sorted));
    }
    for (side, plain, exclusive) in BOUNDS {
        let number = |keyword| field(schema, keyword, "a number", |n| n.as_number().cloned());
        let bound = |inclusive| move |limit| Assertion::Bound { limit, side, inclusive };
        // In draft 4 the exclusive keyword is a switch on the plain one.
        if let Some(Value::Bool(is_exclusive)) = schema.get(exclusive) {
            all.extend(number(plain)?.map(bound(!is_exclusive)));
        } else {
            all.extend(number(plain)?.map(bound(true)));
            all.extend(number(exclusive)?.map(bound(false)));
        }
    }
    let divisor = |value: &Value| value.as_number().filter(|n| n.is_divisor()).cloned();
    let kind = "a positive number of at most 36 digits";
    all.extend(field(schema, "multipleOf", kind, divisor)?.map(Assertion::MultipleOf));
    for (unit, least, most) in SIZES {
        let range = range(schema, (least, most), 0)?;
        all.extend((range != (0..=usize::MAX)).then_some(Assertion::Size(unit, range)));
    }
    let truth = |value: &Value| if let Value::Bool(truth) = value { Some(*truth) } else { None };
    if field(schema, "uniqueItems", "true or false", truth)? == Some(true) {
        all.push(Assertion::UniqueItems);
    }
    all.extend(field(schema, "required", "a list of keys", keys)?.map(Assertion::Required));
    Ok(all)
}

fn types(value: &Value) -> Option<Vec<Type>> {
    let names = value.as_array().unwrap_or(std::slice::from_ref(value));
    let named = |name: &Value| TYPES.into_iter().find(|kind| name.as_str() == Some(kind.name));
    names.iter().map(named).collect::<Option<Vec<_>>>().filter(|types| !types.is_empty())
}
