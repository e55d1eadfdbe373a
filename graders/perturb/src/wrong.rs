//! Choosing an answer that is not the expected one.

use std::collections::BTreeMap;

use gradebox_sdk::Json;

use crate::config::Parent;
use crate::random::Random;

/// Wrong for any question that has an answer. Used where no other answer is sure to be wrong.
pub(crate) const NO_ANSWER: &str = "impossible to determine";

pub(crate) fn answer(parent: &Parent, random: &mut Random) -> String {
    let keys: Vec<Json> = match &parent.expected {
        Some(key) => key.parse().unwrap_or_else(|_| vec![key.clone()]),
        None => Vec::new(),
    };
    // A worked solution ends in `#### 18`.
    let last = |key: &Json| key.text().rsplit("####").next().unwrap_or_default().trim().to_owned();
    let keys: Vec<String> = keys.iter().map(last).collect();
    let wrong = match (options(&parent.input), &*keys) {
        (Some(options), _) => listed_letter(&keys, &options, random),
        (None, [key]) if letters(key).is_none() => number(key, random).or_else(|| opposite(key)),
        (None, _) => unlisted_letter(&keys, &parent.input, random),
    };
    wrong.unwrap_or_else(|| NO_ANSWER.into())
}

/// The texts of the options from A on, in the places where `std/choice` looks for them.
fn options(input: &Json) -> Option<Vec<Json>> {
    let by_letter = |fields: &BTreeMap<String, Json>| {
        ('A'..='Z').map_while(|letter| fields.get(&letter.to_string()).cloned()).collect()
    };
    let fields: BTreeMap<String, Json> = input.parse().ok()?;
    let options: Vec<Json> = match fields.get("options").or(fields.get("choices")) {
        None => by_letter(&fields),
        Some(listed) => serde_json::from_str(&listed.text()).ok().or_else(|| {
            let table: BTreeMap<String, Json> = serde_json::from_str(&listed.text()).ok()?;
            table.get("text").map_or(Some(by_letter(&table)), |texts| texts.parse().ok())
        })?,
    };
    (options.len() > 1).then_some(options)
}

/// A letter that is wrong however a key is read: as letters, a text, or an index from 0 or 1.
fn listed_letter(keys: &[String], options: &[Json], random: &mut Random) -> Option<String> {
    let lettered = || ('A'..='Z').zip(options).enumerate();
    let mut right = Vec::new();
    for key in keys {
        let (index, letters) = (key.parse::<usize>().ok(), letters(key).unwrap_or_default());
        let is_run = key.len() <= options.len()
            && key.chars().all(|c| lettered().any(|(_, (letter, _))| letter == c));
        let named = lettered().filter(|(at, (letter, option))| {
            letters.contains(letter)
                || is_run && key.contains(*letter)
                || index.is_some_and(|index| index == *at || index == at + 1)
                || option.text().trim().eq_ignore_ascii_case(key)
        });
        let named: Vec<_> = named.map(|(_, (_, option))| option.text()).collect();
        if named.is_empty() {
            return None;
        }
        right.extend(named);
    }
    // Going by text also rules out a second option that repeats the right one.
    let wrong = lettered().filter(|(_, (_, option))| !right.contains(&option.text()));
    let wrong: Vec<_> = wrong.map(|(_, (letter, _))| letter).collect();
    random.pick(&wrong).filter(|_| !right.is_empty()).map(char::to_string)
}

/// Another letter, out of those that the question's text labels or that come before a right one.
fn unlisted_letter(keys: &[String], input: &Json, random: &mut Random) -> Option<String> {
    let right = keys.iter().map(|key| letters(key)).collect::<Option<Vec<_>>>()?.concat();
    let is_label =
        |c: &char| [')', '.', ':'].iter().any(|end| input.raw().contains(&format!("{c}{end}")));
    let labelled = ('A'..='Z').take_while(is_label).last().unwrap_or('A');
    let last = labelled.max(*right.iter().max()?).max('B');
    let wrong: Vec<_> = ('A'..=last).filter(|letter| !right.contains(letter)).collect();
    random.pick(&wrong).map(char::to_string)
}

/// The letters of `B`, `(b)` or `A, C`, in upper case.
fn letters(key: &str) -> Option<Vec<char>> {
    let words = key.split([' ', ',', '(', ')', '.']).filter(|word| !word.is_empty());
    let letter = |word: &str| word.parse().ok().filter(char::is_ascii_alphabetic);
    let letters: Option<Vec<_>> = words.map(|w| Some(letter(w)?.to_ascii_uppercase())).collect();
    letters.filter(|letters| !letters.is_empty())
}

/// Moves a number's whole part by a tenth or more, and keeps its sign, fraction and unit.
fn number(key: &str, random: &mut Random) -> Option<String> {
    let unsigned = key.trim_start_matches(['-', '−', '+', '$', '€', '£', '¥']);
    let rest = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',');
    let sign = &key[..key.len() - unsigned.len()];
    let digits = unsigned[..unsigned.len() - rest.len()].replace(',', "");
    let unit = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "./eE+-".contains(c));
    if digits.is_empty() || unit.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let Ok(whole) = digits.parse::<u64>() else {
        return Some(format!("{sign}{}{digits}{rest}", 1 + random.below(9)));
    };
    let step = whole / 10 + 1 + random.below(whole / 4 + 5);
    let moved = if step < whole && random.below(2) == 0 {
        u128::from(whole - step)
    } else {
        u128::from(whole) + u128::from(step)
    };
    Some(format!("{sign}{moved}{rest}"))
}

fn opposite(key: &str) -> Option<String> {
    let pairs = [("yes", "no"), ("no", "yes"), ("true", "false"), ("false", "true")];
    let (_, other) = pairs.into_iter().find(|(word, _)| key.eq_ignore_ascii_case(word))?;
    Some(other.into())
}
