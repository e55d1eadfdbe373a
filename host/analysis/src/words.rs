//! Treats texts as sets of words, and finds similar ones.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use gradebox_core::Json;
use serde_json::Value;

/// Two sets are alike if this share of their words is in both (Dice's coefficient).
const ALIKE: f64 = 0.5;

/// How many words of a text are read, since the rest says little more about its topic.
const MOST_WORDS: usize = 2000;

const FILLERS: [&str; 48] = [
    "a", "an", "and", "are", "as", "at", "be", "but", "by", "can", "could", "do", "does", "for",
    "from", "has", "have", "how", "i", "if", "in", "is", "it", "me", "my", "of", "on", "or", "our",
    "please", "s", "so", "t", "that", "the", "this", "to", "was", "we", "what", "when", "which",
    "why", "will", "with", "would", "you", "your",
];

/// Further words that say nothing of a topic: greetings, pieces of contractions, and the like.
const SMALL_TALK: &str = "about above after again all also am any anyone anything back because been before being \
    both cannot come dear did didn doesn doing don done each even every few get gets getting give go going gonna good \
    got had hasn haven having he hello help her here hers hey him his hmm into isn its just kindly know let like look \
    looking made make many may maybe might more most much must need needed needs never new no not now off ok okay once \
    one only other out over own possible quick really regards same say see she should show since some someone \
    something sorry still such sure take tell than thank thanks their them then there these they thing things think \
    those through time today too tried try trying under until use using very wanna want wanted wants wasn way well \
    were where whether while who whom won wondering yes yet";

pub(crate) type WordSet = BTreeSet<String>;

/// Returns the words of a case's input. In a conversation, only the user's messages count.
pub(crate) fn of(input: &Json) -> WordSet {
    of_text(&spoken(input))
}

/// Returns the text in a case's input, or of the user's messages if it is a conversation.
pub(crate) fn spoken(input: &Json) -> String {
    let mut text = String::new();
    gather(&serde_json::from_str(input.as_str()).unwrap_or_default(), &mut text);
    text
}

/// Returns the words of `text` in lower case. All words with digits become `#`, as they seldom change a topic.
pub(crate) fn of_text(text: &str) -> WordSet {
    // Chinese and Japanese have no spaces, so each character is a word.
    let is_unspaced = |c: char| ('\u{3040}'..='\u{9fff}').contains(&c);
    let pieces = text
        .split(|c: char| !c.is_alphanumeric())
        .flat_map(|piece| piece.split_inclusive(is_unspaced));
    let word = |piece: &str| {
        if piece.contains(char::is_numeric) { "#".into() } else { piece.to_lowercase() }
    };
    pieces.take(MOST_WORDS).map(word).filter(|word| !FILLERS.contains(&word.as_str())).collect()
}

/// Returns the words of an input that can tell its topic.
pub(crate) fn telling(input: &Json) -> WordSet {
    static SMALL: LazyLock<HashSet<&str>> =
        LazyLock::new(|| SMALL_TALK.split_whitespace().collect());
    let text = spoken(input);
    let is_address = |word: &&str| word.contains('@') || word.contains("://");
    let mut words = of_text(
        &text.split_whitespace().filter(|word| !is_address(word)).collect::<Vec<_>>().join(" "),
    );
    // This counts bytes, so that a single Chinese character stays.
    words.retain(|word| word.len() > 2 && !SMALL.contains(word.as_str()));
    words
}

fn gather(value: &Value, text: &mut String) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| gather(item, text)),
        Value::Object(fields) => match fields.get("role").zip(fields.get("content")) {
            Some((role, content)) if role == "user" => gather(content, text),
            Some(_) => {}
            None => fields.values().for_each(|field| gather(field, text)),
        },
        Value::String(own) => text.extend([own, " "]),
        other => text.push_str(&format!("{other} ")),
    }
}

/// Counts, for each word, how many of `sets` contain it.
pub(crate) fn counts<'a>(sets: impl IntoIterator<Item = &'a WordSet>) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    sets.into_iter().flatten().for_each(|word| *counts.entry(word.as_str()).or_default() += 1);
    counts
}

/// An index of numbered word sets, for finding the one most similar to a given set.
#[derive(Default)]
pub(crate) struct WordIndex {
    holders: HashMap<String, Vec<usize>>,
    sizes: Vec<usize>,
}

impl WordIndex {
    /// Adds a word set, and returns its number.
    pub(crate) fn add(&mut self, words: &WordSet) -> usize {
        let number = self.sizes.len();
        keys(words).for_each(|word| self.holders.entry(word.into()).or_default().push(number));
        self.sizes.push(keys(words).count());
        number
    }

    /// Returns the number of the set most similar to `words`, if any is similar enough. The first wins a tie.
    pub(crate) fn nearest(&self, words: &WordSet) -> Option<usize> {
        let (size, mut shared) = (keys(words).count(), vec![0_u32; self.sizes.len()]);
        for number in keys(words).filter_map(|word| self.holders.get(word)).flatten() {
            shared[*number] += 1;
        }
        let likeness = |(number, shared): (usize, u32)| {
            (number, 2.0 * f64::from(shared) / (size + self.sizes[number]) as f64)
        };
        // A set that shares no more words than this cannot be alike, however small it is.
        let fewest = (size as f64 * ALIKE / 2.0) as u32;
        let all = shared
            .into_iter()
            .enumerate()
            .rev()
            .filter(|(_, shared)| *shared > fewest)
            .map(likeness);
        let alike = all.filter(|(_, likeness)| *likeness >= ALIKE);
        alike.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(number, _)| number)
    }
}

impl FromIterator<WordSet> for WordIndex {
    fn from_iter<I: IntoIterator<Item = WordSet>>(sets: I) -> Self {
        let mut index = Self::default();
        for words in sets {
            index.add(&words);
        }
        index
    }
}

/// Returns the index keys of `words`. An empty set gets a key too, so that empty sets match each other.
fn keys(words: &WordSet) -> impl Iterator<Item = &str> {
    words.iter().map(String::as_str).chain(words.is_empty().then_some(""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_alike_by_their_topic_and_not_their_numbers_or_system_prompt() {
        let mut index = WordIndex::default();
        for text in ["Where is my order 1182?", "Refund the broken lamp", "我的订单在哪里"] {
            index.add(&of_text(text));
        }
        let chat = r#"[{"role": "system", "content": "Refund the broken lamp"}, {"role": "user", "content": "where's order A7"}]"#;
        assert_eq!(index.nearest(&of(&Json::parse(chat).unwrap())), Some(0));
        assert_eq!(index.nearest(&of_text("订单在哪里呢")), Some(2));
        assert_eq!(index.nearest(&of_text("Change the address of my account")), None);
    }
}
