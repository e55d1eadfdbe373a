//! The common form that every format of log is read into.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::Value;

const MOST_PROBLEMS: usize = 20;

/// Another tool's log, as cases, trials, verdicts and the standard graders that match its scorers.
#[derive(Debug, Default)]
pub struct Log {
    pub(crate) name: String,
    pub(crate) cases: Vec<LogCase>,
    positions: HashMap<String, usize>,
    /// For each scorer or assertion that has no matching standard grader, the reason.
    pub unmapped: BTreeMap<String, String>,
    problems: Vec<String>,
    problem_count: usize,
}

/// One case of an imported log, with its graders and trials.
#[derive(Debug, Default)]
pub(crate) struct LogCase {
    pub(crate) id: String,
    pub(crate) input: Value,
    pub(crate) expected: Value,
    pub(crate) metadata: Value,
    pub(crate) tags: Vec<String>,
    pub(crate) parent: Option<String>,
    /// The graders that apply to the case, keyed by name.
    pub(crate) graders: BTreeMap<String, MappedGrader>,
    pub(crate) trials: BTreeMap<u32, LogTrial>,
    /// For each trial that has no output, the reason.
    pub(crate) outages: BTreeMap<u32, String>,
    /// The log's verdicts on the trials that have no output, where it gives one.
    pub(crate) verdicts_without_output: BTreeMap<u32, bool>,
}

/// The standard grader, with its settings, that matches one of a log's scorers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MappedGrader {
    /// The standard plugin's name without `std/`, such as `match`.
    pub(crate) plugin: &'static str,
    pub(crate) config: Value,
    pub(crate) weight: f64,
}

/// The standard grader that matches a scorer, or the reason why there is none.
pub(crate) type GraderMapping = Result<MappedGrader, String>;

#[derive(Debug, Default)]
pub(crate) struct LogTrial {
    pub(crate) output: String,
    pub(crate) transcript: Vec<Value>,
    /// Why the trial fails whatever its output is.
    pub(crate) failure: Option<String>,
    /// The log's overall verdict on the trial.
    pub(crate) pass: Option<bool>,
    /// The verdict of each of the log's scorers, keyed by the grader's name.
    pub(crate) verdicts: BTreeMap<String, bool>,
}

impl LogCase {
    /// Returns the number of the next trial, counting trials with and without an output.
    pub(crate) fn next_trial(&self) -> u32 {
        (self.trials.len() + self.outages.len()) as u32
    }
}

impl MappedGrader {
    pub(crate) fn new(plugin: &'static str, config: Value) -> Self {
        Self { plugin, config, weight: 1.0 }
    }
}

/// Turns a scorer's name into a valid grader name that does not collide with a key of the labels file.
pub(crate) fn grader_name(name: &str) -> String {
    let allowed = |c: char| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '-' };
    match name.chars().take(60).map(allowed).collect::<String>() {
        name if ["", "case", "trial", "pass"].contains(&&*name) => name + "_",
        name => name,
    }
}

impl Log {
    /// Creates an empty log, which is named after the file at `path`.
    pub fn new(path: &Path) -> Self {
        Self {
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            ..Self::default()
        }
    }

    pub(crate) fn find(&self, id: &str) -> Option<&LogCase> {
        Some(&self.cases[*self.positions.get(id)?])
    }

    /// Adds `case` unless the log has a case with its id, and returns the log's case with that id.
    pub(crate) fn case(&mut self, case: LogCase) -> &mut LogCase {
        let position = *self.positions.entry(case.id.clone()).or_insert(self.cases.len());
        if position == self.cases.len() {
            self.cases.push(case);
        }
        &mut self.cases[position]
    }

    /// Adds the mapped grader to `case`, or else notes why the scorer `name` has none.
    pub(crate) fn map(&mut self, case: &mut LogCase, name: String, mapped: GraderMapping) {
        match mapped {
            Ok(grader) => drop(case.graders.insert(name, grader)),
            Err(why) => drop(self.unmapped.entry(name).or_insert(why)),
        }
    }

    /// Records a trial that cannot be graded, so that it counts as an error and never as a wrong answer.
    pub(crate) fn outage(&mut self, case: LogCase, trial: u32, why: &str) {
        self.problem(format!("trial {trial} of `{:.100}` is an error: {why:.300}", case.id));
        self.case(case).outages.insert(trial, format!("in the log, {why:.300}"));
    }

    /// Returns the number of trials in the log, with or without an output.
    pub(crate) fn trials(&self) -> usize {
        self.cases.iter().map(|case| case.next_trial() as usize).sum()
    }

    pub(crate) fn problem(&mut self, problem: String) {
        self.problem_count += 1;
        if self.problem_count <= MOST_PROBLEMS {
            self.problems.push(problem);
        }
    }

    /// Describes, for people, each part of the log that could not be read.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.problems.clone();
        if self.problem_count > MOST_PROBLEMS {
            problems.push(format!("and {} more", self.problem_count - MOST_PROBLEMS));
        }
        problems
    }

    /// Returns the number of cases in the log.
    pub fn cases(&self) -> usize {
        self.cases.len()
    }

    /// Returns the number of outputs in the log.
    pub fn outputs(&self) -> usize {
        self.cases.iter().map(|case| case.trials.len()).sum()
    }

    /// Returns the id and the input, as text or JSON, of each case that has an input.
    pub fn inputs(&self) -> impl Iterator<Item = (&str, String)> {
        let known = self.cases.iter().filter(|case| !case.input.is_null());
        known.map(|case| (case.id.as_str(), crate::chat::plain(&case.input)))
    }

    /// Returns the verdict that the log's scorer `name` gave a trial.
    pub fn verdict(&self, case: &str, trial: u32, name: &str) -> Option<bool> {
        self.find(case)?.trials.get(&trial)?.verdicts.get(name).copied()
    }
}
