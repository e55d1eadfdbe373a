use serde_json::{Value, json};

use super::*;

/// A small template, with top-level keys replaced.
fn setup(changes: &Value) -> Result<Template> {
    let mut config = json!({
        "input": "{a} and {b}",
        "answer": "a + b",
        "parameters": {"a": {"min": 1, "max": 20}, "b": {"min": 1, "max": 20}},
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Template::new(gradebox_sdk::config::parse(&config.to_string())?)
}

fn cases(changes: &Value, count: u32) -> Result<Vec<Value>> {
    let template = setup(changes)?;
    (0..count).map(|n| Json::new(generate(&template, &Draw::new(n.into(), n))?).parse()).collect()
}

fn drawn(case: &Value, name: &str) -> i64 {
    case["metadata"]["parameters"][name].as_i64().unwrap()
}

#[test]
fn answers_are_exact_and_follow_python() {
    let table = "0.1 + 0.2 => 0.3; -2 / 6 => -1/3; -1 / 80 => -0.0125; -7 // 2 => -4; 7 % -2 => -1
        -2 ** 2 => -4; 2 ** 3 ** 2 => 512; 2 ** -2 * 4 => 1; 10 - 2 - 3 => 5; 1_000 * 1e-2 => 10
        2 ** 70 => 1180591620717411303424; round(2.5) => 2; round(-3.5) => -4; round(2.675, 2) => 2.68
        round(1250, -2) => 1200; gcd(12, -18, 8) => 2; lcm(4, 6) => 12; min(3, 1, 2) + max(1, 2) => 3
        floor(-.5) + ceil(.5) + abs(-3) => 3; 3 > 2 > 1 => True; not 1 == 2 and False => False
        True or 1 / 0 > 1 => True; 1 / 0 if a < 0 else 2 if a > 99 else 3 => 3";
    for (answer, expected) in table.split([';', '\n']).map(|row| row.split_once(" => ").unwrap()) {
        assert_eq!(
            cases(&json!({"answer": answer}), 1).unwrap()[0]["expected"],
            expected,
            "{answer}"
        );
    }
}

#[test]
fn a_case_has_every_part() {
    let config = json!({
        "input": "{who.name} buys {n} pen{'s' if n != 1 else ''} at ${price}. {{{canary}}}",
        "answer": "cost",
        "reference": "{who.pronoun} pays {answer:.2f}, or {n / 9} of {price * 9}",
        "parameters": {
            "n": {"choices": [3]},
            "price": {"min": 1.5, "max": 1.5, "places": 2},
            "who": {"choices": [{"name": "Ada", "pronoun": "she"}]},
        },
        "derived": {"cost": "unit * n", "unit": "price"},
        "levels": [{"name": "easy"}], "tags": ["shop"], "canary": "Zebra-77",
    });
    let parameters = json!({"n": 3, "price": 1.5, "who": {"name": "Ada", "pronoun": "she"}});
    let case = json!({
        "input": "Ada buys 3 pens at $1.50. {Zebra-77}", "expected": "4.5",
        "reference": "she pays 4.50, or 1/3 of 13.5", "tags": ["easy", "shop"],
        "metadata": {"canary": "Zebra-77", "level": "easy", "parameters": parameters},
    });
    assert_eq!(cases(&config, 1).unwrap(), [case]);
}

#[test]
fn draws_never_change() {
    let cases = cases(&json!({}), 3).unwrap();
    assert_eq!(
        cases.iter().map(|case| &case["input"]).collect::<Vec<_>>(),
        ["19 and 13", "8 and 14", "2 and 2"]
    );
}

#[test]
fn levels_take_turns_and_cover_their_ranges() {
    let hard = json!({"a": {"min": -10, "max": 11, "step": 10}});
    let levels = json!([{"name": "easy"}, {"name": "hard", "parameters": hard, "constraints": []}]);
    let config = json!({"input": ["x", "y"], "constraints": ["a > 18"], "levels": levels});
    let cases = cases(&config, 100).unwrap();
    for (first, tag, values) in [(0, "easy", vec![19, 20]), (1, "hard", vec![-10, 0, 10])] {
        let level = || cases[first..].iter().step_by(2);
        assert!(level().all(|case| case["tags"] == json!([tag])));
        assert!(["x", "y"].iter().all(|text| level().any(|case| case["input"] == *text)));
        assert_eq!(
            level().map(|x| drawn(x, "a")).collect::<BTreeSet<_>>(),
            values.into_iter().collect()
        );
    }
}

#[test]
fn fixing_a_parameter_keeps_the_others_where_they_still_fit() {
    let range = json!({"min": 1, "max": 20});
    let mut config =
        json!({"parameters": {"a": range, "b": range, "c": range}, "constraints": ["a > b"]});
    let free = cases(&config, 200).unwrap();
    config["fixed"] = json!({"a": 10});
    for (free, held) in free.iter().zip(&cases(&config, 200).unwrap()) {
        assert_eq!((drawn(held, "a"), drawn(held, "c")), (10, drawn(free, "c")));
        assert!(drawn(held, "b") < 10);
        assert_eq!(drawn(held, "b") == drawn(free, "b"), drawn(free, "b") < 10);
    }
}

#[test]
fn a_case_that_cannot_be_made_says_why() {
    for (changes, message) in [
        (json!({"constraints": ["a > 1", "answer > 40"]}), "constraints: `answer > 40` held in 0,"),
        (json!({"constraints": ["a / 0 > 1"]}), "some failed: division by zero"),
        (json!({"constraints": ["a > 5"], "fixed": {"a": 1}}), "change `fixed.a`"),
        (json!({"answer": "1 % (a - a)"}), "`answer`: division by zero, with {\"a\":"),
        (json!({"answer": "9 ** 9 ** 9"}), "over 1,024 bits"),
        (json!({"answer": "2 ** 0.5"}), "an exponent must be whole"),
    ] {
        let error = cases(&changes, 1).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn a_bad_config_is_refused_in_setup() {
    let a = |parameter| json!({"parameters": {"a": parameter}});
    for (changes, message) in [
        (json!({"answer": "a + c"}), "`answer`: unknown name `c`; the names here are [a, b]"),
        (json!({"answer": "a if True else 'x'"}), "`else` needs a number, not a text"),
        (json!({"answer": "a ^ 2"}), "write `**`"),
        (json!({"answer": "a × é"}), "expected an operator, not `×`"),
        (json!({"answer": "sqrt(a)"}), "no function `sqrt(_)`"),
        (json!({"answer": "(".repeat(9999)}), "over 256 tokens"),
        (json!({"constraints": ["a % 2"]}), "needs a condition"),
        (json!({"derived": {"x": "y", "y": "x + 1"}}), "depends on itself: x -> y -> x"),
        (json!({"derived": {"a": "1"}}), "a parameter has this name"),
        (json!({"input": "{a"}), "never closed"),
        (json!({"input": []}), "the list is empty"),
        (json!({"reference": "{canary}", "canary": "Zebra-77"}), "unknown name `canary`"),
        (json!({"canary": "a-b"}), "4 letters or digits"),
        (json!({"fixed": {"c": 1}}), "`fixed.c`: no parameter"),
        (json!({"fixed": {"a": "1"}}), "`a` a number"),
        (json!({"levels": [{"name": "x"}, {"name": "x"}]}), "a name of its own"),
        (a(json!({"min": 1, "maximum": 2})), "maximum"),
        (a(json!({"min": 0.5, "max": 2})), "raise `places`"),
        (a(json!({"min": 1, "max": 2, "step": 0})), "`step` above 0"),
        (a(json!({"choices": []})), "`choices` is empty"),
        (a(json!({"choices": [{"x": 1}, {"y": 1}]})), "unlike the other values"),
    ] {
        let error = setup(&changes).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}
