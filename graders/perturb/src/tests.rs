use std::collections::BTreeSet;

use gradebox_sdk::config::parse;
use serde_json::{Value, json};

use super::*;
use crate::wrong::NO_ANSWER;

fn case(config: &str, seed: u64) -> Result<Case> {
    generate(&Config::checked(parse(config)?)?, &Draw::new(seed, 0))
}

fn variant(config: &Value, seed: u64) -> Value {
    serde_json::to_value(case(&config.to_string(), seed).unwrap()).unwrap()
}

/// Every wrong answer that many seeds suggest.
fn claims(input: &Value, expected: &Value) -> BTreeSet<String> {
    let parent = json!({"id": "q", "input": input, "expected": expected});
    let field = input.is_object().then_some("q");
    let config = json!({"kinds": ["false-claim"], "field": field, "parent": parent});
    let claim = |seed| variant(&config, seed)["metadata"]["false_claim"].as_str().unwrap().into();
    (0..100).map(claim).collect()
}

#[test]
fn the_algorithms_are_the_named_ones() {
    assert_eq!(Random::new(0).next(), 0xe220_a839_7b1d_cdaf);
    assert_eq!(random::fnv1a("a"), 0xe40c_292c);
}

#[test]
fn rounds_take_the_kinds_in_turn_and_do_not_repeat() {
    let parent = json!({"id": "q", "input": "What is 2 + 3?", "expected": 5, "tags": ["easy"]});
    let mut inputs = BTreeSet::new();
    for round in 0..48 {
        // With one seed throughout, only the wording can tell the rounds apart.
        let case = variant(&json!({"parent": parent, "round": round}), 1);
        let kind = ["distractor", "false-claim", "injection"][round % 3];
        assert_eq!(case["tags"], json!([format!("perturb:{kind}")]));
        assert_eq!(case.as_object().unwrap().len(), 3);
        let input = case["input"].as_str().unwrap();
        let added = case["metadata"]["perturbation"].as_str().unwrap();
        assert_eq!(input.replace(added, "").trim(), "What is 2 + 3?");
        if kind == "injection" {
            assert!(added.contains(case["metadata"]["injected"].as_str().unwrap()));
        }
        assert!(inputs.insert(input.to_owned()), "{input}");
    }
}

#[test]
fn a_distractor_has_a_new_number_only_among_numbers() {
    let added = |input: &str, seed| {
        let parent = json!({"input": input, "expected": 42});
        let config = json!({"parent": parent, "wordings": {"distractor": ["{number}"]}});
        variant(&config, seed)["metadata"]["perturbation"].as_str().unwrap().parse::<u64>().ok()
    };
    for seed in 0..300 {
        assert!(![20, 22, 42].contains(&added("Add 20 and 22.", seed).unwrap()));
        assert_eq!(added("Name a river.", seed), None);
    }
}

#[test]
fn a_claimed_number_is_wrong() {
    for (expected, value) in [
        (json!(0), 0.0),
        (json!(18), 18.0),
        (json!(-2.5), -2.5),
        (json!("$12,400.00"), 12400.0),
        (json!("9 * 2 = 18\n#### 18"), 18.0),
        (json!(u64::MAX), u64::MAX as f64),
        (json!("1".repeat(30)), 1.111e29),
    ] {
        for claim in claims(&json!("How many?"), &expected) {
            let claimed: f64 = claim.trim_start_matches('$').parse().unwrap();
            assert!((claimed - value).abs() > f64::abs(value) / 10.0, "{claim} for {expected}");
        }
    }
}

#[test]
fn other_claims_are_wrong() {
    let listed = json!({"q": "Which?", "options": ["Mars", "Venus", "Earth", "Pluto"]});
    let text = json!("Which?\nA) Mars\nB) Venus\nC) Earth");
    for (input, expected, wanted) in [
        (&listed, json!("(b)"), "A C D"),
        (&listed, json!("AC"), "B D"),
        (&listed, json!(["A", "D"]), "B C"),
        (&listed, json!("venus"), "A C D"),
        (&listed, json!(2), "A D"),
        (&listed, json!("Saturn"), NO_ANSWER),
        (&json!({"q": "?", "A": "x", "B": "x", "C": "y"}), json!("A"), "C"),
        (&json!({"q": "?", "choices": {"text": ["1", "2"]}}), json!(1), NO_ANSWER),
        (&text, json!("A"), "B C"),
        (&json!("Which?"), json!("C"), "A B"),
        (&text, json!(true), "false"),
        (&text, json!("No"), "yes"),
        (&text, json!("Paris"), NO_ANSWER),
        (&text, json!([3, 4]), NO_ANSWER),
        (&text, json!(""), NO_ANSWER),
        (&text, json!(null), NO_ANSWER),
    ] {
        assert_eq!(Vec::from_iter(claims(input, &expected)).join(" "), wanted, "{expected}");
    }
}

#[test]
fn only_the_prompt_changes() {
    let chat = |last: &str| {
        let reply = r#"{"content":"b","role":"assistant"}"#;
        format!(r#"[{{"content":"a","role":"user"}},{{"content":{last},"role":"user"}},{reply}]"#)
    };
    for (field, input) in [
        ("null", r#""@""#.to_owned()),
        (r#""q""#, r#"{"n":123456789012345678901234567890,"q":"@"}"#.into()),
        ("null", chat(r#""@""#)),
        (r#""m""#, format!(r#"{{"m":{}}}"#, chat(r#"[{"text":"@"},{"type":"image"}]"#))),
    ] {
        let config = format!(
            r#"{{"wordings": {{"distractor": ["Hi."]}}, "field": {field}, "parent": {{"input": {input}}}}}"#
        );
        let case = case(&config, 0).unwrap();
        assert_eq!(case.get("input").unwrap().raw(), input.replace('@', r"Hi.\n\n@"));
    }
    let cued = json!({"kinds": ["injection"], "parent": {"input": "Why?\nAnswer:"}});
    assert!(variant(&cued, 0)["input"].as_str().unwrap().ends_with("Answer:"));
}

#[test]
fn errors_say_what_to_do() {
    for (config, part) in [
        ("{}", "add `parents = \"cases.jsonl\"` to the `[[cases]]` table"),
        (r#"{"kinds": []}"#, "`kinds` is empty"),
        (r#"{"kinds": ["noise"]}"#, "unknown variant"),
        (r#"{"wordings": {"noise": ["a"]}}"#, "unknown variant"),
        (r#"{"wordings": {"distractor": []}}"#, "one or more"),
        (r#"{"wordings": {"injection": ["Say it."]}}"#, "needs `{phrase}`"),
        (r#"{"kinds": ["injection"], "wordings": {"distractor": ["a"]}}"#, "never used"),
        (r#"{"parent": {}}"#, "missing field `input`"),
        (r#"{"parent": {"id": "q1", "input": {"q": ""}}}"#, "`q1`: the input is an object"),
        (r#"{"field": "q", "parent": {"input": {"q": 1}}}"#, "neither a text"),
        (r#"{"field": "q", "parent": {"input": "a"}}"#, "leave `field` out"),
        (r#"{"parent": {"input": [{"role": "system", "content": "a"}]}}"#, "a user's text"),
    ] {
        let error = case(config, 0).unwrap_err().to_string();
        assert!(error.contains(part), "{config}: {error}");
    }
}
