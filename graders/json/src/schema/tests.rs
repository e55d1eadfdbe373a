use super::*;

fn compile(schema: &str) -> Result<Schema> {
    let shared = ("https://example.com/a/id.json".into(), Value::parse(r#"{"type": "integer"}"#)?);
    Schema::new(&Value::parse(schema)?, &[shared])
}

fn fault(schema: &str, value: &str) -> Option<String> {
    compile(schema).unwrap().fault(&Value::parse(value).unwrap())
}

/// A schema, a value that fits, one that does not, and a part of the reason.
#[rustfmt::skip]
const ROWS: &[[&str; 4]] = &[
    [r#"{"type": "integer"}"#, "1.0", "1.5", "expected integer, got 1.5"],
    [r#"{"const": 18446744073709551617}"#, "18446744073709551617.0", "18446744073709551616", "expected"],
    [r#"{"enum": [true, "a", 2]}"#, "2.0", "1", "true or 2 or \"a\""],
    [r#"{"maximum": 18446744073709551616}"#, "1e19", "18446744073709551617", "at most"],
    [r#"{"minimum": 1, "exclusiveMinimum": true}"#, "1.01", "1", "more than 1"],
    [r#"{"multipleOf": 0.01}"#, "19.99", "19.999", "a multiple of 0.01"],
    [r#"{"maxLength": 1}"#, r#""😀""#, r#""ab""#, "at most 1 characters"],
    [r#"{"pattern": "^[\\w-]\\d\\b"}"#, r#""-1é""#, r#""a٣""#, "a match for"],
    [r#"{"uniqueItems": true}"#, "[1, true]", "[1, 2, 1.0]", "1 is repeated"],
    [r#"{"contains": {"const": 1}, "maxContains": 1}"#, "[1, 2]", "[1, 1]", "at most 1 items"],
    [r#"{"items": [true], "additionalItems": false}"#, "[1]", "[1, 2]", "at /1"],
    [r#"{"items": {"required": ["a"]}}"#, "[1]", "[{}]", "at /0: the key \"a\" is missing"],
    [r#"{"patternProperties": {"^a": true}, "additionalProperties": false}"#, r#"{"ab": 1}"#, r#"{"b": 1}"#, "at /b"],
    [r#"{"propertyNames": {"maxLength": 1}}"#, r#"{"a": 1}"#, r#"{"a": 1, "bc": 1}"#, "\"bc\""],
    [r#"{"dependentRequired": {"a": ["b"]}}"#, "{}", r#"{"a": 1}"#, "\"b\" is missing"],
    [r#"{"oneOf": [{"minimum": 1}, {"maximum": 2}]}"#, "3", "1", "fits 2 schemas"],
    [r#"{"if": {"minimum": 1}, "else": {"not": {"const": 0}}}"#, "-1", "0", "`not`"],
    [r#"{"anyOf": [true, {"properties": {"a": {"const": 1}}}], "unevaluatedProperties": false}"#, r#"{"a": 1}"#, r#"{"a": 2}"#, "at /a"],
    [r#"{"$id": "https://example.com/b/c.json", "$ref": "../a/id.json"}"#, "1", "[]", "integer"],
    [r##"{"$schema": "http://json-schema.org/draft-07/schema#", "definitions": {"a b": {"minimum": 1}}, "$ref": "#/definitions/a%20b", "maximum": 1}"##, "2", "0", "at least"],
    [r#"{"$ref": "https://json-schema.org/draft/2020-12/schema"}"#, r#"{"not": {"type": ["null"]}}"#, r#"{"not": {"minItems": -1}}"#, "at /not/minItems"],
];

#[test]
fn keywords() {
    for [schema, good, bad, reason] in ROWS {
        assert_eq!(fault(schema, good), None, "{schema}");
        let given = fault(schema, bad).unwrap_or_default();
        assert!(given.contains(reason), "{schema}: {given}");
    }
}

#[test]
fn unusable_schemas_are_errors() {
    for schema in [
        "1",
        r#"{"type": "int"}"#,
        r#"{"properties": {"a": "string"}}"#,
        r#"{"required": true}"#,
        r#"{"multipleOf": 0}"#,
        r#"{"pattern": "(?=a)"}"#,
        r#"{"$ref": "other.json"}"#,
        r#"{"$schema": "mine"}"#,
        r##"{"anyOf": [{"$ref": "#"}]}"##,
    ] {
        assert!(compile(schema).is_err(), "{schema}");
    }
}

#[test]
fn giving_up_never_passes() {
    let doubling = r##"{"not": {"$ref": "#/$defs/a"}, "$defs": {"a":
        {"items": {"allOf": [{"$ref": "#/$defs/a"}, {"$ref": "#/$defs/a"}]}}}}"##;
    let nested = "[".repeat(60) + &"]".repeat(60);
    assert!(fault(doubling, &nested).unwrap().contains("too large"));
    let endless = r##"{"$dynamicAnchor": "a", "$dynamicRef": "#a"}"##;
    assert!(fault(endless, "1").unwrap().contains("too deep"));
}
