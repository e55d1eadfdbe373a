//! Whether systems that score higher do better in production.

use std::collections::BTreeMap;
use std::path::Path;

use gradebox_stats::{Alarm, Estimate};
use gradebox_suite::Outcome;

use super::{Seen, Sign};
use crate::{Error, Result};

pub(super) fn signs(runs: &[Seen], outcomes: &[Outcome], target: f64) -> Result<Vec<Sign>> {
    let mut slices = BTreeMap::<Option<&str>, BTreeMap<&str, (Estimate, f64)>>::new();
    for Outcome { run, tag, outcome, place } in outcomes {
        let refuse = |error: Error| error.at(place.clone());
        let seen = runs.iter().find(|seen| Path::new(run).ends_with(&seen.name));
        let seen = seen.ok_or_else(|| {
            refuse(
                Error::unknown("run", run, runs.iter().map(|seen| seen.name.as_str()))
                    .note("drafts, shards and runs with outages are not read"),
            )
        })?;
        let score = match tag {
            None => seen.overall,
            Some(tag) => *seen.by_tag.get(tag).ok_or_else(|| {
                refuse(Error::unknown("tag", tag, seen.by_tag.keys().map(String::as_str)))
            })?,
        };
        if slices.entry(tag.as_deref()).or_default().insert(&seen.name, (score, *outcome)).is_some()
        {
            return Err(refuse(
                Error::new(format!("a second outcome for run `{run}`"))
                    .help("give each run one line, and one for each tag"),
            ));
        }
    }
    if slices.is_empty() {
        slices.insert(None, BTreeMap::new());
    }
    let sign = |(slice, systems): (&Option<&str>, &BTreeMap<_, _>)| {
        let (systems, among) = (
            Vec::from_iter(systems.values().copied()),
            if slice.is_some() { slices.len() } else { 1 },
        );
        let Some(found) = gradebox_stats::validity(&systems, target, among) else {
            let message = match systems.len() {
                count @ ..4 => format!("it takes 4 runs, and has {count}"),
                _ => "the scores, or the outcomes, are all equal".into(),
            };
            return Sign::new("validity", Alarm::Unknown, message).of(*slice);
        };
        let [low, high] = found.interval;
        let noise = if found.is_noisy {
            "; the scores differ by little more than their own noise"
        } else {
            ""
        };
        let message = format!(
            "over {} runs, scores and outcomes correlate by {:.2} ({low:.2} to {high:.2}), against a target of {target}{noise}",
            systems.len(),
            found.estimate
        );
        Sign::new("validity", found.alarm, message)
            .of(*slice)
            .with(found.estimate, Some(found.interval))
    };
    Ok(slices.iter().map(sign).collect())
}
