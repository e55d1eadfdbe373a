//! Holds a run to release rules.

mod baseline;
mod rules;

use std::path::{Path, PathBuf};

use gradebox_suite::{Folder, Gate, MANIFEST_FILE, Manifest, Suite};
use serde::Serialize;

use crate::check::agreements;
use crate::tally::Totals;
use crate::{Digest, Error, Result, Run};

/// What to hold a run to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GateOptions {
    /// A file of rules, in place of the suite's own.
    pub policy: Option<PathBuf>,
    /// Whose `[gate]` and calibrations to use. By default the suite that the run is in, or else
    /// those that the run recorded.
    pub suite: Option<PathBuf>,
    /// The run that `max_drop` is measured from.
    pub baseline: Option<PathBuf>,
}

/// How a rule came out. A later one outranks an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    /// It does not apply.
    Skipped,
    /// It is met.
    Pass,
    /// The data cannot tell.
    Inconclusive,
    /// It is not met.
    Fail,
}

/// One rule, applied.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rule {
    /// Its key in the policy, such as `tags.hard.min_pass_rate`.
    pub rule: String,
    /// How it came out.
    pub status: Ruling,
    /// The figures, for people.
    pub message: String,
    /// About how many cases would tell, if it is inconclusive.
    pub cases_needed: Option<u64>,
}

/// What a gate found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gated {
    /// The run's folder.
    pub run: String,
    /// Its suite's name.
    pub suite: String,
    /// Its result digest.
    pub digest: Digest,
    /// Where the rules came from.
    pub policy: String,
    /// The worst of the rules'.
    pub status: Ruling,
    /// The most that any rule needs, if that is inconclusive.
    pub cases_needed: Option<u64>,
    /// Each rule.
    pub rules: Vec<Rule>,
}

/// Applies release rules to the run at `path`.
pub fn gate(path: &Path, options: &GateOptions) -> Result<Gated> {
    let run = Run::open(path)?;
    let (lock, cases) = (run.lock()?, run.cases()?);
    refuse_unfit(&run, "run")?;
    // The summary in `run.json` is only a copy.
    let totals = Totals::of(&run.folder, &run.ledger()?, &lock, &cases)?;
    if (totals.digest, &totals.summary) != (run.record.digest, &run.record.summary) {
        return Err(Error::new("the run's record does not follow from its results")
            .help("`gradebox verify` says what differs"));
    }
    let suite =
        options.suite.as_deref().map(Suite::find).transpose()?.or_else(|| run.enclosing_suite());
    let (gate, policy) = policy(&run, options.policy.as_deref(), suite.as_ref())?;

    let mut rules = rules::on_rates(&gate, &totals, &cases);
    rules.extend(rules::on_undecided(&gate, &run)?);
    let calibrations = suite.map(|suite| agreements(&suite, &lock)).transpose()?;
    rules.extend(rules::on_judges(
        &gate,
        &lock,
        calibrations.as_ref().unwrap_or(&run.record.plan.calibrations),
    ));
    rules.extend(baseline::rule(&gate, &run, options.baseline.as_deref())?);
    let status =
        rules.iter().map(|rule| rule.status).max().filter(|status| *status != Ruling::Skipped);
    let status = status.ok_or_else(|| Error {
        notes: rules.iter().map(|rule| format!("`{}`: {}", rule.rule, rule.message)).collect(),
        ..Error::new("no rule of the policy applies to this run")
    })?;
    Ok(Gated {
        run: run.path().to_string_lossy().into(),
        suite: run.record.plan.suite,
        digest: run.record.digest,
        cases_needed: rules
            .iter()
            .filter_map(|rule| rule.cases_needed)
            .max()
            .filter(|_| status == Ruling::Inconclusive),
        policy,
        status,
        rules,
    })
}

fn refuse_unfit(run: &Run, role: &str) -> Result<()> {
    let refusal = |what| Error::new(format!("the {role} `{}` is {what}", run.path().display()));
    if run.record.plan.draft {
        return Err(refusal("a draft").help("lock the suite, and grade it again without `--draft`"));
    }
    if run.record.partial {
        return Err(refusal("partial").help(
            "grade an output for every case, without `--partial`; or `gradebox merge` its shards",
        ));
    }
    run.check_files()
}

fn policy(run: &Run, file: Option<&Path>, suite: Option<&Folder>) -> Result<(Gate, String)> {
    let (gate, source) = match (file, suite) {
        (Some(file), _) => (Some(Gate::read_ambient(file)?), file.display().to_string()),
        (_, Some(suite)) => {
            (Manifest::read(suite)?.gate, suite.join(MANIFEST_FILE).display().to_string())
        }
        _ => (
            run.record.plan.gate.clone(),
            format!("{MANIFEST_FILE}, as it was when the run was made"),
        ),
    };
    let gate = gate.ok_or_else(|| {
        Error::new(format!("there is no `[gate]` in {source}"))
            .help("add one, with a rule such as `min_pass_rate = 0.9`; or give `--policy FILE` or `--suite SUITE`")
    })?;
    Ok((gate, source))
}

impl Rule {
    fn new(rule: impl Into<String>, status: Ruling, message: String) -> Self {
        Self { rule: rule.into(), status, message, cases_needed: None }
    }

    fn met_if(is_met: bool, rule: impl Into<String>, message: String) -> Self {
        Self::new(rule, if is_met { Ruling::Pass } else { Ruling::Fail }, message)
    }

    /// For a bar that the whole of an interval must reach.
    fn on_interval(
        rule: &str,
        [low, high]: [f64; 2],
        bar: f64,
        message: String,
        needed: impl FnOnce() -> Option<u64>,
    ) -> Self {
        if low >= bar || high < bar {
            return Self::met_if(low >= bar, rule, message);
        }
        let cases_needed = needed();
        let message = match cases_needed {
            Some(cases) => format!("{message}; about {cases} cases would tell"),
            None => format!(
                "{message}; the estimate is at the bar itself, so no number of cases would tell"
            ),
        };
        Self { cases_needed, ..Self::new(rule, Ruling::Inconclusive, message) }
    }
}

impl Ruling {
    /// As JSON has it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Pass => "pass",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        }
    }
}
