//! The standard graders that mean what Inspect's scorers do.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Header;
use crate::chat::{items, plain};
use crate::log::{Check, Mapped};

pub(super) struct Scorer {
    kind: String,
    options: Value,
}

/// By the names that their scores have.
pub(super) fn of(header: &Header) -> BTreeMap<String, Scorer> {
    let mut scorers = BTreeMap::new();
    for spec in items(&header.eval["scorers"]) {
        let full_name = plain(&spec["name"]);
        let kind = full_name.trim_start_matches("inspect_ai/").to_owned();
        // Inspect leaves out a scorer's package, and numbers a name that is taken.
        let stem = full_name.rsplit('/').next().unwrap_or_default();
        let mut names = [stem.to_owned()]
            .into_iter()
            .chain((1..=scorers.len()).map(|number| format!("{stem}{number}")));
        let name = names.find(|name| !scorers.contains_key(name)).unwrap_or_default();
        scorers.insert(name, Scorer { kind, options: spec["options"].clone() });
    }
    if scorers.is_empty() {
        for score in items(&header.results["scores"]) {
            let name = score["scorer"].as_str().map_or_else(|| plain(&score["name"]), Into::into);
            scorers.insert(name.clone(), Scorer { kind: name, options: score["params"].clone() });
        }
    }
    scorers
}

impl Scorer {
    pub(super) fn map(&self, target: &Value) -> Mapped {
        let targets: Vec<_> = target
            .as_array()
            .map_or_else(|| vec![plain(target)], |all| all.iter().map(plain).collect());
        let ignore_case = self.options["ignore_case"] != false;
        let check = match (&*self.kind, self.options["pattern"].as_str()) {
            ("match", _) if self.options["numeric"] == true => self.number(&targets)?,
            ("match", _) => self.text(&targets, ignore_case)?,
            ("includes", _) => Check::new(
                "match",
                json!({"mode": "contains", "ignore_case": ignore_case, "include_reasoning": true}),
            ),
            ("exact", _) => Check::new("overlap", json!({"metric": "em"})),
            ("f1", _)
                if self.options["answer_fn"].is_null() && self.options["stop_words"].is_null() =>
            {
                Check::new("overlap", json!({"metric": "f1"}))
            }
            ("f1", _) => return Err("it has its own `answer_fn` or `stop_words`".into()),
            ("choice", _) | ("answer", Some("letter")) => Check::new("choice", json!({})),
            ("answer", _) => Check::new("match", json!({"ignore_case": true})),
            ("math", _) => Check::new("math", json!({})),
            ("pattern", _) => {
                return Err("it compares what a pattern captures, which takes a script".into());
            }
            ("model_graded_qa" | "model_graded_fact", _) => {
                return Err("it asks a model; `std/judge` does too, once you give it one".into());
            }
            _ => return Err("it is the task's own code; write it as a script".into()),
        };
        if targets.iter().all(|target| target.trim().is_empty()) {
            return Err("a sample has no target to compare with".into());
        }
        Ok(check)
    }

    fn number(&self, targets: &[String]) -> Mapped {
        let is_number = |text: &str| {
            text.replace([',', '$', '€', '£'], "").trim().parse::<f64>().is_ok_and(f64::is_finite)
        };
        match (targets, self.options["location"].as_str().unwrap_or("end")) {
            ([target], "end") if is_number(target) => Ok(Check::new("number", json!({}))),
            (_, "end") => Err("a sample's target is not one number".into()),
            _ => Err("it does not look for the final number".into()),
        }
    }

    /// Both sides lose the white space and punctuation at their ends.
    fn text(&self, targets: &[String], ignore_case: bool) -> Mapped {
        const EDGE: &str = r"[\s[:punct:]]*";
        let bare = targets.iter().map(|target| {
            target.trim_matches(|c: char| c.is_whitespace() || c.is_ascii_punctuation())
        });
        let choices: Vec<_> =
            bare.filter(|target| !target.is_empty()).map(regex_syntax::escape).collect();
        if choices.is_empty() {
            return Err("a sample has no target to compare with".into());
        }
        let choices = format!("(?{}:{})", if ignore_case { "i" } else { "" }, choices.join("|"));
        let pattern = match self.options["location"].as_str().unwrap_or("end") {
            "begin" => format!("^{EDGE}{choices}"),
            "end" => format!("{choices}{EDGE}$"),
            "exact" => format!("^{EDGE}{choices}{EDGE}$"),
            _ => choices,
        };
        Ok(Check::new("match", json!({"pattern": pattern, "include_reasoning": true})))
    }
}
