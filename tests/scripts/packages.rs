//! Python packages, from an index of the test's own.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::sync::{Arc, Mutex};

use xtask::project::{digest, root};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::project;
use crate::harness::server::{Response, Server};
use crate::harness::{Finished, Project, finish};

/// A simple repository on loopback.
struct Index {
    address: String,
    pages: Arc<Mutex<BTreeMap<String, Vec<u8>>>>,
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

impl Index {
    fn start() -> Self {
        let pages = Arc::<Mutex<BTreeMap<String, Vec<u8>>>>::default();
        let served = Arc::clone(&pages);
        let server = Server::start(move |request| {
            let page = served.lock().ok().and_then(|pages| pages.get(&request.path).cloned());
            page.map_or(Response::new(404, ""), |page| Response::new(200, page))
        });
        Self { address: format!("http://{}/simple", server.host), pages }
    }

    /// Adds a file that holds a package of one module, which knows its version and has some data.
    fn publish(&self, file: &str, requires: &[&str], attributes: &str) -> Fallible<()> {
        let (name, version) = file
            .split_once('-')
            .map(|(name, rest)| (name, rest.split('-').next().unwrap_or(rest)))
            .ok_or("no version")?;
        let requires: String =
            requires.iter().map(|requirement| format!("Requires-Dist: {requirement}\n")).collect();
        let mut wheel = ZipWriter::new(Cursor::new(Vec::new()));
        for (path, content) in [
            (format!("{name}/__init__.py"), format!("VERSION = '{version}'")),
            (format!("{name}/data.txt"), "some data".into()),
            (
                format!("{name}-{version}.dist-info/METADATA"),
                format!("Name: {name}\nVersion: {version}\n{requires}"),
            ),
        ] {
            wheel.start_file(path, SimpleFileOptions::default())?;
            wheel.write_all(content.as_bytes())?;
        }
        let content = wheel.finish()?.into_inner();
        let link = format!(
            "<a href=\"../../{file}#{}\" {attributes}>{file}</a>",
            digest(&content).replace(':', "=")
        );
        let mut pages = self.pages.lock().map_err(|_| "the server panicked")?;
        pages.entry(format!("/simple/{name}/")).or_default().extend(link.bytes());
        pages.insert(format!("/{file}"), content);
        Ok(())
    }

    /// Runs gradebox with a store of the project's own, and the shared compile cache.
    fn run(&self, project: &Project, arguments: &str) -> Finished {
        fs::create_dir_all(crate::harness::home().join("compiled")).ok();
        fs::create_dir_all(project.path("home")).ok();
        std::os::unix::fs::symlink(
            crate::harness::home().join("compiled"),
            project.path("home/compiled"),
        )
        .ok();
        finish(
            project
                .gradebox(arguments)
                .env("PIP_INDEX_URL", &self.address)
                .env("GRADEBOX_HOME", project.path("home")),
        )
    }
}

fn script(dependencies: &str, body: &str) -> Project {
    project(
        "g.py",
        &format!("# /// script\n# dependencies = {dependencies}\n# ///\n{body}"),
        "",
        &["x"],
    )
}

fn stocked() -> Fallible<Index> {
    let index = Index::start();
    index.publish(
        "top-1.0-py3-none-any.whl",
        &["base<2", "plus; extra == 'more'", "absent; sys_platform == 'linux'"],
        "",
    )?;
    index.publish("top-2.0-py3-none-any.whl", &["base>=2"], "")?;
    index.publish("base-1.5-py2.py3-none-any.whl", &[], "")?;
    index.publish("base-1.6-py3-none-any.whl", &[], "data-yanked")?;
    index.publish("base-1.7-py3-none-any.whl", &[], "data-requires-python=\"&lt;3.9\"")?;
    index.publish("base-1.8rc1-py3-none-any.whl", &[], "")?;
    index.publish("base-2.0-py3-none-any.whl", &[], "")?;
    index.publish("plus-1.0-py3-none-any.whl", &[], "")?;
    index.publish("fast-0.1-py3-none-any.whl", &[], "")?;
    index.publish("fast-3.0-cp314-cp314-manylinux_2_28_x86_64.whl", &[], "")?;
    index.publish("wrapper-1.0-py3-none-any.whl", &["fast>=1"], "")?;
    index.publish("source-1.0.tar.gz", &[], "")?;
    Ok(index)
}

#[test]
fn dependencies_are_resolved_pinned_and_then_need_no_network() {
    let index = stocked().unwrap();
    let body = "import top, base, plus, importlib.metadata as m, importlib.resources as r\n\
                def grade(s): return {'pass': True, 'reason': f\"{top.VERSION} {m.version('base')} {r.read_text('plus', 'data.txt')}\"}";
    let project = script("['top[more]', 'base<2']", body);
    index.run(&project, "lock").assert(0, &[]);
    let lock = project.read("suite.lock");
    assert!(
        lock.contains("\"base-1.5-py2.py3-none-any.whl\" = \"sha256:")
            && !lock.contains("127.0.0.1")
    );

    // Another machine fetches what is pinned, though there is something newer by now.
    index.publish("base-1.9-py3-none-any.whl", &[], "").unwrap();
    fs::remove_dir_all(project.path("home/store")).unwrap();
    index.run(&project, "lock --vendor").assert(0, &["unchanged", "3 vendored files"]);

    fs::remove_dir_all(project.path("home/store")).unwrap();
    index.pages.lock().unwrap().clear();
    index.run(&project, "grade . outputs.jsonl --out run").assert(0, &[]);
    assert!(project.read("run/results.jsonl").contains("1.0 1.5 some data"));
    fs::remove_dir_all(project.path("vendor")).unwrap();
    index.run(&project, "verify run").assert(0, &[]);
}

#[test]
fn what_cannot_be_had_is_named_with_the_reason() {
    let index = stocked().unwrap();
    for (dependencies, words) in [
        ("['fast']", &["`fast` has native code"][..]),
        (
            "['wrapper']",
            &["`fast` has native code", "wrapper-1.0-py3-none-any.whl requires `fast>=1`"],
        ),
        ("['source']", &["`source` 1.0 has no wheel"]),
        ("['nothing']", &["has no package `nothing`"]),
        ("['top==2.0', 'base==1.5']", &["conflict", "base"]),
        ("['top>5']", &["no version of `top`"]),
        ("['top @ http://127.0.0.1/top.whl']", &["not from an address"]),
        ("['top >>']", &["is not a requirement"]),
    ] {
        let project = script(dependencies, "def grade(s): ...");
        index.run(&project, "lock").assert(2, words);
        assert!(!project.path("suite.lock").exists());
    }
}

#[test]
fn a_wheel_that_was_swapped_is_refused() {
    let (index, project) = (stocked().unwrap(), script("['plus']", "def grade(s): ..."));
    index.run(&project, "lock").assert(0, &[]);
    fs::remove_dir_all(project.path("home/store")).unwrap();
    index.pages.lock().unwrap().remove("/simple/plus/");
    index.publish("plus-1.0-py3-none-any.whl", &["other"], "").unwrap();
    index.run(&project, "grade . outputs.jsonl").assert(2, &["other bytes for `plus-1.0"]);
}

#[test]
fn the_sympy_example_does_not_pay_for_its_imports_on_every_grade() {
    let scratch = Project::empty();
    let mut grade = std::process::Command::new(crate::harness::BINARY);
    grade.env("GRADEBOX_HOME", crate::harness::home()).current_dir(root().join("examples/sympy"));
    let graded = scratch.graded(
        grade
            .args(["grade", ".", "outputs.jsonl", "--locked", "--json", "--out"])
            .arg(scratch.path("run")),
    );
    assert_eq!((&graded.summary["pass"], &graded.summary["fail"]), (&3.into(), &1.into()));
    // Importing sympy takes over a hundred times this.
    let fuel = graded
        .results
        .iter()
        .filter_map(|result| result["grades"]["equivalent"]["usage"]["fuel"].as_u64());
    assert!(fuel.min() < Some(100_000_000));
}
