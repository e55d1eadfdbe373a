use super::*;

fn json(text: &str) -> Value {
    Value::parse(text).unwrap()
}

fn number(text: &str) -> Number {
    json(text).as_number().unwrap().clone()
}

#[test]
fn equality_is_by_meaning() {
    for (a, b, equal) in [
        ("1", "1.0", true),
        ("100", "1E+2", true),
        ("0", "-0.0e7", true),
        ("0.05", "5e-2", true),
        (r#""\ud83d\ude00\u00e9\/""#, r#""😀é/""#, true),
        (r#""\ud83d\u0041""#, "\"\u{fffd}A\"", true),
        (r#"{"a": 1, "b": 2, "a": 1}"#, r#"{"b": 2, "a": 1}"#, true),
        ("9007199254740993", "9007199254740992.0", false),
        ("123456789012345678901234567890", "123456789012345678901234567891", false),
        ("1", "true", false),
        ("1", r#""1""#, false),
        ("[1, 2]", "[2, 1]", false),
    ] {
        assert_eq!(json(a) == json(b), equal, "{a} and {b}");
    }
}

#[test]
fn numbers_sort_and_print() {
    let rising =
        ["-1e99", "-12.5", "-12", "-0.01", "0", "1e-99", "0.5", "9", "10", "10.01", "1e99"];
    assert!(rising.map(number).is_sorted_by(|a, b| a < b));
    assert_eq!(rising.map(|text| number(text).to_string()), rising);
}

#[test]
fn multiples_are_exact() {
    for (value, divisor, divides) in [
        ("0.3", "0.1", true),
        ("0", "100", true),
        ("-4.5", "1.5", true),
        ("1e2000000000", "1024", true),
        ("1e2000000000", "3", false),
        ("100", "8", false),
        ("0.35", "0.1", false),
        ("100000000000000000001", "2", false),
    ] {
        assert_eq!(number(value).is_multiple_of(&number(divisor)), divides, "{value} / {divisor}");
    }
}

#[test]
fn what_is_not_json_is_refused() {
    let texts = ["", "01", "1.", "+1", "NaN", "[1,]", "[,1]", "{a: 1}", "'a'", "\"a\nb\"", "1 2"];
    for text in texts.into_iter().chain([r#""\é""#, r#""\u+123""#, r#""\u12é""#, r#"{"a":1,}"#]) {
        assert!(matches!(Value::parse(text).unwrap_err().fault, Fault::Expected(_)), "{text}");
    }
    for (text, fault) in [
        (r#"{"a": 1, "a": 2}"#.into(), Fault::ConflictingKey),
        ("1e99999999999".into(), Fault::HugeExponent),
        ("[".repeat(100_000), Fault::TooDeep),
        (format!("[{}0]", "0,".repeat(1_000_000)), Fault::TooLarge),
    ] {
        assert_eq!(Value::parse(&text).unwrap_err().fault, fault);
    }
}

#[test]
fn large_objects_are_sorted_too() {
    let keys: Vec<_> = (0..200).map(|n| format!("{}{n}", "é".repeat(n % 7))).collect();
    let members: Vec<_> = keys.iter().map(|key| format!("\"{key}\": 0")).collect();
    let text = format!("{{{}}}", members.join(","));
    let object = json(&text);
    assert!(keys.iter().all(|key| object.get(key).is_some()));
    assert_eq!(Value::measure(&format!("{text} and more")), Ok(text.len()));
}

#[test]
fn differences_name_their_place() {
    for (expected, actual, remark) in [
        (r#"{"a/b": [1, 2]}"#, r#"{"a/b": [1, 3]}"#, "at /a~1b/1: expected 2, got 3"),
        (r#"{"a": 1}"#, "{}", r#"the key "a" is missing"#),
        ("[{}]", r#"[{"b": 1}]"#, r#"at /0: the key "b" is not expected"#),
        ("[1]", "[1, 1]", "expected a list of 1, got 2"),
    ] {
        assert_eq!(difference(&json(expected), &json(actual), ExtraKeys::Differ).unwrap(), remark);
    }
    assert_eq!(difference(&json("[{}]"), &json(r#"[{"b": 1}]"#), ExtraKeys::Ignored), None);
}
