//! ATIF trajectories, alone or in Harbor's folders. One has no answer key, and only Harbor a reward.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gradebox_suite::{Folder, Result};
use serde_json::{Value, json};

use crate::chat::{self, items, plain, text};
use crate::log::{Case, Trial};
use crate::{Log, lenient};

const IN_TRIAL: &str = "agent/trajectory.json";

/// The folder itself, if it is a trial's, or else those of a job's trials.
pub(crate) fn in_harbor_folder(path: &Path) -> Vec<PathBuf> {
    let Ok(folder) = Folder::open_ambient(path) else { return Vec::new() };
    let trials = [".".into()].into_iter().chain(folder.names_in("."));
    trials
        .filter(|trial| folder.has(&format!("{trial}/{IN_TRIAL}")))
        .map(|trial| folder.join(&trial))
        .collect()
}

pub(crate) fn read(path: &Path, log: &mut Log) -> Result<()> {
    if path.is_dir() {
        for trial in in_harbor_folder(path) {
            let read = Folder::open_ambient(&trial).and_then(|trial| read_trial(&trial, log));
            read.unwrap_or_else(|error| {
                log.problem(format!("`{}` was left out: {}", trial.display(), error.message))
            });
        }
        return Ok(());
    }
    match path.ancestors().nth(2).filter(|_| path.ends_with(IN_TRIAL)) {
        Some(trial) => read_trial(&Folder::open_ambient(trial)?, log),
        None => {
            let root = parse(lenient::open(path)?, path, log)?;
            add(root, &Folder::open_ambient(path.parent().unwrap_or(path))?, &Value::Null, log);
            Ok(())
        }
    }
}

fn read_trial(trial: &Folder, log: &mut Log) -> Result<()> {
    let result =
        if trial.has("result.json") { load(trial, "result.json", log)? } else { Value::Null };
    add(load(trial, IN_TRIAL, log)?, &trial.folder("agent")?, &result, log);
    Ok(())
}

fn load(folder: &Folder, name: &str, log: &mut Log) -> Result<Value> {
    parse(folder.open(name)?, &folder.join(name), log)
}

fn parse(file: std::fs::File, path: &Path, log: &mut Log) -> Result<Value> {
    serde_json::from_str(&lenient::document(file, path, log)?)
        .map_err(|cause| lenient::unreadable(&cause))
}

/// `folder` holds the trajectory, and is all that its references can reach.
fn add(root: Value, folder: &Folder, result: &Value, log: &mut Log) {
    let ids = [&result["task_name"], &root["trajectory_id"], &root["session_id"]];
    let id = ids
        .into_iter()
        .filter_map(Value::as_str)
        .find(|id| !id.is_empty())
        .unwrap_or(&log.name)
        .to_owned();
    let request = items(&root["steps"]).iter().find(|step| step["source"] == "user");
    let case = Case {
        id,
        input: request.map(|step| text(&step["message"])).unwrap_or_default().into(),
        metadata: json!({"agent": root["agent"]["name"], "model": root["agent"]["model_name"]}),
        ..Case::default()
    };
    let (mut transcript, mut part, mut followed) = (Vec::new(), root, HashSet::new());
    loop {
        let own = items(&part["steps"]).iter().filter(|step| step["is_copied_context"] != true);
        transcript.extend(own.flat_map(messages));
        let next = part["continued_trajectory_ref"]
            .as_str()
            .filter(|next| followed.insert((*next).to_owned()));
        match next.map(|next| load(folder, next, log)) {
            Some(Ok(next)) => part = next,
            Some(Err(error)) => {
                break log.problem(format!(
                    "the trajectory goes on in a file that was not read: {}",
                    error.message
                ));
            }
            None => break,
        }
    }
    let rewards = result["verifier_result"]["rewards"].as_object();
    if rewards.is_some() {
        log.unmapped.insert(
            "reward".into(),
            "it comes from running the task's tests in its container".into(),
        );
    }
    if let Some(why) = result["exception_info"]["exception_message"].as_str() {
        log.problem(format!("a trial of `{:.100}` ended in an exception: {why:.200}", case.id));
    }
    let last_words = transcript.iter().rfind(|message| message["role"] == "assistant");
    let trial = Trial {
        output: last_words.map(|message| plain(&message["content"])).unwrap_or_default(),
        pass: rewards
            .filter(|all| !all.is_empty())
            .map(|all| all.values().all(|reward| reward.as_f64() >= Some(1.0))),
        transcript,
        ..Trial::default()
    };
    let trials = &mut log.case(case).trials;
    trials.insert(trials.len() as u32, trial);
}

/// The step, and then what it observed.
fn messages(step: &Value) -> Vec<Value> {
    let role = match step["source"].as_str() {
        Some("agent") => "assistant",
        Some("user") => "user",
        _ => "system",
    };
    let calls = items(&step["tool_calls"]);
    let call = |call: &Value| {
        chat::tool_call(&call["tool_call_id"], &call["function_name"], &call["arguments"])
    };
    let own = chat::message(
        role,
        text(&step["message"]),
        plain(&step["reasoning_content"]),
        calls.iter().map(call).collect(),
    );
    let results = items(&step["observation"]["results"])
        .iter()
        .enumerate()
        .filter(|(_, result)| !result["content"].is_null());
    let observed = results.map(|(index, result)| {
        // Real files leave out which call a result is of.
        let id = result
            .get("source_call_id")
            .filter(|id| !id.is_null())
            .or(calls.get(index).map(|call| &call["tool_call_id"]));
        match id {
            Some(id) => chat::tool_result(id, text(&result["content"])),
            None => json!({"role": "tool", "content": text(&result["content"])}),
        }
    });
    [own].into_iter().chain(observed).collect()
}
