//! Data sets as they are published: Parquet, compressed, nested and in shards.

use std::io::Write;

use serde_json::{Value, json};

use crate::harness::Project;

/// Three sums in verl's layout, which pyarrow wrote in two groups of rows.
pub(crate) const VERL: &[u8] = include_bytes!("verl.parquet");

const FIELDS: &str = "fields = { id = 'extra_info.index', input = 'prompt', expected = 'reward_model.ground_truth' }";

fn suite(path: &str, fields: &str) -> Project {
    let project = Project::empty();
    let manifest =
        format!("[[cases]]\npath = '{path}'\n{fields}\n[graders.g]\nuse = 'std/number@1'");
    project.write("suite.toml", manifest);
    project
}

fn row(number: u32) -> Value {
    json!({
        "prompt": [{"role": "user", "content": format!("What is {number} + {number}?")}],
        "reward_model": {"style": "rule", "ground_truth": (2 * number).to_string()},
        "extra_info": {"index": number, "note": null},
    })
}

pub(crate) fn gzip(text: &str) -> Vec<u8> {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(text.as_bytes()).and_then(|()| packed.finish()).expect("it is in memory")
}

#[test]
fn parquet_and_compressed_shards_give_the_same_revision() {
    let whole = suite("train.parquet", FIELDS);
    whole.write("train.parquet", VERL);
    let sharded = suite("data/train-*", FIELDS);
    sharded.write(
        "data/train-0.jsonl.gz",
        [gzip(&format!("{}\n", row(0))), gzip(&row(1).to_string())].concat(),
    );
    sharded.write(
        "data/train-1.json.ZST",
        zstd::encode_all(json!([row(2)]).to_string().as_bytes(), 0).unwrap(),
    );
    sharded.write("data/test-0.jsonl", "not of this split");
    let revision =
        |project: &Project| project.run("lock --json").assert(0, &[]).json()["revision"].clone();
    assert!(revision(&whole).is_string());
    assert_eq!(revision(&whole), revision(&sharded));

    let cases = whole.run("cases").assert(0, &[]).stdout.clone();
    let last: Value = serde_json::from_str(cases.lines().last().unwrap()).unwrap();
    assert_eq!([&last["id"], &last["expected"]], ["2", "4"]);
    let metadata = json!({"reward_model": {"style": "rule"}, "extra_info": {"note": null}});
    assert_eq!(last["metadata"], metadata, "the answer key is not also metadata");
}

#[test]
fn a_wrong_path_or_a_damaged_file_is_named() {
    let project = suite("train.parquet", &FIELDS.replace("ground_truth", "groundtruth"));
    project.write("train.parquet", VERL);
    project.run("lock").assert(2, &["train.parquet:1", "`reward_model.ground_truth`"]);
    suite("data/*.parquet", "").run("lock").assert(2, &["no file matches", "suite.toml:2"]);

    let project = suite("c.jsonl.gz", FIELDS);
    let packed = gzip(&format!("{}\n{}\n", row(0), row(1)));
    project.write("c.jsonl.gz", &packed[..packed.len() - 10]);
    project.run("lock").assert(2, &["c.jsonl.gz"]);

    let project = suite("train.parquet", FIELDS);
    for position in (4..VERL.len()).step_by(17) {
        let mut damaged = VERL.to_vec();
        damaged[position] ^= 0x55;
        project.write("train.parquet", damaged);
        let read = project.run("cases");
        assert!(
            [0, 2].contains(&read.code) && !read.stderr.contains("panicked"),
            "{position}: {}",
            read.stderr
        );
    }
}

#[test]
fn outputs_are_read_by_their_columns_and_an_export_can_be_graded_again() {
    let project = suite("train.parquet", FIELDS);
    project.write("train.parquet", VERL);
    for (index, text) in ["It is 0.", "3", "It is 4."].into_iter().enumerate() {
        let row = json!({"extra_info": {"index": index}, "responses": [text], "outputs": 1});
        project.write(&format!("out/{index}.jsonl.gz"), gzip(&row.to_string()));
    }
    let grade = "grade . out/*.jsonl.gz --field case=extra_info.index --field output=responses.0";
    let first = project.run(&format!("{grade} --out run --json")).assert(0, &[]).json();
    assert_eq!([&first["pass"], &first["fail"]], [2, 1]);
    project.run(&format!("{grade} --field outptu=x")).assert(2, &["`output`"]);
    project.run("grade . run --field case=id").assert(2, &["only for a file"]);

    project.run("export run --out results.parquet").assert(0, &[]);
    let again =
        project.run("grade . results.parquet --field case=case --json").assert(0, &[]).json();
    assert_eq!(again["digest"], first["digest"]);
}
