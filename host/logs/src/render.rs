//! Renders a log as the files of a suite.

use std::collections::{BTreeMap, BTreeSet};

use gradebox_suite::MANIFEST_FILE;
use serde_json::{Value, json};

use crate::log::{Log, LogCase, MappedGrader};

/// The name of the file in an imported suite that holds its cases.
pub const CASES_FILE: &str = "cases.jsonl";

/// The name of the file in an imported suite that holds the model's outputs.
pub const OUTPUTS_FILE: &str = "outputs.jsonl";

/// The name of the file in an imported suite that holds the log's own verdicts.
pub const LABELS_FILE: &str = "labels.jsonl";

const NO_GRADERS: &str = "
# The log has no scorer that a standard grader stands for, so add one. `gradebox plugin list` names them.
# [graders.correct]
# use = \"std/match@1\"
";

/// One grader of an imported suite, summarised over all the cases that use it.
struct SuiteGrader<'a> {
    first: &'a MappedGrader,
    cases: usize,
    /// Whether every case has the same config, and the manifest can hold it.
    is_shared: bool,
}

impl Log {
    /// Returns the name and content of each file of the imported suite.
    pub fn files(&self) -> Vec<(&'static str, String)> {
        let graders = self.gather();
        let cases = lines(self.cases.iter().map(|case| self.case_row(case, &graders)));
        let files = [
            (MANIFEST_FILE, self.manifest(&graders)),
            (CASES_FILE, cases),
            (OUTPUTS_FILE, self.output_lines()),
            (LABELS_FILE, self.label_lines()),
        ];
        files.into_iter().filter(|(_, content)| !content.is_empty()).collect()
    }

    /// Returns the `use` of the grader for each of the log's scorers that is mapped.
    pub fn graders(&self) -> BTreeMap<String, String> {
        self.gather().into_iter().map(|(name, grader)| (name.into(), grader.source())).collect()
    }

    /// Returns the log's outputs as JSON Lines.
    pub fn output_lines(&self) -> String {
        lines(self.cases.iter().flat_map(|case| {
            let outputs = case.trials.iter().map(|(number, trial)| {
                json!({"case": case.id, "trial": number, "output": trial.output, "transcript": trial.transcript, "failure": trial.failure})
            });
            let outages = case.outages.iter().filter(|(number, _)| !case.trials.contains_key(number));
            outputs.chain(outages.map(|(number, why)| json!({"case": case.id, "trial": number, "outage": why})))
        }))
    }

    fn label_lines(&self) -> String {
        let trials = self.cases.iter().flat_map(|case| case.trials.values());
        let names: BTreeSet<_> = trials.flat_map(|trial| trial.verdicts.keys()).collect();
        let (mut text, none) = (String::new(), BTreeMap::new());
        for case in &self.cases {
            let mut labels = BTreeMap::new();
            for (number, trial) in &case.trials {
                if trial.pass.is_some() || !trial.verdicts.is_empty() {
                    labels.insert(number, (trial.pass, &trial.verdicts));
                }
            }
            for (number, pass) in &case.verdicts_without_output {
                labels.insert(number, (Some(*pass), &none));
            }
            for (number, (pass, verdicts)) in labels {
                let mut row = json!({"case": case.id, "trial": number, "pass": pass});
                names.iter().for_each(|name| row[name.as_str()] = json!(verdicts.get(*name)));
                text += &format!("{row}\n");
            }
        }
        text
    }

    fn gather(&self) -> BTreeMap<&str, SuiteGrader<'_>> {
        let mut graders = BTreeMap::new();
        for (name, check) in self.cases.iter().flat_map(|case| &case.graders) {
            let is_shared = toml::Value::try_from(&check.config).is_ok();
            let new = SuiteGrader { first: check, cases: 0, is_shared };
            let grader = graders.entry(name.as_str()).or_insert(new);
            grader.cases += 1;
            grader.is_shared &= grader.first.config == check.config;
        }
        graders
    }

    fn manifest(&self, graders: &BTreeMap<&str, SuiteGrader<'_>>) -> String {
        let quoted = |text: &str| toml::Value::from(text);
        let suite = quoted(&self.name);
        let mut text = format!("[suite]\nname = {suite}\n\n[[cases]]\npath = \"{CASES_FILE}\"\n");
        for (name, grader) in graders {
            let is_bare = name.chars().all(|c| c.is_ascii() && c != '.');
            let key = if is_bare { (*name).into() } else { quoted(name).to_string() };
            text += &format!("\n[graders.{key}]\nuse = \"{}\"\n", grader.source());
            let MappedGrader { config, weight, .. } = grader.first;
            match toml::Value::try_from(config) {
                Ok(_) if grader.is_shared && *config == json!({}) => {}
                Ok(config) if grader.is_shared => text += &format!("config = {config}\n"),
                _ => text += "# Each case has its own `config` for it.\n",
            }
            if *weight != 1.0 {
                text += &format!("weight = {weight:?}\n");
            }
            if *weight == 0.0 {
                text += "required = false\n";
            }
            if grader.cases < self.cases.len() {
                text += &format!("when = {{ tags = [{}] }}\n", quoted(&tag(name)));
            }
        }
        for (name, why) in &self.unmapped {
            let why = why.replace(char::is_control, " ");
            text += &format!("\n# Not mapped: `{name}`, since {why}.\n");
        }
        if graders.is_empty() { text + NO_GRADERS } else { text }
    }

    fn case_row(&self, case: &LogCase, graders: &BTreeMap<&str, SuiteGrader<'_>>) -> Value {
        let partial =
            case.graders.keys().filter(|name| graders[name.as_str()].cases < self.cases.len());
        let tags: Vec<_> = case.tags.iter().cloned().chain(partial.map(|name| tag(name))).collect();
        let own = case.graders.iter().filter(|(name, _)| !graders[name.as_str()].is_shared);
        json!({
            "id": case.id,
            "input": if case.input.is_null() { json!("") } else { case.input.clone() },
            "expected": case.expected,
            "tags": tags,
            "parent": case.parent,
            "metadata": case.metadata.as_object(),
            "config": own.map(|(name, check)| (name, &check.config)).collect::<BTreeMap<_, _>>(),
        })
    }
}

impl SuiteGrader<'_> {
    fn source(&self) -> String {
        format!("std/{}@1", self.first.plugin)
    }
}

fn tag(grader: &str) -> String {
    format!("has:{grader}")
}

fn lines(rows: impl Iterator<Item = Value>) -> String {
    rows.map(line).collect()
}

/// Formats `row` as a line of JSON Lines, leaving out the optional keys that are empty.
pub(crate) fn line(mut row: Value) -> String {
    drop_empty(&mut row);
    format!("{row}\n")
}

pub(crate) fn drop_empty(row: &mut Value) {
    let is_empty = |value: &Value| value.is_null() || *value == json!([]) || *value == json!({});
    if let Some(row) = row.as_object_mut() {
        row.retain(|key, value| key == "input" || !is_empty(value));
    }
}
