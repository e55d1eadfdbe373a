//! A Python script has files in its own memory, and finds granted files at their ordinary paths.

use super::{check_cases, project};
use crate::harness::Project;

/// Evaluates the output inside a `try`, so that an error shows only if it cannot be swallowed.
const EVALUATOR: &str = "
import configparser, glob, logging.config, os, shutil, sqlite3
from pathlib import Path
here = Path(__file__).resolve().parent
def grade(sample):
    try: return {'pass': True, 'reason': str(eval(sample.output))}
    except Exception as error: return {'pass': False, 'reason': type(error).__name__}";

/// Checks each expression's outcome, and that its grade holds some words.
#[track_caller]
fn check(script: &str, settings: &str, rows: &[(&str, &str, &str)]) {
    let outputs: Vec<_> = rows.iter().map(|(expression, ..)| *expression).collect();
    let project = project(script, EVALUATOR, settings, &outputs);
    write_data(&project);
    let graded = project.grade("--jobs 1");
    for (index, (expression, outcome, words)) in rows.iter().enumerate() {
        let grade = graded.grade(index);
        assert_eq!(graded.outcomes()[index], *outcome, "{expression}: {grade}");
        assert!(grade.to_string().contains(words), "{expression}: {grade}");
    }
    assert_eq!(project.read("words.txt"), "at the root");
}

fn write_data(project: &Project) {
    project.write("words.txt", "at the root");
    project.write("secret.txt", "secret");
    project.write("data/a.txt", "in data");
    project.write("graders/near.txt", "a neighbour");
}

#[test]
fn files_behave_as_on_linux() {
    check_cases(include_str!("cases/files.py"));
}

#[test]
fn granted_files_are_at_their_ordinary_paths() {
    check(
        "g.py",
        "grant.files = ['words.txt', 'data/*']",
        &[
            ("Path('words.txt').write_text('changed')", "pass", "7"),
            ("open('words.txt').read()", "pass", "at the root"),
            ("os.remove('words.txt') or os.path.exists('words.txt')", "pass", "False"),
            ("(here / 'data/a.txt').read_text()", "pass", "in data"),
            ("glob.glob('data/*.txt')", "pass", "['data/a.txt']"),
            ("open(shutil.copy('words.txt', 'copy.txt')).read()", "pass", "at the root"),
            ("open('data/b.txt')", "fail", "FileNotFoundError"),
            ("open('secret.txt')", "denied", "to `grant.files`"),
            ("os.path.exists('secret.txt')", "denied", "to `grant.files`"),
            ("sqlite3.connect('secret.txt')", "denied", "to `grant.files`"),
            ("open('/usr/share/dict/words')", "grader", "outside the suite"),
        ],
    );
}

#[test]
fn without_a_grant_a_script_can_write_and_a_library_can_probe() {
    check(
        "g.py",
        "",
        &[
            ("Path('new.txt').write_text('new') and open('new.txt').read()", "pass", "new"),
            ("open('new.txt')", "denied", "grant = { files"),
            ("os.makedirs('a/b', exist_ok=True) or os.path.isdir('a/b')", "pass", "True"),
            ("os.path.exists('/tmp/none')", "pass", "False"),
            ("configparser.ConfigParser().read('words.txt')", "denied", "grant = { files"),
            ("logging.config.fileConfig('words.txt')", "fail", "FileNotFoundError"),
        ],
    );
}

#[test]
fn a_script_in_a_subfolder_finds_its_neighbours_once_it_is_granted_too() {
    check(
        "graders/g.py",
        "grant.files = ['graders/*', 'data/*']",
        &[
            ("(here / 'near.txt').read_text()", "pass", "a neighbour"),
            ("[path.name for path in here.glob('*.txt')]", "pass", "['near.txt']"),
            ("(here.parent / 'data/a.txt').read_text()", "pass", "in data"),
            ("open('data/a.txt').read()", "pass", "in data"),
        ],
    );
    check(
        "graders/g.py",
        "grant.files = ['graders/near.txt']",
        &[
            ("open('graders/near.txt').read()", "pass", "a neighbour"),
            ("(here / 'near.txt').read_text()", "grader", "Add the script itself"),
            ("os.listdir(here)", "grader", "Add the script itself"),
        ],
    );
}

#[test]
fn the_suites_real_folder_is_out_of_reach() {
    let attempts =
        ["open(secret).read()", "open(secret, 'w')", "os.remove(secret)", "os.listdir(folder)"];
    let project = project("g.py", "", "grant.files = ['words.txt']", &attempts);
    let (folder, secret) = (project.path(""), project.path("secret.txt"));
    project.write("g.py", format!("folder, secret = {folder:?}, {secret:?}{EVALUATOR}"));
    write_data(&project);
    let graded = project.grade("");
    assert!(!graded.outcomes().contains(&"pass"), "{:?}", graded.outcomes());
    assert_eq!(project.read("secret.txt"), "secret");
}

#[test]
fn the_top_level_reads_granted_files_and_no_others() {
    // The loop makes loading slow enough for its snapshot to be cached.
    let source = "try: words = open('words.txt').read()\nexcept: words = ''\n\
                  for _ in range(10**7): pass\ndef grade(s): return s.output == words";
    let project = project("g.py", source, "grant.files = ['words.txt']", &["at the root"]);
    write_data(&project);
    assert_eq!(project.grade("--out run").outcomes(), ["pass"]);
    assert_eq!(project.grade("--no-snapshot").outcomes(), ["pass"]);
    project.write("words.txt", "changed");
    assert_eq!(project.grade("--draft").outcomes(), ["fail"]);
    project.run("verify run").assert(0, &[]);

    project.edit("suite.toml", "words.txt", "data/*");
    project.run("lock").assert(2, &["top level", "add \"words.txt\" to `grant.files`"]);
    project.edit("suite.toml", "grant.files", "# ");
    project.run("lock").assert(2, &["top level", "grant = { files"]);
}
