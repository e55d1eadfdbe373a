//! A case's digest is of its meaning, whatever file it is in.

use serde_json::json;

use crate::harness::Project;

#[track_caller]
fn revision(file: &str, content: impl AsRef<[u8]>, settings: &str) -> String {
    let project = Project::empty();
    project.write(
        "suite.toml",
        format!("[[cases]]\npath = \"{file}\"\n{settings}\n[graders.g]\nuse = \"std/match@1\""),
    );
    project.write(file, content);
    project.run("lock --json").json()["revision"].to_string()
}

const CLEAN: &str = r#"{"id": "1", "input": "a, \"b\"\né", "expected": "007", "tags": ["x", "y"]}
{"id": "2", "input": "no"}
"#;

#[test]
fn every_format_gives_the_same_revision() {
    let expected = revision("cases.jsonl", CLEAN, "");
    let utf16: Vec<_> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(revision("wide.jsonl", utf16, ""), expected);
    for (file, content) in [
        ("windows.jsonl", &*format!("\u{feff}{}\r\n\r\n", CLEAN.replace('\n', "\r\n"))),
        (
            "a.json",
            r#"[{"input": "no", "id": 2}, {"tags": ["y", "x"], "expected": "007", "input": "a, \"b\"\n\u00e9", "id": 1}]"#,
        ),
        ("a.csv", "id,input,expected,tags\n1,\"a, \"\"b\"\"\né\",007,\"x, y\"\n,,,\n2,no,,\n"),
        (
            "excel.csv",
            "Our cases;;;\r\n;;;\r\nID; Input ;EXPECTED;Tags\r\n1;\"a, \"\"b\"\"\né\";007;x, y\r\n  \r\n2;no;;\r\n",
        ),
        (
            "a.TSV",
            "id\tinput\texpected\ttags\n1\t\"a, \"\"b\"\"\né\"\t007\t[\"x\",\"y\"]\n2\tno\t\t\n",
        ),
        (
            "a.yaml",
            "- id: 1\n  input: |-\n    a, \"b\"\n    é\n  expected: 007\n  tags: [x, y]\n- {id: 2, input: no}\n",
        ),
    ] {
        assert_eq!(revision(file, content, ""), expected, "{file}");
    }
}

#[test]
fn big_integers_and_line_ends_are_kept_exactly() {
    let of = |input: &str| revision("a.jsonl", format!(r#"{{"id": 1, "input": {input}}}"#), "");
    assert_ne!(of("100000000000000000000000000001"), of("100000000000000000000000000002"));
    assert_ne!(of(r#""a\r\nb""#), of(r#""a\nb""#));
    assert_ne!(of("7"), of("\"7\""));
}

#[test]
fn a_data_set_is_used_as_it_is() {
    let row = r#"{"qid": 5, "question": "Q", "choices": ["a"], "answer": "A", "subject": "s"}"#;
    let case = r#"{"id": "5", "input": {"choices": ["a"], "question": "Q"}, "expected": "A", "metadata": {"subject": "s"}}"#;
    let fields = r#"fields = { id = "qid", input = ["question", "choices"], expected = "answer" }"#;
    assert_eq!(revision("a.jsonl", row, fields), revision("a.jsonl", case, ""));
}

#[test]
fn yaml_aliases_work_but_cannot_explode() {
    assert_eq!(
        revision("a.yaml", "input: &a [1]\nexpected: *a", ""),
        revision("a.jsonl", r#"{"input":[1],"expected":[1]}"#, "")
    );
    let levels =
        (1..40).map(|level| format!("  k{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
    let project = Project::with_outputs("use = \"std/match@1\"", &[]);
    project.edit("suite.toml", "cases.jsonl", "bomb.yaml");
    project.write("bomb.yaml", format!("input:\n  k0: &a0 text\n{}", levels.collect::<String>()));
    project.run("lock").assert(2, &["aliases", "bomb.yaml"]);
}

#[test]
fn a_case_with_no_id_is_named_after_its_input() {
    let id = &xtask::project::digest("\"Q\"")["sha256:".len()..][..16];
    let project = Project::new(
        "[graders.g]\nuse = \"std/match@1\"",
        &[json!({"input": "Q", "expected": "A"})],
        &[],
    );
    project.write("outputs.csv", format!("case,trial,output\n{id},0,A\n"));
    project.run("grade . outputs.csv").assert(0, &["1 pass"]);
}

#[test]
fn a_reply_that_was_cut_inside_a_character_is_still_graded() {
    let project = Project::with_outputs("use = \"std/number@1\"", &[""]);
    project.write("outputs.jsonl", r#"{"case": "c0", "output": "7 \ud83d"}"#);
    assert_eq!(project.grade("").outcomes(), ["pass"]);
}

#[test]
fn a_yaml_version_is_text_and_a_pandas_index_is_no_key() {
    let expected = revision("a.jsonl", r#"{"input": "3.10"}"#, "");
    assert_eq!(revision("a.yaml", "input: 3.10", ""), expected);
    assert_eq!(revision("a.csv", ",input\n0,3.10", ""), expected);
}

#[test]
fn a_typed_table_and_a_manifest_from_windows_mean_what_they_seem_to() {
    let clean = revision("a.csv", "id,input,expected\n1,a,007\n", "");
    assert_eq!(revision("a.csv", "id, input, expected\n1,\"a\", 007\n", ""), clean);
    assert_ne!(revision("a.csv", "id,input,expected\n1,a, 007\n", ""), clean);

    let project =
        Project::with_outputs("use = \"std/match@1\"\nconfig.value = \"\"\"a\nb\"\"\"", &["a"]);
    project.run("lock").assert(0, &[]);
    for file in ["suite.toml", "suite.lock"] {
        project.write(file, project.read(file).replace('\n', "\r\n"));
    }
    project.run("lock").assert(0, &["unchanged"]);
}

#[test]
fn an_id_that_was_read_as_a_number_is_named() {
    let project = Project::new(
        "[graders.g]\nuse = \"std/match@1\"",
        &[json!({"id": "007", "input": "Q"})],
        &[json!({"case": 7.0, "output": "A"})],
    );
    project.run("grade . outputs.jsonl").assert(2, &["the suite has `007`"]);
}

#[test]
fn a_table_that_could_be_misread_is_refused_at_its_line() {
    for (file, content, words) in [
        ("c.csv", "id,input\na,A\nb,\"B\nc,C\n", ["starts with a quote", "c.csv:3"]),
        (
            "c.tsv",
            "id\tinput\na\t\"A\nA\"\nb\t\"To be\" is by?\n",
            ["starts with a quote", "c.tsv:4"],
        ),
        ("c.csv", "id,input\na,A\n\u{feff}id,input\nb,B\n", ["repeats the header", "c.csv:3"]),
        ("c.csv", "input\nIs it 1, or 2?\n", ["has 2 cells", "c.csv:2"]),
    ] {
        let project = Project::with_outputs("use = \"std/match@1\"", &[]);
        project.edit("suite.toml", "cases.jsonl", file);
        project.write(file, content);
        project.run("lock").assert(2, &words);
    }
    assert_eq!(
        revision("a.csv", "input,expected\r\n6\",\"\"\"a\"\"\"\r\n", ""),
        revision("a.jsonl", r#"{"input": "6\"", "expected": "\"a\""}"#, "")
    );
}

#[test]
fn outputs_as_pandas_and_python_write_them_are_graded() {
    let project = Project::with_outputs("use = \"std/number@1\"", &["7", "7"]);
    project.write("o.csv", "case,output,failure,outage\nc0,7,False,0\nc1,7,True,\n");
    project.run("grade . o.csv").assert(0, &["1 pass, 1 fail"]);
    project.edit(
        "outputs.jsonl",
        "{",
        r#"{"failure": NaN, "transcript": [{"logprob": -Infinity}], "#,
    );
    assert_eq!(project.grade("").outcomes(), ["pass", "pass"]);
}
