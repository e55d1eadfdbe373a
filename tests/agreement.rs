//! The standard graders against the verdicts that benchmarks published for real model outputs.

use std::collections::HashMap;
use std::fs;

use xtask::project::data;

use crate::harness::{Project, rows};

/// On how many of a system's outputs `grader` agrees with the published verdict, and of how many.
fn agreement(grader: &str, set: &str, system: &str) -> (usize, usize) {
    let folder = data().join(set);
    let project = Project::new(&format!("[graders.g]\nuse = \"{grader}\""), &[], &[]);
    fs::copy(folder.join("cases.jsonl"), project.path("cases.jsonl"))
        .expect("the data set is there");
    let graded = project.graded(
        project.gradebox("grade --json .").arg(folder.join(format!("outputs-{system}.jsonl"))),
    );
    assert_eq!(graded.code, 0);
    let labels = rows(&folder.join(format!("verdicts-{system}.jsonl")));
    let labels: HashMap<_, _> =
        labels.iter().map(|label| ((&label["case"], &label["trial"]), &label["pass"])).collect();
    assert_eq!(labels.len(), graded.results.len());
    let agreed = graded.results.iter().filter(|result| {
        *labels[&(&result["case"], &result["trial"])] == (result["status"] == "pass")
    });
    let agreed = agreed.count();
    println!("{grader} on {set}, {system}: {agreed} of {}", labels.len());
    (agreed, labels.len())
}

#[test]
#[ignore = "needs the public data"]
fn gsm8k() {
    for system in ["6b-finetuning", "6b-verification", "175b-finetuning", "175b-verification"] {
        assert_eq!(agreement("std/number@1", "gsm8k", system), (1319, 1319));
    }
}

#[test]
#[ignore = "needs the public data"]
fn mmlu_pro() {
    for system in ["llama-3.1-70b-instruct", "mixtral-8x7b-instruct"] {
        let (agreed, all) = agreement("std/choice@1", "mmlu-pro", system);
        assert!(all == 1507 && agreed * 100 >= all * 98);
    }
}
