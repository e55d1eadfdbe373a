use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::{Value, json};

use super::scorers::Scorer;
use crate::Log;
use crate::chat::{self, items, plain, text};
use crate::log::{Case, Trial, grader_name};

/// What grading needs of one. Its events, which are most of a log, are passed over.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Sample {
    pub(super) id: Value,
    pub(super) epoch: u32,
    input: Value,
    choices: Value,
    target: Value,
    metadata: Value,
    messages: Value,
    output: Value,
    scores: Option<BTreeMap<String, Value>>,
    error: Value,
    attachments: HashMap<String, String>,
}

impl Sample {
    pub(super) fn parse(json: &str) -> Result<Self, String> {
        let mut sample: Self =
            serde_json::from_str(json).map_err(|cause| format!("{:.200}", cause.to_string()))?;
        if plain(&sample.id).is_empty() {
            return Err("it has no id".into());
        }
        let attachments = std::mem::take(&mut sample.attachments);
        // One attachment may be named many times, and must not be able to fill memory by that.
        let mut room = json.len().saturating_mul(8);
        for part in [&mut sample.input, &mut sample.messages, &mut sample.output] {
            attach(part, &attachments, &mut room)
                .ok_or("its attachments come to over 8 times its size")?;
        }
        Ok(sample)
    }

    pub(super) fn add_to(self, log: &mut Log, scorers: &BTreeMap<String, Scorer>) {
        let question = match &self.input {
            Value::Array(messages) => messages.iter().map(message).collect(),
            other => other.clone(),
        };
        let mut case = Case {
            id: plain(&self.id),
            input: if items(&self.choices).is_empty() {
                question
            } else {
                json!({"question": question, "choices": self.choices})
            },
            expected: match items(&self.target) {
                [only] => only.clone(),
                _ => self.target,
            },
            metadata: self.metadata,
            ..Case::default()
        };
        let scores = self.scores.unwrap_or_default();
        for (name, scorer) in scorers {
            let mapped = scorer.map(&case.expected);
            log.map(&mut case, grader_name(name), mapped);
        }
        for name in scores.keys().filter(|name| !scorers.contains_key(*name)) {
            log.map(
                &mut case,
                grader_name(name),
                Err("the log does not say how it was set up".into()),
            );
        }
        let has_output = !items(&self.output["choices"]).is_empty()
            || !plain(&self.output["completion"]).is_empty();
        if scores.is_empty() && !(self.error.is_null() && has_output) {
            let why = self.error["message"].as_str().unwrap_or("the model gave none");
            log.problem(format!(
                "sample {:.100}, epoch {} has no output: {why:.200}",
                case.id, self.epoch
            ));
            log.case(case)
                .outages
                .insert(self.epoch.saturating_sub(1), format!("the log has an error: {why:.200}"));
            return;
        }
        let verdicts: BTreeMap<_, _> = scores
            .iter()
            .filter_map(|(name, score)| Some((grader_name(name), verdict(&score["value"])?)))
            .collect();
        let completion =
            self.output["completion"].as_str().filter(|completion| !completion.is_empty());
        let trial = Trial {
            output: completion
                .map_or_else(|| text(&self.output["choices"][0]["message"]["content"]), Into::into),
            transcript: items(&self.messages).iter().map(message).collect(),
            pass: (verdicts.len() == scores.len() && !scores.is_empty())
                .then(|| verdicts.values().all(|pass| *pass)),
            verdicts,
        };
        log.case(case).trials.insert(self.epoch.saturating_sub(1), trial);
    }
}

/// Puts each attachment in the place of its address. Media are left as addresses.
fn attach(
    value: &mut Value,
    attachments: &HashMap<String, String>,
    room: &mut usize,
) -> Option<()> {
    match value {
        Value::String(text) => {
            let hash = text.strip_prefix("attachment://").or(text.strip_prefix("tc://"));
            if let Some(content) = hash
                .and_then(|hash| attachments.get(hash))
                .filter(|content| !content.starts_with("data:"))
            {
                *room = room.checked_sub(content.len())?;
                text.clone_from(content);
            }
            Some(())
        }
        Value::Array(items) => {
            items.iter_mut().try_for_each(|item| attach(item, attachments, room))
        }
        Value::Object(fields) => {
            fields.values_mut().try_for_each(|field| attach(field, attachments, room))
        }
        _ => Some(()),
    }
}

fn message(message: &Value) -> Value {
    let (role, content) = (message["role"].as_str().unwrap_or("user"), text(&message["content"]));
    if role == "tool" {
        let error = message["error"]["message"].as_str().map(|error| format!("Error: {error}"));
        return chat::tool_result(&message["tool_call_id"], error.unwrap_or(content));
    }
    let is_readable = |part: &&Value| part["type"] == "reasoning" && part["redacted"] != true;
    let reasoning =
        items(&message["content"]).iter().filter(is_readable).map(|part| plain(&part["reasoning"]));
    let call = |call: &Value| chat::tool_call(&call["id"], &call["function"], &call["arguments"]);
    chat::message(
        role,
        content,
        reasoning.collect(),
        items(&message["tool_calls"]).iter().map(call).collect(),
    )
}

/// Only full marks pass. None for a sample that was not scored, or a score of several parts.
fn verdict(score: &Value) -> Option<bool> {
    match score {
        Value::Bool(pass) => Some(*pass),
        Value::Number(number) => number
            .as_f64()
            .filter(|number| (0.0..=1.0).contains(number))
            .map(|number| number == 1.0),
        Value::String(text) => match &*text.to_lowercase() {
            "c" | "yes" | "true" | "1" => Some(true),
            "i" | "p" | "n" | "no" | "false" | "0" => Some(false),
            _ => None,
        },
        _ => None,
    }
}
