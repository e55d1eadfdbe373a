use serde_json::json;

use super::{check_returns, project};
use crate::harness::Project;

#[test]
fn what_a_script_may_return() {
    let graded = check_returns(
        "e.py",
        "from fractions import Fraction\ndef grade(sample): return eval(sample.output)",
        &[
            (
                "{'pass': False, 'score': 0.5, 'reason': 'r\\ud800', 'answer': 7, 'metrics': {'m': True}, 'evidence': [{'output': (0, 2)}]}",
                "fail",
                Some(0.5),
            ),
            ("True", "pass", Some(1.0)),
            ("False", "fail", Some(0.0)),
            ("None", "abstain", None),
            ("{'pass': None, 'reason': 'unsure'}", "abstain", None),
            ("1", "pass", Some(1.0)),
            ("0.5", "fail", Some(0.5)),
            ("Fraction(3, 4)", "pass", Some(0.75)),
            ("{'score': 0.8}", "pass", Some(0.8)),
            ("sample['expected'] == sample.get('expected') == '7'", "pass", Some(1.0)),
            ("2", "verdict", None),
            ("{'pass': None, 'score': 1}", "verdict", None),
            ("float('nan')", "verdict", None),
            ("'yes'", "verdict", None),
            ("{}", "verdict", None),
            ("{'passed': True}", "verdict", None),
            ("1 / 0", "grader", None),
            ("exit(0)", "grader", None),
            ("(lambda f: f(f))(lambda f: f(f))", "stack", None),
            ("bytearray(1 << 30)", "memory", None),
            ("sample.files.paths()", "denied", None),
            ("sample.judge('?')", "denied", None),
            ("sample.exec('', '')", "denied", None),
        ],
    );
    let grade = graded.grade(0);
    let expected = [json!("r?"), json!("7"), json!({"m": 1.0}), json!([{"output": [0, 2]}])];
    assert_eq!(["reason", "answer", "metrics", "evidence"].map(|key| grade[key].clone()), expected);
}

#[test]
fn the_usual_standard_library_is_there() {
    let source =
        "import importlib\ndef grade(sample): return bool(importlib.import_module(sample.output))";
    let modules = "argparse ast base64 calendar configparser csv decimal difflib email.parser fnmatch graphlib gzip hashlib html.parser \
                   ipaddress json.tool pickle pprint queue secrets shlex sqlite3 statistics subprocess tempfile threading tomllib \
                   unittest urllib.parse uuid xml.etree.ElementTree encodings.cp1252 concurrent.futures";
    let modules: Vec<_> = modules.split_whitespace().collect();
    let graded = project("s.py", source, "", &modules).grade("");
    (0..modules.len()).for_each(|index| {
        assert_eq!(graded.grade(index)["status"], "pass", "{}", graded.grade(index))
    });
}

#[test]
fn a_traceback_shows_the_authors_files_and_lines() {
    let project = project(
        "tone.py",
        "import helper\n\ndef grade(sample):\n    print('so far')\n    return helper.share(0)\n",
        "",
        &["x"],
    );
    project.write("helper.py", "def share(n):\n    return 1 / n\n");
    project.grade("");
    let words = [
        "helper.py:2: ZeroDivisionError",
        "File \"tone.py\", line 5, in grade",
        "return helper.share(0)",
        "so far",
    ];
    assert!(!project.run("show .").assert(0, &words).stdout.contains("runtime"));
}

#[test]
fn what_is_wrong_with_a_script_is_reported_at_lock() {
    for (source, words) in [
        (
            "x = 1\n\ndef grade(sample)\n    return True",
            &["tone.py:3: SyntaxError", "def grade(sample)"][..],
        ),
        ("def grade(sample):\n    import broken", &["broken.py:2: SyntaxError"]),
        (
            "print('hello')\nimport numpy",
            &["tone.py:2: ModuleNotFoundError", "`# /// script`", "hello"],
        ),
        ("def grade(output, expected): ...", &["must take `(sample)`"]),
        (
            "CONFIG_SCHEMA = {'properties': {'strikt': {'type': 'string'}}}\ndef grade(s): ...",
            &["`strikt` must be of type"],
        ),
        ("CONFIG_SCHEMA = {'required': ['n']}\ndef grade(s): ...", &["has no `n`"]),
        ("def score(sample): ...", &["defines no `grade(sample)`"]),
        ("NEEDS = ['files']\ndef grade(sample): ...", &["needs `files`"]),
        ("NEEDS = ['network']\ndef grade(sample): ...", &["'network' is not one"]),
        ("NAME = 'std/number'\ndef grade(sample): ...", &["not one that gradebox released"]),
        (
            "CONFIG_SCHEMA = {'properties': {'strict': {}}, 'additionalProperties': False}\ndef grade(s): ...",
            &["did you mean `strict`?"],
        ),
    ] {
        let project = project("tone.py", source, "config.strikt = true", &["x"]);
        project.write("broken.py", "x = 1\ny = (");
        project.run("lock").assert(2, words);
    }
}

fn grade_one(source: &str, settings: &str) -> serde_json::Value {
    let case = json!({"id": "c", "input": {"question": "Q"}, "expected": "42", "metadata": {"data_source": "gsm8k", "level": 3}});
    let project = Project::new(
        &format!("[graders.g]\nuse = \"./g.py\"\n{settings}"),
        &[case],
        &[json!({"case": "c", "output": "{\"n\": 42}"})],
    );
    project.write("g.py", source);
    project.grade("").grade(0).clone()
}

#[test]
fn an_openai_grader_runs_unchanged() {
    let source = "
def grade(sample: dict, item: dict) -> float:
    assert (item['question'], item['level'], sample['output_tools']) == ('Q', 3, [])
    assert sample['choices'][0]['message']['content'] == sample['output_text']
    return 1.0 if str(sample['output_json']['n']) == item['reference_answer'] else 0.0";
    assert_eq!(grade_one(source, "")["status"], "pass");
}

#[test]
fn a_verl_reward_runs_unchanged() {
    for source in [
        "def compute_score(data_source, solution_str, ground_truth, extra_info=None):
            return float(data_source == 'gsm8k' and ground_truth in solution_str and extra_info['level'] == 3)",
        "def compute_score(solution_str, ground_truth, method='strict', score=0.0): return score",
        "def compute_score(predicted, truth): return truth in predicted",
        "import signal\nasync def compute_score(**given):\n signal.signal(signal.SIGALRM, print); signal.alarm(5); return {'score': given['score']}",
    ] {
        let grade = grade_one(source, "config.score = 1");
        assert_eq!(grade["status"], "pass", "{source}: {grade}");
    }
    let grade = grade_one(
        "def compute_score(solution_str, ground_truth): return {'score': -1, 'acc': False, 'pred': 'x'}",
        "",
    );
    assert_eq!(
        [&grade["score"], &grade["metrics"], &grade["reason"]],
        [&json!(0.0), &json!({"acc": 0.0, "raw_score": -1.0}), &json!("pred: x")]
    );
}

#[test]
fn a_script_reaches_what_it_is_granted() {
    let source = "
def grade(s):
    seen = [list(s.files), s.files['data/a'], 'data/b' in s.files, s.workspace.read_text('out.txt'), s.transcript[0]['role'], s.input]
    return {'pass': True, 'reason': repr(seen)}";
    let grader =
        "[graders.g]\nuse = \"./g.py\"\ngrant = { files = [\"data/*\"], workspace = [\"*\"] }";
    let project = Project::new(
        grader,
        &[],
        &[
            json!({"case": "c", "output": "", "transcript": [{"role": "user"}], "workspace": "left"}),
        ],
    );
    project.write("cases.jsonl", r#"{"id": "c", "input": 123456789012345678901234567890}"#);
    [("g.py", source), ("data/a", "A"), ("left/out.txt", "é")]
        .iter()
        .for_each(|(path, content)| project.write(path, content));
    assert_eq!(
        project.grade("").grade(0)["reason"],
        "[['data/a'], b'A', False, 'é', 'user', 123456789012345678901234567890]"
    );
}
