//! A run's figures, as text and as JSON.

use std::io::{self, Write};

use bytesize::ByteSize;
use gradebox::{Counts, Digest, GraderSummary, Run, Status, Summary};
use indicatif::HumanCount;
use serde::Serialize;

use crate::table;
use crate::terminal::{BOLD, DIM, DOUBTFUL, counted, paint, plain, shell_word, status_style};

const MOST_TAGS: usize = 40;

/// What `--json` says of a run.
#[derive(Serialize)]
pub(crate) struct RunJson<'a> {
    run: String,
    suite: &'a str,
    revision: Digest,
    digest: Digest,
    draft: bool,
    partial: bool,
    #[serde(flatten)]
    summary: &'a Summary,
}

impl<'a> RunJson<'a> {
    pub(crate) fn new(run: &'a Run) -> Self {
        let record = &run.record;
        Self {
            run: run.path().to_string_lossy().into(),
            suite: &record.suite,
            revision: record.revision,
            digest: record.digest,
            draft: record.draft,
            partial: record.partial,
            summary: &record.summary,
        }
    }
}

pub(crate) fn print(run: &Run, out: &mut impl Write) -> io::Result<()> {
    let (record, summary) = (&run.record, &run.record.summary);
    let (trials, cases) = (counted(summary.totals.trials, "trial"), counted(summary.cases, "case"));
    let draft = if record.draft { paint(DOUBTFUL, ", draft") } else { String::new() };
    writeln!(out, "{}: {trials} of {cases}{draft}\n", paint(BOLD, plain(&record.suite)))?;
    headline(summary, out)?;

    let graders = summary
        .graders
        .iter()
        .map(|(name, grader)| [row(name, &grader.counts), usage(grader)].concat());
    writeln!(
        out,
        "\n{}",
        table::render(&header("grader", &["most fuel", "most memory"]), graders, |column| column
            > 0)
    )?;
    if !summary.tags.is_empty() {
        let tags = summary.tags.iter().take(MOST_TAGS).map(|(tag, counts)| row(tag, counts));
        writeln!(out, "\n{}", table::render(&header("tag", &[]), tags, |column| column > 0))?;
    }
    if summary.tags.len() > MOST_TAGS {
        writeln!(
            out,
            "and {}, which `--json` gives",
            counted(summary.tags.len() - MOST_TAGS, "more tag")
        )?;
    }
    writeln!(out, "\n{}  {}", paint(DIM, "revision"), record.revision)?;
    writeln!(out, "{}    {}", paint(DIM, "digest"), record.digest)?;
    writeln!(out, "{}       {}", paint(DIM, "run"), shell_word(run.path()))
}

fn headline(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    let totals = &summary.totals;
    let mut line =
        |label: &str, text: String| writeln!(out, "{}  {text}", paint(DIM, format!("{label:9}")));
    let mut rate =
        format!("{} (95% interval {})", paint(BOLD, percent(totals.pass_rate)), interval(totals));
    if totals.pass_rate_max != totals.pass_rate {
        rate +=
            &format!("; {} had every error and abstention passed", percent(totals.pass_rate_max));
    }
    line("pass rate", rate)?;
    let count = |status| match totals.of(status) {
        0 => format!("0 {status}"),
        count => paint(status_style(status), format!("{} {status}", HumanCount(count))),
    };
    line("trials", Status::ALL.map(count).join(", "))?;
    match totals.scored {
        scored if scored == totals.trials => line("score", score(totals))?,
        scored => line(
            "score",
            format!("{}, over the {} with one", score(totals), counted(scored, "trial")),
        )?,
    }
    for (label, rates) in [("pass@k", &summary.pass_at_k), ("pass^k", &summary.pass_hat_k)] {
        let shown = rates
            .iter()
            .filter(|(k, _)| **k <= 5 || [8, 10, 16, 32, 64, 100, rates.len()].contains(k));
        let shown: Vec<_> =
            shown.map(|(k, rate)| format!("k={k} {}", percent(Some(*rate)))).collect();
        if !shown.is_empty() {
            line(label, shown.join(", "))?;
        }
    }
    if !summary.error_kinds.is_empty() {
        let kinds: Vec<_> = summary
            .error_kinds
            .iter()
            .map(|(kind, count)| format!("{} {kind}", HumanCount(*count)))
            .collect();
        line("errors", paint(DOUBTFUL, format!("grades by kind: {}", kinds.join(", "))))?;
    }
    if summary.ungraded_cases > 0 {
        line(
            "partial",
            paint(
                DOUBTFUL,
                format!("{} left out, with no output", counted(summary.ungraded_cases, "case")),
            ),
        )?;
    }
    Ok(())
}

fn header<'a>(first: &'a str, last: &[&'a str]) -> Vec<&'a str> {
    [&[first, "pass rate", "95% interval"], &Status::ALL.map(Status::as_str)[..], &["score"], last]
        .concat()
}

fn row(name: &str, counts: &Counts) -> Vec<String> {
    let by_status = Status::ALL.map(|status| HumanCount(counts.of(status)).to_string());
    [
        &[format!("{name:.40}"), percent(counts.pass_rate), interval(counts)],
        &by_status[..],
        &[score(counts)],
    ]
    .concat()
}

fn usage(grader: &GraderSummary) -> Vec<String> {
    let fuel = grader.fuel.map(|peak| format!("{} of {}", metric(peak.used), metric(peak.limit)));
    let memory =
        grader.memory.map(|peak| format!("{} of {:.0}", ByteSize(peak.used), ByteSize(peak.limit)));
    [fuel, memory].map(|cell| cell.unwrap_or_else(|| "-".into())).into()
}

/// 2.0G, 35.1k.
pub(crate) fn metric(count: u64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    match units.into_iter().find(|(size, _)| count as f64 >= *size) {
        Some((size, unit)) => format!("{:.1}{unit}", count as f64 / size),
        None => count.to_string(),
    }
}

fn percent(rate: Option<f64>) -> String {
    rate.map_or("-".into(), |rate| format!("{:.1}%", rate * 100.0))
}

fn interval(counts: &Counts) -> String {
    counts
        .interval
        .map_or("-".into(), |[low, high]| format!("{:.1}-{}", low * 100.0, percent(Some(high))))
}

fn score(counts: &Counts) -> String {
    counts.score.map_or("-".into(), |score| format!("{score:.3}"))
}
