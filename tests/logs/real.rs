use std::fs;

use serde_json::{Value, json};
use xtask::project::data;

use super::{import, outputs};
use crate::harness::Project;

/// It has the log as `log`, so that no name gives the format away.
fn with_log(name: &str) -> Project {
    let project = Project::empty();
    project.write("log", fs::read(data().join("logs").join(name)).expect("the data set is there"));
    project
}

#[test]
#[ignore = "needs the public data"]
fn regraded_logs_give_the_scores_that_they_had() {
    for (name, pass, trials) in [
        ("inspect/gsm8k-replay.eval", 8, 20),
        ("inspect/gsm8k-replay.json", 8, 20),
        ("inspect/popularity.eval", 63, 100),
        ("inspect/popularity-cancelled.json", 2, 3),
        ("inspect/log_streaming.eval", 3, 4),
        ("inspect/log_formats.json", 0, 1),
        ("inspect/mmlu-summary-choices.eval", 0, 1),
        ("inspect/data_arc_sonnet.json", 5, 5),
        ("promptfoo/gsm8k-replay.json", 6, 20),
        ("lm-eval/samples_math_perturbed_full_2026-01-21T03-44-18.458309.jsonl", 0, 10),
    ] {
        let project = with_log(name);
        let imported = import(&project, "log");
        let run = &imported["regraded"];
        assert_eq!([&run["pass"], &run["trials"], &run["error"]], [pass, trials, 0], "{name}");
        for mapping in imported["mapped"].as_object().unwrap().values() {
            assert_eq!(
                json!([mapping["compared"], mapping["disagreements"]]),
                json!([trials, []]),
                "{name}"
            );
        }
        assert_eq!(
            project.run("grade s log --json").assert(0, &[]).json()["digest"],
            run["digest"],
            "{name}"
        );
        let checked = project.run("check s --outputs log --labels s/labels.jsonl --json").json();
        assert_eq!(checked["calibrations"][0]["agreement"]["rate"], 1.0, "{name}");
    }
}

#[test]
#[ignore = "needs the public data"]
fn a_log_with_no_scorer_to_map_still_gives_its_outputs() {
    for (name, count, unmapped) in [
        ("inspect/theory-of-mind.eval", 100, Some("model_graded_fact")),
        ("inspect/log_message_deduplication.eval", 1, Some("closeness_log")),
        ("inspect/browser.json", 1, Some("includes")),
        ("promptfoo/simple-test-2023.json", 4, None),
        ("openai-batch/batch_output.jsonl", 2, None),
        ("atif/openhands_hello-world.trajectory.json", 1, None),
        (
            "atif/terminus_2_hello-world-context-summarization-linear-history.trajectory.cont-1.json",
            1,
            None,
        ),
    ] {
        let project = with_log(name);
        let imported = import(&project, "log");
        assert_eq!(
            imported["unmapped"].as_object().unwrap().keys().next().map(String::as_str),
            unmapped
        );
        assert!(!project.read("s/outputs.jsonl").contains("attachment://"), "{name}");
        project.edit(
            "s/suite.toml",
            "# [graders.correct]\n# use",
            "[graders.correct]\nconfig.pattern = '\\w'\nuse",
        );
        assert_eq!(
            project.run("grade s s/outputs.jsonl --json").assert(0, &[]).json()["pass"],
            count,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs the public data"]
fn both_of_inspects_formats_give_the_same_outputs_with_their_tool_calls() {
    let [archive, plain] = ["eval", "json"].map(|format| {
        let project = with_log(&format!("inspect/gsm8k-replay.{format}"));
        import(&project, "log");
        outputs(&project)
    });
    let messages = archive.iter().flat_map(|output| output["transcript"].as_array().unwrap());
    assert_eq!(
        messages.filter_map(|message| message["tool_calls"].as_array()).flatten().count(),
        40
    );
    // They are of two runs, whose calls have ids of their own.
    let said = |outputs: &[Value]| -> Vec<Value> {
        let contents = |output: &Value| {
            output["transcript"]
                .as_array()
                .unwrap()
                .iter()
                .map(|message| message["content"].clone())
                .collect::<Value>()
        };
        outputs
            .iter()
            .map(|output| {
                json!([output["case"], output["trial"], output["output"], contents(output)])
            })
            .collect()
    };
    assert_eq!(said(&archive), said(&plain));
}

#[test]
#[ignore = "needs the public data"]
fn a_log_that_is_cut_short_gives_its_whole_samples_and_says_so() {
    for name in [
        "inspect/gsm8k-replay.eval",
        "inspect/gsm8k-replay.json",
        "inspect/popularity.eval",
        "promptfoo/gsm8k-replay.json",
    ] {
        let (whole, cut) = (with_log(name), with_log(name));
        let bytes = fs::read(cut.path("log")).unwrap();
        cut.write("log", &bytes[..bytes.len() / 2]);
        import(&whole, "log");
        assert_ne!(import(&cut, "log")["problems"], json!([]), "{name}");
        let (all, mut some): (Vec<Value>, _) = (outputs(&whole), outputs(&cut));
        some.retain(|output| output["outage"] != "the log lacks this epoch");
        assert!(
            some.len() > 2
                && some.len() < all.len()
                && some.iter().all(|output| all.contains(output)),
            "{name}"
        );
    }
}
