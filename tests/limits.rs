//! Past a limit comes a refusal or one failed trial, within a cap on memory and time.

use std::fs::File;
use std::io::Write;

use crate::harness::{Finished, Project, finish};

const MIB: usize = 1 << 20;

/// With 2 GB of memory, and so many seconds of CPU for each process.
fn capped(project: &Project, seconds: u32, arguments: &str) -> Finished {
    finish(&mut project.limited(&format!("ulimit -d 2000000 && ulimit -t {seconds}"), arguments))
}

fn project() -> Project {
    Project::with_outputs("use = \"std/number@1\"", &["7", "7"])
}

fn nest(opening: &str, closing: &str) -> String {
    opening.repeat(100_000) + &closing.repeat(100_000)
}

#[test]
fn a_suite_that_is_too_deep_or_too_many_is_refused() {
    let aliases: String = (1..40).map(|n| format!("- &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    let deepest = format!("{}{}", "[".repeat(100), "]".repeat(100));
    for (table, content, words) in [
        ("path = 'c.json'", format!(r#"{{"input": {}}}"#, nest("[", "]")), "more than 100 levels"),
        ("path = 'c.yaml'", format!("input: {}", nest("[", "]")), "c.yaml:1"),
        ("path = 'c.yaml'", format!("input:\n- &a0 x\n{aliases}"), "more than 256 MiB"),
        (
            "path = 'c.csv'",
            format!("input,metadata\na,\"{}\"", nest("{\"\"a\"\":[", "]}")),
            "more than 100 levels",
        ),
        (
            "path = 'c.json'\nfields = { input = 'q' }",
            format!(r#"{{"q": 1, "b": {deepest}}}"#),
            "more than 100 levels",
        ),
        ("path = 'c.json'", r#"{"input": 10e2147483647}"#.into(), "exponent"),
        (
            "path = 'c.json'",
            format!(r#"{{"input": 1, "id": "{}"}}"#, "a".repeat(1025)),
            "1 to 1024 bytes",
        ),
        (&format!("path = {}", nest("[", "]")), String::new(), "suite.toml:"),
        (&format!("{}a = 1", "a.".repeat(100_000)), String::new(), "suite.toml"),
        ("generator = 'std/template'\ncount = 1_000_001", String::new(), "1_000_000"),
        (
            &format!(
                "generator = 'std/template'\ncount = 1\ngrant.files = ['{}']",
                nest("{a,", "}")
            ),
            String::new(),
            "pattern",
        ),
        (
            &format!(
                "generator = 'std/template'\ncount = 1\ngrant.files = ['{}']",
                "a/".repeat(100_000)
            ),
            String::new(),
            "pattern",
        ),
    ] {
        let project = project();
        project.write("suite.toml", format!("{}[[cases]]\n{table}", project.read("suite.toml")));
        ["c.json", "c.yaml", "c.csv"].iter().for_each(|file| project.write(file, &content));
        let refusal = capped(&project, 60, "lock");
        assert!(refusal.assert(2, &[words]).stderr.len() < 2000, "{words}");
    }
}

#[test]
fn a_file_that_is_too_large_is_refused() {
    for (table, file, mebibytes, words) in [
        ("[graders.h]\nuse = 'big.wasm'", "big.wasm", 257, "limit of 256"),
        ("grant.files = ['big']", "big", 1025, "limit of 1.0 GiB"),
        ("[[cases]]\npath = 'big.jsonl'", "big.jsonl", 4096, "limit of 128"),
        ("[[cases]]\npath = 'big.csv'", "big.csv", 4096, "limit of 128"),
        ("[[cases]]\npath = 'big.json'", "big.json", 4096, "limit of 1.0 GiB"),
        ("", "suite.lock", 4096, "limit of 1.0 GiB"),
    ] {
        let project = project();
        project.write("suite.toml", project.read("suite.toml") + table);
        let mut sparse = File::create(project.path(file)).unwrap();
        sparse.write_all(b"\0asm").and_then(|()| sparse.set_len((mebibytes * MIB) as u64)).unwrap();
        capped(&project, 60, "lock").assert(2, &[words]);
    }
}

#[test]
fn a_script_with_too_many_modules_is_refused() {
    let project = Project::with_outputs("use = \"m0.js\"", &["7"]);
    (0..=1001)
        .for_each(|n| project.write(&format!("m{n}.js"), format!("import './m{}.js'", n + 1)));
    capped(&project, 60, "lock").assert(2, &["more than 1000 modules"]);
}

#[test]
fn whatever_a_model_wrote_costs_only_its_own_trial() {
    let message = |value: &str| format!(r#""transcript": [{{"input": {value}}}]"#);
    for (field, words) in [
        (message(&nest("[", "]")), "more than 100 levels"),
        (message(r#"{"a": 1, "a": 2}"#), "given twice"),
        (message("1e99999999999"), "exponent"),
        (message(&format!("\"{}\"", "a".repeat(300 * MIB))), "limit of 128"),
        (r#""workspace": "deep""#.into(), "more than 64 deep"),
    ] {
        let project =
            Project::with_outputs("use = \"std/number@1\"\ngrant.workspace = ['**']", &["7", "7"]);
        project.write(&format!("deep/{}f", "d/".repeat(70)), "");
        project.write("outputs.jsonl", format!("{{{field}, \"output\": \"7\", \"case\": \"c0\"}}\n{{\"case\": \"c1\", \"output\": \"7\"}}"));
        capped(&project, 60, "grade . outputs.jsonl").assert(0, &["1 pass, 1 fail", words]);
        capped(&project, 60, "verify .").assert(0, &[]);
    }
}

/// The cap stands in for the compiler's own 180 s, which it only ever lowers.
#[test]
fn a_plugin_that_is_slow_to_compile_is_refused() {
    let (project, locals) = (Project::empty(), 0..20_000);
    let set: String = locals
        .clone()
        .map(|n| format!("(if (local.get 0) (then (local.set {n} (i32.load (local.get {n})))))"))
        .collect();
    let read: String =
        locals.map(|n| format!("(i32.store (local.get {n}) (local.get {n}))")).collect();
    let module = format!(
        r#"(module (memory 1) (func (export "_start") (local {}) (loop {set} {read} (br 0))))"#,
        "i32 ".repeat(20_000)
    );
    project.write("slow.wasm", wat::parse_str(module).unwrap());
    capped(&project, 3, "plugin inspect slow.wasm").assert(2, &["the compiler was stopped"]);
}

#[test]
fn too_little_memory_is_an_error_and_no_crash() {
    let project = project();
    project.run("lock").assert(0, &[]);
    project.edit("outputs.jsonl", "\"7\"", &format!("\"{}\"", "7".repeat(100 * MIB)));
    finish(&mut project.limited("ulimit -d 250000", "grade . outputs.jsonl --out run"))
        .assert(2, &["memory"]);
    project.run("grade . outputs.jsonl --out run").assert(0, &["1 pass, 1 fail"]);
}
