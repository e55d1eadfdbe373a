//! What holds for any input, tried on seeded random ones.

use fastrand::Rng;
use gradebox::Json;
use serde_json::{Value, json};

use crate::harness::Project;

fn pick<T: Copy>(dice: &mut Rng, items: &[T]) -> T {
    items[dice.usize(..items.len())]
}

fn text(dice: &mut Rng) -> String {
    let pieces = [
        "a", "007", " ", "\"", "'", "\\", "\n", "\r\n", "\t", "\0", "\u{7f}", "é", "e\u{301}",
        "\u{2028}", "😀", "#", "=", ".",
    ];
    (0..dice.usize(..5)).map(|_| pick(dice, &pieces)).collect()
}

/// It has no null, so that TOML can hold it too.
fn value(dice: &mut Rng, depth: u32) -> Value {
    match dice.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => dice.bool().into(),
        1 => (dice.i64(..) >> dice.u8(..64)).into(),
        2 => (f64::from(dice.i32(..)) * 2_f64.powi(dice.i32(-90..90))).into(),
        3 => text(dice).into(),
        4 => (0..dice.usize(..4)).map(|_| value(dice, depth - 1)).collect(),
        _ => Value::Object(
            (0..dice.usize(..4)).map(|_| (text(dice), value(dice, depth - 1))).collect(),
        ),
    }
}

/// One of its many spellings. `colon` is `=` for TOML.
fn spelled(value: &Value, dice: &mut Rng, colon: &str) -> String {
    let join = |mut parts: Vec<String>, dice: &mut Rng, may_shuffle: bool| {
        if may_shuffle {
            dice.shuffle(&mut parts);
        }
        parts.join(pick(dice, &[",", " , "]))
    };
    match value {
        Value::String(text) => {
            let spell = |c: char| match c {
                '\0'..'\u{20}' | '"' | '\\' | '\u{7f}' => format!("\\u{:04x}", c as u32),
                ..='\u{d7ff}' if dice.bool() => format!("\\u{:04X}", c as u32),
                _ => c.to_string(),
            };
            format!("\"{}\"", text.chars().map(spell).collect::<String>())
        }
        Value::Number(number) if number.is_f64() && dice.bool() => {
            let written = number.to_string();
            let (digits, exponent) = written.split_once('e').unwrap_or((&written, "0"));
            format!("{digits}{}E{exponent}", if digits.contains('.') { "00" } else { ".0" })
        }
        Value::Array(items) => format!(
            "[{}]",
            join(items.iter().map(|item| spelled(item, dice, colon)).collect(), dice, false)
        ),
        Value::Object(fields) => {
            let field = |(key, field): (&String, _)| {
                format!(
                    "{}{colon}{}",
                    spelled(&key.as_str().into(), dice, colon),
                    spelled(field, dice, colon)
                )
            };
            format!("{{{}}}", join(fields.iter().map(field).collect(), dice, true))
        }
        other => other.to_string(),
    }
}

#[test]
fn every_spelling_of_a_value_has_one_canonical_form() {
    let dice = &mut Rng::with_seed(1);
    for _ in 0..3000 {
        let (one, other) = (value(dice, 3), value(dice, 3));
        let [a, b, c] =
            [&one, &one, &other].map(|value| Json::parse(&spelled(value, dice, ":")).unwrap());
        assert_eq!((&a, &Json::parse(a.as_str()).unwrap()), (&b, &a));
        assert_eq!(a == c, one == other, "{one} {other}");
    }
}

#[test]
fn a_lock_reads_back_as_it_was_written_and_order_moves_no_digest() {
    let dice = &mut Rng::with_seed(2);
    for _ in 0..15 {
        let config = json!({"schema": {"const": value(dice, 3)}});
        let ids: Vec<_> = (0..6).map(|number| format!("{number}{}", text(dice))).collect();
        let case = |id| json!({"id": id, "input": value(dice, 2), "tags": [text(dice) + "t"], "split": text(dice) + "s"});
        let mut cases: Vec<_> = ids.iter().map(case).collect();
        let output = |id| json!({"case": id, "output": if dice.bool() { config["schema"]["const"].to_string() } else { text(dice) }});
        let mut outputs: Vec<_> = ids.iter().map(output).collect();
        let digests = [(); 2].map(|()| {
            dice.shuffle(&mut cases);
            dice.shuffle(&mut outputs);
            let project = Project::new(
                &format!(
                    "[graders.g]\nuse = \"std/json@1\"\nconfig = {}",
                    spelled(&config, dice, " = ")
                ),
                &cases,
                &outputs,
            );
            project.run("lock").assert(0, &[]);
            project.run("lock").assert(0, &["unchanged"]);
            let digest = project.grade("--locked").digest().to_owned();
            project.run("verify . --suite .").assert(0, &[]);
            digest
        });
        assert_eq!(digests[0], digests[1], "{config}");
    }
}

fn formula(dice: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(dice, &["0", "1", "2", "4", "0.5", "x", "y", "\\pi"]).into();
    }
    let [a, b] = [(); 2].map(|()| {
        let depth = dice.u32(..depth);
        formula(dice, depth)
    });
    let shapes = [
        "A + B",
        "A - (B)",
        "(A) \\cdot (B)",
        "\\frac{A}{(B)^2 + 1}",
        "(A)^2",
        "\\sqrt{(A)^2}",
        "-(A)",
    ];
    pick(dice, &shapes).replace('A', &a).replace('B', &b)
}

#[test]
fn std_maths_equivalence_is_reflexive_and_symmetric() {
    let dice = &mut Rng::with_seed(3);
    let shapes = ["A", "A", "A", "(A, 1)", "\\{A, 1\\}", "[0, A)"];
    let formulas: Vec<_> = (0..70)
        .map(|number| pick(dice, &shapes).replace('A', &formula(dice, number % 3)))
        .collect();
    let cases: Vec<_> = formulas
        .iter()
        .enumerate()
        .map(|(id, key)| json!({"id": id, "input": "?", "expected": key}))
        .collect();
    let answers = |id| {
        formulas.iter().enumerate().map(move |(trial, answer)| json!({"case": id, "trial": trial, "output": format!("\\boxed{{{answer}}}")}))
    };
    let outputs: Vec<_> = (0..formulas.len()).flat_map(answers).collect();
    let graded = Project::new("[graders.g]\nuse = \"std/math@1\"", &cases, &outputs).grade("");
    let (outcomes, mut equal) = (graded.outcomes(), 0);
    for (a, b) in (0..formulas.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        let [there, back] =
            [(a, b), (b, a)].map(|(key, answer)| outcomes[key * formulas.len() + answer]);
        assert!(
            there == back && (a != b || there == "pass"),
            "{}: {there}; {}: {back}",
            formulas[a],
            formulas[b]
        );
        equal += usize::from(there == "pass" && formulas[a] != formulas[b]);
    }
    assert!(equal > 10);
}
