//! The `health` command, which tells whether a suite's score still means what it meant.

use std::io::{self, Write};
use std::path::Path;

use gradebox::health::{
    AlarmState, DriftReport, HealthFinding, HealthOptions, HealthReport, Monitor,
};
use gradebox::record::Run;
use gradebox::report::ReportData;

use super::{CliResult, Exit, print_json, start, write_file};
use crate::args::{HealthArgs, SharedArgs};
use crate::page;
use crate::summary::percent;
use crate::terminal::{BAD, BOLD, DIM, DOUBTFUL, GOOD, counted, paint, plain, shell_word, some_of};

const MOST_REGIONS: usize = 5;
const MOST_LEFT_OUT: usize = 5;

pub(crate) fn health(args: HealthArgs, shared: &SharedArgs, out: &mut impl Write) -> CliResult {
    let mut options = HealthOptions::default();
    (options.runs, options.signals, options.production, options.outcomes) =
        (args.runs, args.signals, args.production, args.outcomes);
    let mut health = start(shared)?.health(&args.suite, &options)?;
    for (monitor, flag) in
        [(Monitor::Drift, "`--production FILE`"), (Monitor::Validity, "`--outcomes FILE`")]
    {
        health.unwatched.entry(monitor).and_modify(|needs| *needs = flag.into());
    }
    if let Some(file) = &args.report {
        let newest = health.newest_run.as_deref().map(Run::open).transpose()?;
        let mut report = ReportData::of(newest.as_slice())?;
        report.health = Some(health.clone());
        write_file(file, |file| Ok(page::write(&report, file)?))?;
    }
    if shared.json {
        print_json(&health, out)?;
    } else {
        let runs = counted(health.runs.len(), "run");
        writeln!(out, "{}: {runs}\n", paint(BOLD, plain(&health.suite)))?;
        findings(&health).try_for_each(|finding| print_finding(finding, out))?;
        if findings(&health).any(|one| one.name == Monitor::Drift && one.state != AlarmState::Quiet)
            && let (Some(drift), Some(traces)) = (&health.drift, &options.production)
        {
            print_regions(drift, &args.suite, traces, out)?;
        }
        print_advice(&health, out)?;
    }
    Ok(if health.state == AlarmState::Fired { Exit::CheckFailed } else { Exit::Done })
}

fn findings(health: &HealthReport) -> impl Iterator<Item = &HealthFinding> {
    health.wires.iter().chain(&health.monitors)
}

fn print_finding(finding: &HealthFinding, out: &mut impl Write) -> io::Result<()> {
    let state = match finding.state {
        AlarmState::Fired => paint(BAD, "FIRED  "),
        AlarmState::Unknown => paint(DOUBTFUL, "unknown"),
        AlarmState::Quiet => paint(GOOD, "quiet  "),
    };
    let slice =
        finding.slice.as_ref().map(|slice| format!(" of {}", plain(slice))).unwrap_or_default();
    writeln!(out, "{state}  {}{slice}: {}", paint(BOLD, finding.name), plain(&finding.message))?;
    if finding.fired
        && let (Some(owner), Some(response)) = (&finding.owner, &finding.response)
    {
        writeln!(out, "         → {}: {}", plain(owner), plain(response))?;
    }
    Ok(())
}

fn print_regions(
    drift: &DriftReport,
    suite: &Path,
    traces: &Path,
    out: &mut impl Write,
) -> io::Result<()> {
    for region in drift.regions.iter().filter(|region| region.cases_wanted > 0).take(MOST_REGIONS) {
        let [production, share] =
            [region.production, region.suite].map(|share| percent(Some(share)));
        let wanted = counted(region.cases_wanted, "more case");
        writeln!(
            out,
            "\nUnder-covered: {} is {production} of production and {share} of the suite. It wants {wanted}.",
            paint(BOLD, plain(&region.name))
        )?;
        if let Some(example) = &region.example {
            writeln!(out, "  For example: {}", plain(example))?;
        }
        if let Some((generator, count)) = region.generator.as_ref().zip(region.count) {
            writeln!(out, "  Give generator `{}` `count = {count}`.", plain(generator))?;
        } else {
            let [suite, traces, name] = [suite, traces, region.name.as_ref()].map(shell_word);
            writeln!(out, "  gradebox candidate add {suite} {traces} --matching {name}")?;
        }
    }
    Ok(())
}

fn print_advice(health: &HealthReport, out: &mut impl Write) -> io::Result<()> {
    let lists = [
        ("Every recent system passes these, so `gradebox graduate` them", &health.cases.graduate),
        ("These have long told no systems apart", &health.cases.idle),
        (
            "Nothing has passed these, so check that they are hard, and not broken",
            &health.cases.never_passed,
        ),
        ("These definitions have no cases yet", &health.empty_definitions),
    ];
    for (heading, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
        writeln!(out, "\n{heading}:\n  {}", some_of(names))?;
    }
    writeln!(out)?;
    let mut note = |line: String| writeln!(out, "{}", paint(DIM, plain(&line)));
    for why in health.left_out.iter().take(MOST_LEFT_OUT) {
        note(format!("left out {why}"))?;
    }
    if health.left_out.len() > MOST_LEFT_OUT {
        note(format!("left out {}", counted(health.left_out.len() - MOST_LEFT_OUT, "more run")))?;
    }
    for (name, needs) in &health.unwatched {
        note(format!("not watched: {name}, which needs {needs}"))?;
    }
    let names = || {
        let worst = findings(health).filter(|finding| finding.state == health.state);
        let mut names: Vec<_> = worst.map(|finding| finding.name.to_string()).collect();
        names.sort_unstable();
        names.dedup();
        if names.is_empty() { "anything".into() } else { names.join(", ") }
    };
    let verdict = match health.state {
        AlarmState::Fired => paint(BAD, format!("Fired: {}.", names())),
        AlarmState::Unknown => {
            let text = "Nothing fired, but these are unclear, or have too little data";
            paint(DOUBTFUL, format!("{text}: {}.", names()))
        }
        AlarmState::Quiet => paint(GOOD, "Healthy, in all that is watched."),
    };
    writeln!(out, "\n{verdict}")
}
