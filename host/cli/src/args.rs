use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, Subcommand};
use gradebox::{Digest, Json, Status, Template};

const EXIT_STATUS: &str = "\
Exit status:
  0  done, however low the score
  1  a check said no
  2  bad usage or input, or a stale lock
  3  done, but some grades are errors or could not be reproduced here";

/// Grades model outputs with frozen, sandboxed graders.
#[derive(Parser)]
#[command(name = "gradebox", version, after_help = EXIT_STATUS, max_term_width = 100)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) shared: Shared,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub(crate) struct Shared {
    /// Print one JSON object instead of text
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// How many outputs to grade at once [default: one for each core]
    #[arg(long, short, global = true, value_name = "N", value_parser = jobs)]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Take each grade's memory from the system instead of a pool: slower, with the same verdicts
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) no_pool: bool,
    /// Load a script again for each grade: much slower, with the same verdicts
    #[arg(long, global = true, hide_short_help = true)]
    pub(crate) no_snapshot: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a small suite that runs
    Init {
        /// Where to write it
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Freeze a suite's graders, cases and files as a revision
    Lock {
        /// The suite's folder, or its suite.toml
        #[arg(default_value = ".")]
        suite: PathBuf,
    },
    /// Grade saved outputs
    Grade(Grade),
    /// Check every digest of a run, and grade it again offline
    Verify(Verify),
    /// Read a run's outputs beside their verdicts
    Show(Show),
    /// Test a suite's graders
    Check(Check),
    /// Write, build, try and inspect plugins
    #[command(subcommand)]
    Plugin(PluginCommand),
    /// The child process in which a stranger's plugin is compiled
    #[command(name = COMPILE_COMMAND, hide = true)]
    Compile,
}

pub(crate) const COMPILE_COMMAND: &str = "internal-compile";

#[derive(clap::Args)]
pub(crate) struct Grade {
    /// The suite's folder, or its suite.toml
    pub(crate) suite: PathBuf,
    /// A file of outputs, `-` for JSON Lines on standard input, or an earlier run
    pub(crate) outputs: PathBuf,
    /// A new or empty folder for the run [default: a new one in the suite's runs/]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Grade without checking or writing the lock, and mark the run as a draft
    #[arg(long, conflicts_with = "locked")]
    pub(crate) draft: bool,
    /// Refuse a suite that has no lock, instead of writing one
    #[arg(long)]
    pub(crate) locked: bool,
    /// Leave out cases that have no output, instead of counting them as errors
    #[arg(long)]
    pub(crate) partial: bool,
    /// Also print the verdicts that differ from this run's
    #[arg(long, value_name = "RUN")]
    pub(crate) against: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// The run's folder, or a suite's for its newest run
    pub(crate) run: PathBuf,
    /// Also require that the run is of this suite, as it now is
    #[arg(long)]
    pub(crate) suite: Option<PathBuf>,
    /// Also require this result digest
    #[arg(long)]
    pub(crate) digest: Option<Digest>,
}

#[derive(clap::Args)]
pub(crate) struct Show {
    /// The run's folder, or a suite's for its newest run
    pub(crate) run: PathBuf,
    /// Only results with this status; with --grader, that grader's status
    #[arg(long, value_delimiter = ',', value_parser = status())]
    pub(crate) status: Vec<Status>,
    /// Only cases with this tag
    #[arg(long)]
    pub(crate) tag: Vec<String>,
    /// Only this grader's grades
    #[arg(long, value_name = "NAME")]
    pub(crate) grader: Vec<String>,
    /// Only this case, in full
    #[arg(long, value_name = "ID")]
    pub(crate) case: Vec<String>,
    /// The most results to print, or 0 for all [default: 20, or all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Print long texts whole, and transcripts and workspaces too
    #[arg(long)]
    pub(crate) full: bool,
}

#[derive(clap::Args)]
pub(crate) struct Check {
    /// The suite's folder, or its suite.toml
    #[arg(default_value = ".")]
    pub(crate) suite: PathBuf,
    /// Outputs to compare with --labels: a file, or a run
    #[arg(long, requires = "labels")]
    pub(crate) outputs: Option<PathBuf>,
    /// Trusted verdicts, as lines like {"case": "q1", "trial": 0, "pass": true}
    #[arg(long, value_name = "FILE", requires = "outputs")]
    pub(crate) labels: Option<PathBuf>,
    /// The key of a label that holds the verdict
    #[arg(long, value_name = "KEY", default_value = "pass", requires = "labels")]
    pub(crate) label_key: String,
    /// The grader that the labels are for [default: the required graders together]
    #[arg(long, value_name = "NAME", requires = "labels")]
    pub(crate) grader: Option<String>,
    /// Less agreement than this is a finding
    #[arg(long, value_name = "SHARE", default_value_t = 0.95, requires = "labels", value_parser = share)]
    pub(crate) min_agreement: f64,
}

#[derive(Subcommand)]
pub(crate) enum PluginCommand {
    /// Start a plugin that works, to edit
    New {
        /// Its folder, which also names it
        dir: PathBuf,
        /// What to write it in
        #[arg(long, default_value = "python", value_parser = language())]
        lang: Template,
        /// Start a generator of cases instead of a grader
        #[arg(long)]
        generator: bool,
    },
    /// Build a plugin that is written in Rust, C or Go
    Build {
        /// Its folder
        #[arg(default_value = ".")]
        dir: PathBuf,
    },
    /// Run a plugin on one sample, and print its verdict, log, fuel and memory
    Try(Box<Try>),
    /// List the standard plugins
    List,
    /// Show a plugin's version, digest, capabilities and settings
    Inspect {
        /// A standard plugin, such as std/number@1, or a file
        plugin: String,
    },
}

#[derive(clap::Args)]
pub(crate) struct Try {
    /// A script, a .wasm file, or a standard plugin such as std/number@1
    pub(crate) plugin: String,
    /// The model's output
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) output: Option<String>,
    /// What the model was asked: text, or a JSON object or list
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = text_or_json)]
    pub(crate) input: Option<Json>,
    /// The answer key: text, or a JSON object or list
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = text_or_json)]
    pub(crate) expected: Option<Json>,
    /// The case's metadata
    #[arg(long, value_name = "JSON", value_parser = json)]
    pub(crate) metadata: Option<Json>,
    /// The plugin's config
    #[arg(long, value_name = "JSON", value_parser = json)]
    pub(crate) config: Option<Json>,
    /// Take the sample from a file with these keys, and perhaps `transcript`
    #[arg(long, visible_alias = "sample", conflicts_with = "run")]
    pub(crate) file: Option<PathBuf>,
    /// Take the sample from a run, with the settings that the plugin had there
    #[arg(long, requires = "case")]
    pub(crate) run: Option<PathBuf>,
    /// Which case of the run
    #[arg(long, value_name = "ID", requires = "run")]
    pub(crate) case: Option<String>,
    /// Which trial of that case
    #[arg(long, value_name = "N", default_value_t = 0, requires = "run")]
    pub(crate) trial: u32,
    /// Whose settings in the run [default: the grader with the same `use`]
    #[arg(long, value_name = "NAME", requires = "run")]
    pub(crate) grader: Option<String>,
    /// Grant the files here that match, as `grant.files` would
    #[arg(long, value_name = "PATTERN")]
    pub(crate) files: Vec<String>,
    /// Grant this folder as the workspace
    #[arg(long, value_name = "DIR")]
    pub(crate) workspace: Option<PathBuf>,
    /// Grant running a model's code in this language
    #[arg(long, value_name = "LANGUAGE")]
    pub(crate) exec: Option<String>,
    /// For a generator: make a case from this seed
    #[arg(long, value_name = "N", conflicts_with_all = ["output", "run"])]
    pub(crate) seed: Option<u64>,
    /// For a generator: which case it is asked for
    #[arg(long, value_name = "N", default_value_t = 0, requires = "seed")]
    pub(crate) index: u32,
}

fn json(text: &str) -> Result<Json, String> {
    Json::parse(text).map_err(|error| error.message)
}

fn text_or_json(text: &str) -> Result<Json, String> {
    let nested = Json::parse(text).ok().filter(|_| text.starts_with(['{', '[']));
    nested.map_or_else(|| Json::new(&text).map_err(|error| error.message), Ok)
}

fn language() -> impl TypedValueParser<Value = Template> {
    PossibleValuesParser::new(Template::ALL.map(Template::as_str)).try_map(|name| {
        Template::ALL
            .into_iter()
            .find(|language| language.as_str() == name)
            .ok_or("no such language")
    })
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a number from 0 to 1")
}

fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse()
        .ok()
        .filter(|jobs: &NonZeroUsize| jobs.get() <= 1024)
        .ok_or("give a number from 1 to 1024")
}

fn status() -> impl TypedValueParser<Value = Status> {
    PossibleValuesParser::new(Status::ALL.map(Status::as_str)).try_map(|name| {
        Status::ALL.into_iter().find(|status| status.as_str() == name).ok_or("no such status")
    })
}
