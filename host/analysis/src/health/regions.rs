//! Sorts inputs into regions of similar ones. It is not told which inputs are the suite's, so it cannot invent drift.

use std::collections::{BTreeMap, BTreeSet};

use crate::words::{self, WordSet};

/// The fewest inputs that splitting by a word may leave in a region.
const SMALLEST: usize = 5;

/// A named group of similar inputs, which holds their indexes.
pub(super) struct InputCluster {
    pub(super) name: String,
    pub(super) members: Vec<usize>,
}

/// Makes one region for each combination of the tags that are in `used`.
pub(super) fn by_tags<'a>(
    inputs: impl Iterator<Item = &'a Vec<String>>,
    used: &BTreeSet<&String>,
) -> Vec<InputCluster> {
    let mut regions = BTreeMap::<Vec<&str>, Vec<usize>>::new();
    for (number, tags) in inputs.enumerate() {
        let tags: BTreeSet<_> =
            tags.iter().filter(|tag| used.contains(tag)).map(String::as_str).collect();
        regions.entry(Vec::from_iter(tags)).or_default().push(number);
    }
    let part = |(tags, members): (Vec<&str>, _)| InputCluster {
        name: if tags.is_empty() { "(no tag)".into() } else { tags.join(" + ") },
        members,
    };
    regions.into_iter().map(part).collect()
}

/// Makes up to `most` regions, by repeatedly splitting the largest on the word that best halves it.
pub(super) fn by_words(inputs: &[WordSet], most: usize) -> Vec<InputCluster> {
    let (mut open, mut done) = (vec![Vec::from_iter(0..inputs.len())], Vec::new());
    while open.len() + done.len() < most
        && let Some(region) = open.pop()
    {
        let smaller_side =
            |(word, count): (&str, usize)| (count.min(region.len() - count), word.to_owned());
        let counts = words::counts(region.iter().map(|number| &inputs[*number]));
        let best = counts.into_iter().map(smaller_side).max();
        match best.filter(|(size, _)| *size >= SMALLEST) {
            Some((_, word)) => open.extend(<[_; 2]>::from(
                region.iter().partition::<Vec<_>, _>(|number| inputs[**number].contains(&word)),
            )),
            None => done.push(region),
        }
        open.sort_by_key(Vec::len);
    }
    let everywhere = words::counts(inputs);
    let part = |members: Vec<usize>| {
        let own = words::counts(members.iter().map(|number| &inputs[*number]));
        let standing_out = |(word, count): (&&str, &usize)| {
            let overall = everywhere[word] as f64 / inputs.len() as f64;
            (*count as f64 / members.len() as f64 - overall, (*word).to_owned())
        };
        let mut marks: Vec<_> = own.iter().map(standing_out).filter(|(by, _)| *by > 0.0).collect();
        marks.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        // A word that stands out far less than the first is there by chance.
        let least = marks.first().map_or(0.0, |(by, _)| by / 5.0);
        let marks = marks.into_iter().take_while(|(by, _)| *by >= least);
        let marks: Vec<_> = marks.take(3).map(|(_, word)| word).collect();
        let name = if marks.is_empty() { "(other)".into() } else { marks.join(", ") };
        InputCluster { name, members }
    };
    open.into_iter().chain(done).map(part).collect()
}
