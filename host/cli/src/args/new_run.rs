//! The arguments of `grade` and `run`, and the option groups that other commands share with them.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use gradebox::grade::{JudgeOptions, RunDestination, RunTracking, ScoreChannel, Shard};
use gradebox::{Error, LockPolicy, Trust};

#[derive(clap::Args)]
pub(crate) struct GradeArgs {
    /// The suite's folder, or its suite.toml
    pub(crate) suite: PathBuf,
    /// A file of outputs, a quoted glob, `-` for JSON Lines on standard input, an earlier run, or another tool's log or traces
    pub(crate) outputs: PathBuf,
    /// Leave out cases that have no output, instead of counting them as errors
    #[arg(long)]
    pub(crate) partial: bool,
    /// Read a key of the outputs from this column or dotted path, as in case=id or output=responses.0
    #[arg(long = "field", value_name = "KEY=COLUMN", value_parser = field)]
    pub(crate) fields: Vec<(String, String)>,
    #[command(flatten)]
    pub(crate) new_run: NewRunArgs,
}

#[derive(clap::Args)]
pub(crate) struct RunArgs {
    /// The suite's folder, or its suite.toml
    #[arg(default_value = ".")]
    pub(crate) suite: PathBuf,
    /// One of the suite's [targets] [default: its only one]
    #[arg(long, value_name = "NAME")]
    pub(crate) target: Option<String>,
    /// How often to ask each case [default: 1]
    #[arg(long, value_name = "N", value_parser = trials)]
    pub(crate) trials: Option<NonZeroU32>,
    #[command(flatten)]
    pub(crate) new_run: NewRunArgs,
}

#[derive(clap::Args)]
pub(crate) struct NewRunArgs {
    /// A new or empty folder for the run [default: a new one in the suite's runs/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Finish a run that was stopped, and retry its outages [default: --out, or the newest]
    #[arg(long, value_name = "RUN")]
    resume: Option<Option<PathBuf>>,
    /// Grade without checking or writing the lock, and mark the run as a draft
    #[arg(long, conflicts_with = "locked")]
    draft: bool,
    /// Refuse a suite that has no lock, instead of writing one
    #[arg(long)]
    locked: bool,
    /// Do only this part of the cases, for `merge` to join. I counts from 0 or from 1
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
    /// Do only the cases of this split
    #[arg(long, value_name = "NAME", conflicts_with = "shard")]
    split: Option<String>,
    /// Do only this case. May be repeated
    #[arg(long = "case", value_name = "ID", conflicts_with_all = ["shard", "channel"])]
    cases: Vec<String>,
    /// Do only the cases with this tag. May be repeated
    #[arg(long = "tag", value_name = "TAG", conflicts_with_all = ["shard", "channel"])]
    tags: Vec<String>,
    /// Do only the first N of the cases
    #[arg(long, value_name = "N", conflicts_with_all = ["shard", "channel"])]
    limit: Option<NonZeroUsize>,
    /// Make the run a point for tripwires: optimized, anchor or production
    #[arg(long, value_name = "NAME", requires = "exposure", value_parser = channel)]
    channel: Option<ScoreChannel>,
    /// At this count of the optimiser's steps or queries
    #[arg(long, value_name = "N", requires = "channel", value_parser = amount)]
    exposure: Option<f64>,
    /// Also print the verdicts that differ from this run's
    #[arg(long, value_name = "RUN")]
    pub(crate) against: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) judge: JudgeArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Commands, models and judges")]
pub(crate) struct JudgeArgs {
    #[command(flatten)]
    trust_args: TrustArgs,
    /// Use this run's judge replies where the question is the same
    #[arg(long, value_name = "RUN")]
    replay: Vec<PathBuf>,
    /// Ask judges afresh, even when the outputs are a run's
    #[arg(long, conflicts_with = "replay")]
    no_replay: bool,
    /// Stop, resumably, after this many questions to judges
    #[arg(long, value_name = "N")]
    max_judge_calls: Option<u64>,
    /// The same, for their tokens
    #[arg(long, value_name = "N")]
    max_judge_tokens: Option<u64>,
    /// The same, for their cost
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    max_judge_cost: Option<f64>,
}

impl NewRunArgs {
    pub(crate) fn destination(&self) -> gradebox::Result<RunDestination> {
        let mut destination = RunDestination::default();
        destination.resume = self.resume.is_some();
        destination.out = match (self.resume.clone().flatten(), self.out.clone()) {
            (Some(run), Some(out)) if run != out => {
                return Err(
                    Error::new("`--resume` and `--out` name two folders").help("give one of them")
                );
            }
            (Some(suite), _)
                if suite.ends_with("suite.toml") || suite.join("suite.toml").exists() =>
            {
                let message =
                    format!("`--resume` takes a run, and `{}` is a suite", suite.display());
                return Err(Error::new(message).help("put the suite before `--resume`"));
            }
            // With `--out`, a missing run is simply started. Without it, a missing run is probably a typo.
            (Some(run), None) if !run.is_dir() => {
                let message = format!("there is no run at `{}`", run.display());
                return Err(Error::new(message).help("give `--resume` a run's folder, or nothing"));
            }
            (run, out) => run.or(out),
        };
        Ok(destination)
    }

    pub(crate) fn tracking(&self) -> RunTracking {
        let mut tracking = RunTracking::default();
        (tracking.channel, tracking.exposure, tracking.split) =
            (self.channel, self.exposure, self.split.clone());
        tracking.only.cases.extend(self.cases.iter().cloned());
        tracking.only.tags.extend(self.tags.iter().cloned());
        tracking.only.limit = self.limit;
        tracking
    }

    pub(crate) fn lock(&self) -> LockPolicy {
        match (self.draft, self.locked) {
            (true, _) => LockPolicy::Draft,
            (_, true) => LockPolicy::Require,
            _ => LockPolicy::Create,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct TrustArgs {
    /// Allow the suite's commands and addresses without asking: all, or the one with this digest
    #[arg(long, value_name = "DIGEST", require_equals = true, num_args = 0..=1, value_delimiter = ',', default_missing_value = "all", value_parser = trusted)]
    trust: Vec<Trust>,
}

impl TrustArgs {
    pub(crate) fn trust(&self) -> Trust {
        let digests = self.trust.iter().map(|trust| match trust {
            Trust::Everything => None,
            Trust::Only(digests) => Some(digests.clone()),
        });
        let digests: Option<Vec<_>> = digests.collect();
        digests.map_or(Trust::Everything, |digests| Trust::Only(digests.concat()))
    }
}

impl JudgeArgs {
    pub(crate) fn trust(&self) -> Trust {
        self.trust_args.trust()
    }

    pub(crate) fn judges(&self) -> JudgeOptions {
        let mut options = JudgeOptions::default();
        (options.replay, options.afresh) = (self.replay.clone(), self.no_replay);
        let budget = &mut options.budget;
        (budget.calls, budget.tokens, budget.cost) =
            (self.max_judge_calls, self.max_judge_tokens, self.max_judge_cost);
        options
    }
}

fn trusted(text: &str) -> Result<Trust, &'static str> {
    if text == "all" {
        return Ok(Trust::Everything);
    }
    Ok(Trust::Only(vec![text.parse()?]))
}

fn field(text: &str) -> Result<(String, String), &'static str> {
    let (key, column) = text.split_once('=').ok_or("give KEY=COLUMN, such as output=response")?;
    Ok((key.into(), column.into()))
}

fn channel(text: &str) -> Result<ScoreChannel, &'static str> {
    text.parse().map_err(|_| "give optimized, anchor or production")
}

fn trials(text: &str) -> Result<NonZeroU32, &'static str> {
    let trials = text.parse::<NonZeroU32>().ok();
    trials.filter(|trials| trials.get() <= 10_000).ok_or("give a number from 1 to 10000")
}

fn amount(text: &str) -> Result<f64, &'static str> {
    let amount = text.parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite() && *amount >= 0.0).ok_or("give a number from 0")
}
