//! lm-eval's `samples_TASK_TIME.jsonl`, which has a line for each document and filter.

use std::io::Read;
use std::path::Path;

use gradebox_suite::{Error, Folder, Result, strict_json};
use serde_json::{Value, json};

use crate::chat::{items, plain};
use crate::log::{Case, Check, Mapped, Trial, grader_name};
use crate::{Log, lenient};

pub(crate) fn read(path: &Path, log: &mut Log) -> Result<()> {
    let stem = log.name.clone();
    let mut config = Value::Null;
    if let Some((task, time)) = stem.strip_prefix("samples_").and_then(|rest| rest.rsplit_once('_'))
    {
        log.name = task.into();
        config =
            results(path, time).map(|results| results["configs"][task].clone()).unwrap_or_default();
    }
    let mut is_likelihood = false;
    lenient::lines(path, log, |row, log| {
        is_likelihood |= row["resps"][0][0].is_array();
        add(row, &config, log)
    })?;
    if is_likelihood && log.outputs() == 0 {
        return Err(Error::new("this task compares likelihoods, so its log has no text to grade")
            .help("run a task whose `output_type` is `generate_until`"));
    }
    Ok(())
}

/// The file beside the samples, which alone says how the metrics were set up.
fn results(samples: &Path, time: &str) -> Option<Value> {
    let file =
        Folder::open_ambient(samples.parent()?).ok()?.open(&format!("results_{time}.json")).ok()?;
    let mut json = Vec::new();
    file.take(lenient::MAX_DOCUMENT).read_to_end(&mut json).ok()?;
    serde_json::from_str(&strict_json(&json)).ok()
}

fn add(row: &Value, config: &Value, log: &mut Log) -> Result<(), String> {
    let outputs: Option<Vec<_>> = items(&row["resps"][0]).iter().map(Value::as_str).collect();
    let outputs =
        outputs.filter(|outputs| !outputs.is_empty()).ok_or("it has no generated text")?;
    let id = Some(plain(&row["doc_id"])).filter(|id| !id.is_empty()).ok_or("it has no `doc_id`")?;
    let arguments = &row["arguments"];
    let mut case = Case {
        id,
        input: arguments["gen_args_0"].get("arg_0").unwrap_or(&arguments[0][0]).clone(),
        expected: expected(row),
        metadata: json!({"doc": row["doc"]}),
        ..Case::default()
    };
    let (filter, mut verdicts) = (row["filter"].as_str().unwrap_or("none"), Vec::new());
    let metrics = row["metrics"]
        .as_array()
        .map(|all| all.iter().filter_map(Value::as_str).collect::<Vec<_>>());
    for metric in
        metrics.unwrap_or_else(|| Vec::from_iter(row.get("exact_match").map(|_| "exact_match")))
    {
        let name = grader_name(&if filter == "none" {
            metric.into()
        } else {
            format!("{metric}-{filter}")
        });
        let score = row[metric].as_bool().or(row[metric].as_f64().map(|score| score == 1.0));
        verdicts.extend(score.map(|pass| (name.clone(), pass)));
        let mapped = map(metric, filter, &case.expected, config);
        log.map(&mut case, name, mapped);
    }
    let checks = std::mem::take(&mut case.checks);
    let case = log.case(case);
    case.checks.extend(checks);
    for (number, output) in (0..).zip(&outputs) {
        let trial = case
            .trials
            .entry(number)
            .or_insert_with(|| Trial { output: (*output).into(), ..Trial::default() });
        // With repeats, a verdict is on their vote and on none of them.
        if outputs.len() == 1 {
            trial.pass = trial.pass.or(verdicts.first().map(|(_, pass)| *pass));
            trial.verdicts.extend(verdicts.iter().cloned());
        }
    }
    Ok(())
}

fn expected(row: &Value) -> Value {
    let doc = &row["doc"];
    if doc["instruction_id_list"].is_array() {
        let given = |kwargs: &Value| {
            let pairs =
                kwargs.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            pairs.map(|(key, value)| (key.clone(), value.clone())).collect::<Value>()
        };
        let kwargs: Value = items(&doc["kwargs"]).iter().map(given).collect();
        return json!({"instruction_id_list": doc["instruction_id_list"], "kwargs": kwargs});
    }
    let target = plain(&row["target"]);
    python_list(&target).map_or_else(|| target.clone().into(), Into::into)
}

/// The items of what `str` makes of a list of texts.
fn python_list(text: &str) -> Option<Vec<String>> {
    let (mut chars, mut list) = (text.strip_prefix('[')?.chars(), Vec::new());
    loop {
        let (quote, mut item) = (chars.next().filter(|c| matches!(c, '\'' | '"'))?, String::new());
        loop {
            item.push(match chars.next()? {
                c if c == quote => break,
                '\\' => match chars.next()? {
                    'n' => '\n',
                    't' => '\t',
                    c @ ('\\' | '\'' | '"') => c,
                    _ => return None,
                },
                c => c,
            });
        }
        list.push(item);
        if chars.as_str() == "]" {
            return Some(list);
        }
        chars = chars.as_str().strip_prefix(", ")?.chars();
    }
}

fn map(metric: &str, filter: &str, expected: &Value, config: &Value) -> Mapped {
    let settings = items(&config["metric_list"])
        .iter()
        .find(|settings| settings["metric"] == metric)
        .unwrap_or(&Value::Null);
    let is_worked = plain(expected).contains("#### ");
    Ok(match metric {
        "exact_match" if is_worked => Check::new("number", json!({})),
        "exact_match" if filter != "none" => return Err(
            "it compares what a filter extracts; `std/number`, `std/choice` or `std/math` may fit"
                .into(),
        ),
        "exact_match" if !config["process_results"].is_null() => {
            return Err("the task has its own `process_results`".into());
        }
        "exact_match"
            if !settings["regexes_to_ignore"].is_null() || settings["ignore_numbers"] == true =>
        {
            return Err("it first removes parts of both texts".into());
        }
        "exact_match" => {
            let [ignore_case, ignore_punctuation] =
                ["ignore_case", "ignore_punctuation"].map(|key| settings[key] == true);
            Check::new(
                "match",
                json!({"extract": false, "ignore_case": ignore_case, "ignore_punctuation": ignore_punctuation}),
            )
        }
        "math_verify" => Check::new("math", json!({})),
        "prompt_level_strict_acc" => Check::new("ifeval", json!({"mode": "strict"})),
        "prompt_level_loose_acc" => Check::new("ifeval", json!({"mode": "loose"})),
        "bleu" | "chrf" | "ter" => {
            return Err(
                "it is a score of the whole corpus; `std/overlap` scores each output".into()
            );
        }
        _ => return Err("no standard grader means the same".into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_list_of_texts_is_taken_apart() {
        assert_eq!(python_list(r#"['a, b', "it's", 'c\n']"#).unwrap(), ["a, b", "it's", "c\n"]);
        for text in ["[1, 2]", "[]", "['a'", "['a'] b", "a"] {
            assert_eq!(python_list(text), None);
        }
    }
}
