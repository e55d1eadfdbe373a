//! Which file of a Python package is chosen, and what the script then sees of it.

use std::fs;
use std::process::Command;

use super::packages::{Fallible, Index, script, zip};
use super::project;
use crate::harness::{Project, finish};

const NATIVE: &str = "cp314-cp314-manylinux_2_28_x86_64";

/// Serves the wheel `file`, with these further lines of metadata and these files.
fn wheel(index: &Index, file: &str, metadata: &str, files: &[(&str, &str)]) -> Fallible<()> {
    let [name, version, ..] = file.split('-').collect::<Vec<_>>()[..] else {
        return Err("no version".into());
    };
    let path = format!("{name}-{version}.dist-info/METADATA");
    let metadata = format!("Name: {name}\nVersion: {version}\n{metadata}");
    index.serve(file, zip(&[files, &[(&*path, &*metadata)]].concat())?, "")
}

/// Grades with a script that has `dependencies`, and checks that `expression` is true.
#[track_caller]
fn check(index: &Index, dependencies: &str, imports: &str, expression: &str) -> Project {
    let project = script(dependencies, &format!("{imports}\ndef grade(s): return {expression}"));
    index.run(&project, "grade . outputs.jsonl --out run").assert(0, &[]);
    let results = project.read("run/results.jsonl");
    assert!(results.contains(r#""status":"pass""#), "{results}");
    project
}

#[test]
fn versions_and_tags_are_chosen_as_the_specifications_say() {
    let index = Index::start();
    for file in ["a-1.0-py3", "a-1.0-cp314", "a-1.1-py315", "a-1.2-cp313", "a-2.0rc1-py3"] {
        wheel(&index, &format!("{file}-none-any.whl"), "", &[]).unwrap();
    }
    wheel(&index, "a-1.3-py3-none-any.whl", "requires-python: <3.14", &[]).unwrap();
    for (requirement, file) in [
        ("a", "a-1.0-cp314"),
        ("a!=3rc1", "a-1.0-cp314"),
        ("a>=1.0rc1", "a-2.0rc1"),
        ("a>1.5", "a-2.0rc1"),
    ] {
        let project = script(&format!("['{requirement}']"), "def grade(s): ...");
        index.run(&project, "lock").assert(0, &[]);
        assert!(project.read("suite.lock").contains(file), "{requirement}");
    }
    let project = script("[]\n# requires-python = '<3.13'", "def grade(s): ...");
    index.run(&project, "lock").assert(0, &["`requires-python` rules out"]);
}

#[test]
fn an_edit_below_the_first_imports_does_not_import_them_again() {
    let index = Index::start();
    let slow = "import os, time\nfor _ in range(10**7): pass\nLOADED = time.time(), os.urandom(4)\nprint('imported')";
    wheel(&index, "slow-1-py3-none-any.whl", "", &[("slow.py", slow), ("bad.py", "\n1 / 0")])
        .unwrap();
    let top = "import os, time\nimport slow\nNOW = time.time(), os.urandom(4)";
    let grade = "{'pass': slow.LOADED[0] < NOW[0] < time.time() and slow.LOADED[1] != NOW[1], 'reason': NOW}";
    let project = script("['slow']", &format!("{top}\ndef grade(s): return {grade}"));
    let try_it = |flags: &str| {
        let mut grade =
            index.run(&project, &format!("plugin try g.py --output x --json {flags}")).json();
        assert_eq!(grade["status"], "pass", "{grade}");
        (grade["log"].take().to_string().contains("imported"), grade)
    };
    let (_, first) = try_it("");
    project.edit("g.py", "def grade", "# An edit.\ndef grade");
    let (was_imported, edited) = try_it("");
    assert!(!was_imported && edited["reason"] == first["reason"]);
    assert_eq!(try_it("--no-snapshot"), (true, edited));

    project.edit("g.py", "import slow", "import slow\nimport bad");
    let line = project.read("g.py").lines().position(|line| line == "import bad").unwrap() + 1;
    let words = [&*format!("g.py:{line}: ZeroDivisionError"), "site-packages/bad.py\", line 2"];
    index.run(&project, "lock").assert(2, &words);
}

#[test]
fn a_conflict_is_traced_past_the_choices_that_had_no_part_in_it() {
    let index = Index::start();
    let bystanders: Vec<_> = (0..12).map(|number| format!("m{number}")).collect();
    for (name, version) in bystanders.iter().flat_map(|name| (1..4).map(move |n| (name, n))) {
        index.publish(&format!("{name}-{version}-py3-none-any.whl"), &[], "").unwrap();
    }
    for version in 1..4 {
        let core = format!("core=={version}");
        index.publish(&format!("client-{version}-py3-none-any.whl"), &[&core], "").unwrap();
        index.publish(&format!("core-{version}-py3-none-any.whl"), &[], "").unwrap();
    }
    index.publish("plugin-1-py3-none-any.whl", &["core<2"], "").unwrap();
    let dependencies = format!("['client', 'plugin', '{}']", bystanders.join("', '"));
    let versions = "(client.VERSION, m11.VERSION) == ('1', '3')";
    check(&index, &dependencies, "import client, m11", versions);
}

#[test]
fn a_wheel_is_installed_with_its_data_and_entry_points() {
    let index = Index::start();
    let files = [
        ("a-1.data/purelib/a/__init__.py", "WORDS = open(__file__[:-11] + 'words.txt').read()"),
        ("a-1.data/purelib/a/words.txt", "hello"),
        ("a-1.data/platlib/a/b.py", "def f(): return 7"),
        ("a-1.dist-info/entry_points.txt", "[things]\nseven = a.b:f"),
    ];
    wheel(&index, "a-1-py3-none-any.whl", "", &files).unwrap();
    let expression = "(a.WORDS, pkgutil.get_data('a', 'words.txt'), m.entry_points(group='things')['seven'].load()(), \
                      [each.name for each in pkgutil.iter_modules(a.__path__)]) == ('hello', b'hello', 7, ['b'])";
    check(&index, "['a']", "import a, pkgutil, importlib.metadata as m", expression);
}

#[test]
fn a_source_archive_is_installed_without_being_built() {
    let source = Project::empty();
    let long = "m".repeat(90);
    for (path, content) in [
        ("PKG-INFO", "Name: old\nVersion: 1"),
        ("setup.py", "raise SystemExit('this must not run')"),
        ("src/old.egg-info/PKG-INFO", "Name: old\nVersion: 1"),
        ("src/old.egg-info/top_level.txt", &format!("{long}\n")),
        ("src/old.egg-info/requires.txt", "base\n\n[more]\nabsent\n"),
        (&format!("src/{long}/__init__.py"), "import base"),
    ] {
        source.write(&format!("old-1/{path}"), content);
    }
    for format in ["pax", "gnu", "ustar"] {
        let mut tar = Command::new("tar");
        tar.current_dir(source.path("")).args(["--format", format, "-czf", "old.tgz", "old-1"]);
        finish(&mut tar).assert(0, &[]);
        let (index, archive) = (Index::start(), fs::read(source.path("old.tgz")).unwrap());
        index.serve("old-1.tar.gz", archive.clone(), "").unwrap();
        index.publish("base-1.0-py3-none-any.whl", &[], "").unwrap();
        let imports = format!("import {long} as old, importlib.metadata as m");
        let project = check(
            &index,
            "['old']",
            &imports,
            "(old.base.VERSION, m.version('old')) == ('1.0', '1')",
        );
        assert!(project.read("suite.lock").contains(&xtask::project::digest(archive)));
        fs::remove_dir_all(project.path("home/store")).unwrap();
        index.run(&project, "lock --vendor").assert(0, &["unchanged", "2 vendored files"]);
    }
}

#[test]
fn a_package_with_its_own_fallback_runs_without_its_native_code() {
    let index = Index::start();
    let init = "try: from ._speedups import HOW\nexcept ImportError: HOW = 'pure'";
    let files = [("markupsafe/__init__.py", init), ("markupsafe/_speedups.abi3.so", "")];
    for tags in ["cp314-cp314-macosx_11_0_arm64", NATIVE] {
        wheel(&index, &format!("markupsafe-3-{tags}.whl"), "", &files).unwrap();
    }
    let project = check(&index, "['markupsafe']", "import markupsafe", "markupsafe.HOW == 'pure'");
    assert!(project.read("suite.lock").contains(NATIVE));
}

/// An index whose pure package `wrapper` requires the native `fast`, which is imported as `quick`.
fn with_native() -> Fallible<Index> {
    let index = Index::start();
    index.publish("fast-0.1-py3-none-any.whl", &[], "")?;
    wheel(&index, &format!("fast-3.0-{NATIVE}.whl"), "", &[("quick.abi3.so", "")])?;
    let files = [("wrapper.py", include_str!("cases/native_user.py"))];
    wheel(&index, "wrapper-1.0-py3-none-any.whl", "Requires-Dist: fast", &files)?;
    Ok(index)
}

#[test]
fn a_native_dependency_fails_only_the_grades_that_use_it() {
    let index = with_native().unwrap();
    let uses = [
        "none",
        "call",
        "member",
        "deferred call",
        "found in __dict__",
        "looked for in __dict__",
        "subclass",
        "comparison",
        "arithmetic",
        "text",
        "swallowed",
    ];
    let source = "# /// script\n# dependencies = ['wrapper']\n# ///\nimport wrapper\n\
                  def grade(s): return wrapper.USES[s.output]()";
    let project = project("g.py", source, "", &uses);
    assert!(!index.run(&project, "lock").assert(0, &[]).stderr.contains("native"));
    index.run(&project, "grade . outputs.jsonl --out run");
    let results = project.read("run/results.jsonl");
    assert_eq!(results.lines().count(), uses.len());
    for (result, name) in results.lines().zip(uses) {
        let words = match name {
            "none" => r#""status":"pass""#,
            _ => "the package `fast`, which wrapper-1.0-py3-none-any.whl requires",
        };
        assert!(result.contains(words), "{name}: {result}");
    }
}

#[test]
fn a_native_package_that_the_script_lists_is_warned_of_by_name() {
    let index = with_native().unwrap();
    let project = script("['fast']", "import quick\ndef grade(s): ...");
    index.run(&project, "lock").assert(0, &["`fast` has native code"]);
    check(&index, "['fast']", "import importlib.metadata as m", "m.version('fast') == '3.0'");

    let project =
        script("['fast']", "import quick\ntry: quick.f()\nexcept: pass\ndef grade(s): ...");
    index.run(&project, "lock").assert(2, &["`quick.f` was used", "which the script requires"]);
}

#[test]
fn warming_neither_hides_a_use_nor_runs_a_late_module_of_a_package() {
    let index = with_native().unwrap();
    let files = [
        ("a/__init__.py", "STATE = 'early'\ndef f():\n    from . import late"),
        ("a/late.py", "import a\na.STATE = 'late'"),
    ];
    wheel(&index, "a-1-py3-none-any.whl", "", &files).unwrap();
    check(&index, "['a']", "import a", "(a.STATE, a.f(), a.STATE) == ('early', None, 'late')");

    let project = script("['fast']", "def grade(s):\n    import helper\n    return True");
    project.write("helper.py", "import quick\ntry: quick.f()\nexcept: pass");
    index.run(&project, "grade . outputs.jsonl --out run");
    assert!(project.read("run/results.jsonl").contains("`quick.f` was used"));
}

#[test]
fn an_import_that_a_grade_does_not_reach_changes_nothing() {
    let source = "import settings\n\
                  def grade(s):\n    if s.output == 'strict': import strict\n    return settings.LAX\n\
                  def unused(): import reads_a_file";
    let project = project("g.py", source, "", &["lax", "strict", "lax"]);
    project.write("settings.py", "LAX = True");
    project.write("strict.py", "import settings\nsettings.LAX = False");
    project.write("reads_a_file.py", "open('not granted.txt')");
    assert_eq!(project.grade("").outcomes(), ["pass", "fail", "pass"]);

    let index = with_native().unwrap();
    let files = [("a.py", "import sys\nsys.set_int_max_str_digits(0)")];
    wheel(&index, "a-1-py3-none-any.whl", "", &files).unwrap();
    let top = "import sys\ndef late():\n    import a\n    return sys.get_int_max_str_digits()";
    check(&index, "['a']", top, "(sys.get_int_max_str_digits(), late()) == (4300, 0)");
}

#[test]
fn import_module_finds_the_modules_that_strings_name() {
    let source = "from importlib import import_module\n\
                  def grade(s): return import_module('helper').OK and import_module(f'tasks.{s.output}').OK";
    let project = project("g.py", source, "", &["a", "b"]);
    project.write("helper.py", "OK = True");
    project.write("tasks/a.py", "OK = True");
    project.write("tasks/b/__init__.py", "OK = False");
    project.write("unrelated.py", "syntax error");
    assert_eq!(project.grade("").outcomes(), ["pass", "fail"]);
}
