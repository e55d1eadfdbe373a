//! The arguments of `serve`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::ArgGroup;
use gradebox::Json;

use super::new_run::TrustArgs;
use super::plugin::json;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("rewards").args(["suite", "grader"]))]
pub(crate) struct ServeArgs {
    /// The suite's folder, or its suite.toml. A request's label is then the id of a case
    #[arg(required_unless_present_any = ["grader", "run_code"])]
    pub(crate) suite: Option<PathBuf>,
    /// One grader instead of a suite, such as std/math or ./reward.py. A label is then the answer key
    #[arg(long, value_name = "PLUGIN")]
    pub(crate) grader: Option<String>,
    /// That grader's config
    #[arg(long, value_name = "JSON", value_parser = json, requires = "grader", conflicts_with = "suite")]
    pub(crate) config: Option<Json>,
    /// That grader's limits, with the keys of suite.toml
    #[arg(long, value_name = "JSON", value_parser = json, requires = "grader", conflicts_with = "suite")]
    pub(crate) limits: Option<Json>,
    /// Let that grader run a model's code in this language
    #[arg(long, value_name = "LANGUAGE", requires = "grader", conflicts_with = "suite")]
    pub(crate) exec: Option<String>,
    /// Also run Python programs at /run_code, as SandboxFusion does
    #[arg(long)]
    pub(crate) run_code: bool,
    /// Where to listen. Any address but loopback needs a token
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8000")]
    pub(crate) listen: String,
    /// A file with the token that requests must bring [env: GRADEBOX_TOKEN, with the token itself]
    #[arg(long, value_name = "FILE")]
    pub(crate) token_file: Option<PathBuf>,
    /// Keep every reward as a run in this folder. An unfinished one there is continued
    #[arg(long, value_name = "DIR", requires = "rewards")]
    pub(crate) record: Option<PathBuf>,
    /// The reward when a grader fails [default: the worst that an output can get]
    #[arg(long, value_name = "REWARD", value_parser = reward, allow_negative_numbers = true)]
    pub(crate) on_error: Option<f64>,
    /// The score of a grader that cannot tell [default: its worst]
    #[arg(long, value_name = "REWARD", value_parser = reward, allow_negative_numbers = true)]
    pub(crate) on_abstain: Option<f64>,
    /// Give 1 for a pass and 0 for a fail, instead of the score
    #[arg(long)]
    pub(crate) binary: bool,
    /// The key of a NeMo Gym row that holds the case's id or the answer key
    #[arg(long, value_name = "KEY")]
    pub(crate) label_key: Option<String>,
    /// Refuse a suite that has no lock, instead of writing one
    #[arg(long, requires = "suite")]
    pub(crate) locked: bool,
    /// The largest request
    #[arg(long, value_name = "SIZE", default_value = "64MiB")]
    pub(crate) max_body: ByteSize,
    /// How many samples may wait to be graded
    #[arg(long, value_name = "N", default_value = "8192", value_parser = bound)]
    pub(crate) max_queue: NonZeroUsize,
    /// How many connections are served at once
    #[arg(long, value_name = "N", default_value = "4096", value_parser = bound)]
    pub(crate) max_connections: NonZeroUsize,
    #[command(flatten)]
    pub(crate) trust_args: TrustArgs,
}

fn reward(text: &str) -> Result<f64, &'static str> {
    let reward = text.parse::<f64>().ok();
    reward.filter(|reward| reward.is_finite() && *reward <= 1.0).ok_or("give a number up to 1")
}

fn bound(text: &str) -> Result<NonZeroUsize, &'static str> {
    let bound = text.parse::<NonZeroUsize>().ok();
    bound.filter(|bound| bound.get() <= 1_000_000).ok_or("give a number from 1 to 1000000")
}
