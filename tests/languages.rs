//! One grader, written five times, gives the same verdicts.

use std::fs;

use xtask::project::{data, root};

use crate::harness::Project;

const SOURCES: [(&str, &str); 5] = [
    ("python", "last_number.py"),
    ("js", "last_number.js"),
    ("rust", "src/lib.rs"),
    ("c", "last_number.c"),
    ("go", "main.go"),
];

#[test]
#[ignore = "needs the public data"]
fn on_all_of_gsm8k() {
    let project = Project::new("", &[], &[]);
    for (language, source) in SOURCES {
        let folder = format!("{language}/last_number");
        project.run(&format!("plugin new {folder} --lang {language}")).assert(0, &[]);
        project.write(
            &format!("{folder}/{source}"),
            fs::read(root().join("examples/languages").join(language).join(source)).unwrap(),
        );
        let table = format!(
            "[graders.{language}]\nuse = \"{}\"\n",
            project.build_plugin(&folder, language)
        );
        project.write("suite.toml", project.read("suite.toml") + &table);
    }
    let gsm8k = data().join("gsm8k");
    fs::copy(gsm8k.join("cases.jsonl"), project.path("cases.jsonl")).unwrap();
    for system in ["6b-finetuning", "6b-verification", "175b-finetuning", "175b-verification"] {
        let graded = project.graded(
            project.gradebox("grade --json .").arg(gsm8k.join(format!("outputs-{system}.jsonl"))),
        );
        assert_eq!((graded.code, graded.results.len()), (0, 1319));
        assert!(
            graded.summary["pass"].as_u64() > Some(250)
                && graded.summary["fail"].as_u64() > Some(250)
        );
        for result in &graded.results {
            let verdict = |language: &str| {
                ["status", "score", "answer", "reason"].map(|key| &result["grades"][language][key])
            };
            SOURCES.iter().for_each(|(language, _)| {
                assert_eq!(verdict(language), verdict("rust"), "{language}: {result}")
            });
        }
    }
}
