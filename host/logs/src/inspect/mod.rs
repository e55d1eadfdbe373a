//! Reads Inspect's logs, in `.eval` or `.json` form.

mod archive;
mod sample;
mod scorers;
mod scores;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use gradebox_core::{Error, Result};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use self::sample::{InspectSample, SampleScoring};
use crate::chat::plain;
use crate::lenient;
use crate::log::Log;

/// The most epochs that a header may plan. A larger number is ignored.
const MOST_EPOCHS: u64 = 1024;

/// Everything in an Inspect log except its samples.
#[derive(Default, Deserialize)]
#[serde(default)]
struct InspectHeader {
    status: Value,
    eval: Value,
    results: Value,
}

pub(crate) fn read(path: &Path, log: &mut Log) -> Result<()> {
    let (failed, mut magic) = (|cause| Error::io("read", path, cause), [0; 2]);
    lenient::open(path)?.read_exact(&mut magic).map_err(failed)?;
    let (header, samples) = match &magic {
        b"PK" => archive::read(File::open(path).map_err(failed)?, log)?,
        _ => parse(&lenient::document(lenient::open(path)?, path, log)?, log)?,
    };
    match header.status.as_str() {
        Some("success") => {}
        Some(status) => {
            log.problem(format!("the evaluation did not finish: its status is `{status:.40}`"))
        }
        None => log.problem("the evaluation did not finish, or its header is lost".into()),
    }
    if let Some(task) = header.eval["task"].as_str() {
        log.name = task.into();
    }
    // A sample that was run again appears twice, and only the last counts.
    let mut samples: Vec<_> = samples.into_iter().rev().collect();
    samples.sort_by_cached_key(|sample| (sample.id.as_i64(), plain(&sample.id), sample.epoch));
    samples.dedup_by(|a, b| (&a.id, a.epoch) == (&b.id, b.epoch));
    let planned = header.results["total_samples"].as_u64().or_else(|| {
        let cases = header.eval["dataset"]["sample_ids"].as_array()?.len() as u64;
        Some(cases.saturating_mul(header.eval["config"]["epochs"].as_u64().unwrap_or(1)))
    });
    if let Some(planned) = planned.filter(|planned| *planned > samples.len() as u64) {
        log.problem(format!("it has {} of the {planned} samples that were planned", samples.len()));
    }
    let scorers = scorers::of(&header);
    let counted = |samples: &[InspectSample]| -> BTreeSet<String> {
        samples.iter().flat_map(InspectSample::counted_scores).cloned().collect()
    };
    // An evaluation that broke off, or was run without scoring, has good outputs with no score.
    let is_scored = header.status == "success" && !counted(&samples).is_empty();
    for epochs in samples.chunk_by_mut(|a, b| a.id == b.id) {
        let scoring = SampleScoring { scorers: &scorers, counted: counted(epochs), is_scored };
        epochs.iter_mut().for_each(|sample| std::mem::take(sample).add_to(log, &scoring));
    }
    let epochs = header.eval["config"]["epochs"].as_u64().filter(|epochs| *epochs <= MOST_EPOCHS);
    for case in &mut log.cases {
        let planned = 0..epochs.unwrap_or(0) as u32;
        for trial in planned.filter(|trial| !case.trials.contains_key(trial)) {
            case.outages.entry(trial).or_insert_with(|| "the log lacks this epoch".into());
        }
    }
    Ok(())
}

fn parse(json: &str, log: &mut Log) -> Result<(InspectHeader, Vec<InspectSample>)> {
    #[derive(Deserialize)]
    struct Samples<'a> {
        #[serde(borrow)]
        samples: Option<Vec<&'a RawValue>>,
    }
    let header = serde_json::from_str(json).map_err(lenient::unreadable)?;
    let Samples { samples } = serde_json::from_str(json).map_err(lenient::unreadable)?;
    let read = |(index, sample): (usize, &RawValue)| {
        let left_out = |cause| log.problem(format!("sample {} was left out: {cause}", index + 1));
        InspectSample::parse(sample.get()).map_err(left_out).ok()
    };
    Ok((header, samples.into_iter().flatten().enumerate().filter_map(read).collect()))
}
