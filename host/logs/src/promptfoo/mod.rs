//! promptfoo's results. Each prompt is another system, so each row is a case, tagged with its prompt.

mod assertions;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use gradebox_suite::{Error, Result};
use serde_json::{Value, json};

use crate::chat::{items, plain};
use crate::log::{Case, Check, Trial, grader_name};
use crate::{Log, lenient};

/// What a grader's name has been used for. All of its cases have one plugin and weight.
type Uses = HashMap<String, (&'static str, f64)>;

pub(crate) fn read(path: &Path, log: &mut Log) -> Result<()> {
    let json = lenient::document(lenient::open(path)?, path, log)?;
    let root: Value = serde_json::from_str(&json).map_err(|cause| lenient::unreadable(&cause))?;
    let rows = root["results"]["results"].as_array().or(root["results"].as_array());
    let rows = rows.ok_or_else(|| {
        Error::new("this has no list of promptfoo's results")
            .help("of lm-eval's files, give a `samples_*.jsonl`")
    })?;
    if let Some(description) = root["config"]["description"].as_str() {
        log.name = description.into();
    }
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|row| (row["testIdx"].as_u64(), row["promptIdx"].as_u64()));
    let mut uses = Uses::new();
    for (position, row) in rows.into_iter().enumerate() {
        add(row, position, &mut uses, log);
    }
    Ok(())
}

fn add(row: &Value, position: usize, uses: &mut Uses, log: &mut Log) {
    let mut case = case(row, position);
    let (mut verdicts, mut taken) = (BTreeMap::new(), HashSet::new());
    let graded = items(&row["gradingResult"]["componentResults"]);
    let listed = row["testCase"]["assert"].as_array().map(|all| all.iter().collect::<Vec<_>>());
    for assertion in
        listed.unwrap_or_else(|| graded.iter().map(|part| &part["assertion"]).collect())
    {
        let mapped = assertions::map(assertion, row);
        let name = name_for(assertion, mapped.as_ref().ok(), &taken, uses);
        let verdict = graded
            .iter()
            .find(|part| part["assertion"] == *assertion)
            .and_then(|part| part["pass"].as_bool())
            // promptfoo passes an assertion of no weight, whatever it found.
            .filter(|_| assertion["weight"].as_f64() != Some(0.0));
        verdicts.extend(verdict.map(|pass| (name.clone(), pass)));
        taken.insert(name.clone());
        let mapped = mapped.map_err(|why| format!("in {}, {why}", case.id));
        log.map(&mut case, name, mapped);
    }
    if row["testCase"]["threshold"].is_number() {
        log.unmapped.insert(
            "threshold".into(),
            "a case passes here only if all of its required graders do".into(),
        );
    }
    let output = &row["response"]["output"];
    if row["failureReason"] == 2 || output.is_null() {
        log.problem(format!(
            "{} has no output: {:.200}",
            case.id,
            row["error"].as_str().unwrap_or("the provider gave none")
        ));
        log.case(case);
        return;
    }
    let trial = Trial {
        output: plain(output),
        transcript: Vec::new(),
        pass: row["success"].as_bool(),
        verdicts,
    };
    let trials = &mut log.case(case).trials;
    trials.insert(trials.len() as u32, trial);
}

fn case(row: &Value, position: usize) -> Case {
    let test = row["testIdx"].as_u64().map(|test| format!("test-{test}"));
    let first_text = |names: [&Value; 2]| {
        names.into_iter().filter_map(Value::as_str).find(|name| !name.is_empty()).map(str::to_owned)
    };
    let labels = [
        ("prompt", first_text([&row["prompt"]["label"], &row["prompt"]["display"]])),
        ("provider", first_text([&row["provider"]["label"], &row["provider"]["id"]])),
    ];
    let tag = |(kind, label): (&str, Option<String>)| {
        Some(format!("{kind}:{:.60}", label?.replace(char::is_whitespace, " ")))
    };
    let mut metadata = json!({"vars": assertions::vars(row)});
    if let Some(description) = row["testCase"]["description"].as_str() {
        metadata["description"] = description.into();
    }
    Case {
        id: match test.as_ref().zip(row["promptIdx"].as_u64()) {
            Some((test, prompt)) => format!("{test}-prompt-{prompt}"),
            None => format!("row-{position}"),
        },
        input: row["prompt"]["raw"].clone(),
        tags: labels.into_iter().filter_map(tag).collect(),
        parent: test,
        metadata,
        ..Case::default()
    }
}

/// Its metric or type, with a number if its case or another kind of check has that.
fn name_for(
    assertion: &Value,
    check: Option<&Check>,
    taken: &HashSet<String>,
    uses: &mut Uses,
) -> String {
    let stem = grader_name(
        assertion["metric"].as_str().or(assertion["type"].as_str()).unwrap_or("assertion"),
    );
    let kind = check.map_or(("", 0.0), |check| (check.plugin, check.weight));
    let mut names =
        [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    let name = names
        .find(|name| !taken.contains(name) && *uses.entry(name.clone()).or_insert(kind) == kind);
    name.unwrap_or(stem)
}
