//! Porter's stemmer, with the departures of NLTK's version, on which published ROUGE scores rest.

#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("skies", "sky"), ("dying", "die"), ("lying", "lie"), ("tying", "tie"), ("news", "news"),
    ("inning", "inning"), ("innings", "inning"), ("outing", "outing"), ("outings", "outing"),
    ("canning", "canning"), ("cannings", "canning"), ("howe", "howe"), ("proceed", "proceed"),
    ("exceed", "exceed"), ("succeed", "succeed"),
];

#[rustfmt::skip]
const DOUBLE_SUFFIXES: &[(&str, &str)] = &[
    ("ational", "ate"), ("tional", "tion"), ("enci", "ence"), ("anci", "ance"), ("izer", "ize"),
    ("bli", "ble"), ("entli", "ent"), ("eli", "e"), ("ousli", "ous"), ("ization", "ize"),
    ("ation", "ate"), ("ator", "ate"), ("alism", "al"), ("iveness", "ive"), ("fulness", "ful"),
    ("ousness", "ous"), ("aliti", "al"), ("iviti", "ive"), ("biliti", "ble"), ("fulli", "ful"),
];

#[rustfmt::skip]
const SINGLE_SUFFIXES: &[(&str, &str)] = &[
    ("icate", "ic"), ("ative", ""), ("alize", "al"), ("iciti", "ic"), ("ical", "ic"), ("ful", ""),
    ("ness", ""),
];

#[rustfmt::skip]
const LAST_SUFFIXES: &[(&str, &str)] = &[
    ("al", ""), ("ance", ""), ("ence", ""), ("er", ""), ("ic", ""), ("able", ""), ("ible", ""),
    ("ant", ""), ("ement", ""), ("ment", ""), ("ent", ""), ("ou", ""), ("ism", ""), ("ate", ""),
    ("iti", ""), ("ous", ""), ("ive", ""), ("ize", ""),
];

/// The stem of a word of lower-case ASCII.
pub(crate) fn stem(word: &str) -> String {
    if let Some((_, stem)) = IRREGULAR.iter().find(|(form, _)| *form == word) {
        return (*stem).into();
    }
    let mut word = word.to_owned();
    drop_plural(&mut word);
    drop_tense(&mut word);
    if word.strip_suffix('y').is_some_and(|rest| rest.len() > 1 && shape(rest).ends_with('c')) {
        replace(&mut word, &[("y", "i")], 0);
    }

    replace(&mut word, &[("alli", "al")], 1);
    if word.ends_with("logi") {
        replace(&mut word, &[("ogi", "og")], 1);
    } else {
        replace(&mut word, DOUBLE_SUFFIXES, 1);
    }
    replace(&mut word, SINGLE_SUFFIXES, 1);
    let has_ion = word.ends_with("sion") || word.ends_with("tion");
    replace(&mut word, if has_ion { &[("ion", "")] } else { LAST_SUFFIXES }, 2);

    if word.strip_suffix('e').is_some_and(|rest| measure(rest) > 0 && !is_short(rest)) {
        word.pop();
    }
    if word.ends_with("ll") {
        replace(&mut word, &[("l", "")], 2);
    }
    word
}

fn drop_plural(word: &mut String) {
    let ies = if word.len() == 4 { "ie" } else { "i" };
    replace(word, &[("sses", "ss"), ("ies", ies), ("ss", "ss"), ("s", "")], 0);
}

fn drop_tense(word: &mut String) {
    if word.ends_with("ied") {
        let ied = if word.len() == 4 { "ie" } else { "i" };
        return replace(word, &[("ied", ied)], 0);
    }
    if word.ends_with("eed") {
        return replace(word, &[("eed", "ee")], 1);
    }
    let rest = word.strip_suffix("ed").or_else(|| word.strip_suffix("ing"));
    let Some(rest) = rest.filter(|rest| shape(rest).contains('v')) else { return };
    word.truncate(rest.len());
    if matches!(word.as_bytes(), [.., a, b] if a == b) && shape(word).ends_with('c') {
        if !word.ends_with(['l', 's', 'z']) {
            word.pop();
        }
    } else if ["at", "bl", "iz"].iter().any(|end| word.ends_with(end)) || is_short(word) {
        word.push('e');
    }
}

/// Applies the first rule whose suffix fits, if what comes before it is long enough.
fn replace(word: &mut String, rules: &[(&str, &str)], least_measure: usize) {
    let fit = rules.iter().find_map(|(suffix, new)| Some((word.strip_suffix(suffix)?, new)));
    if let Some((rest, new)) = fit.filter(|(rest, _)| measure(rest) >= least_measure) {
        word.truncate(rest.len());
        word.push_str(new);
    }
}

/// `c` for each consonant and `v` for each vowel, which `y` is after a consonant.
fn shape(word: &str) -> String {
    let kinds = word.bytes().scan('v', |last, letter| {
        let is_vowel = b"aeiou".contains(&letter) || letter == b'y' && *last == 'c';
        *last = if is_vowel { 'v' } else { 'c' };
        Some(*last)
    });
    kinds.collect()
}

fn measure(word: &str) -> usize {
    shape(word).as_bytes().windows(2).filter(|pair| pair == b"vc").count()
}

/// Whether it is one short syllable, such as `hop`, which keeps a final `e`.
fn is_short(word: &str) -> bool {
    let shape = shape(word);
    shape == "vc"
        || measure(word) == 1 && shape.ends_with("cvc") && !word.ends_with(['w', 'x', 'y'])
}
