//! Holds the host to the map in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// Each crate in `host/`, and the others that it may depend on.
const ALLOWED: [(&str, &[&str]); 14] = [
    ("core", &[]),
    ("stats", &[]),
    ("net", &[]),
    ("sandbox", &[]),
    ("suite", &["core"]),
    ("record", &["core", "stats", "suite"]),
    ("fetch", &["core", "net", "suite"]),
    ("logs", &["core", "suite"]),
    ("engine", &["core", "net", "sandbox", "suite", "record", "fetch"]),
    ("analysis", &["core", "stats", "suite", "record"]),
    (
        "gradebox",
        &["core", "stats", "sandbox", "suite", "record", "fetch", "logs", "engine", "analysis"],
    ),
    ("server", &["gradebox"]),
    ("cli", &["gradebox", "server"]),
    ("python", &["gradebox", "cli"]),
];
/// Outside crates that one crate alone may use.
const CONFINED: [(&str, &str); 5] = [
    ("wasmtime", "sandbox"),
    ("reqwest", "net"),
    ("cap-std", "core"),
    ("axum", "server"),
    ("clap", "cli"),
];

/// A module's path from its crate's root.
type Module = Vec<String>;

fn host() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../host")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).expect("it is a folder").flatten().map(|entry| entry.path())
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).expect("it is a text file")
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Returns the code of each module in `folder`, without its comments and its inline tests.
fn modules(folder: &Path, path: &[String]) -> BTreeMap<Module, String> {
    let mut found = BTreeMap::new();
    for entry in entries(folder) {
        let name = entry.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let child = [path, std::slice::from_ref(&name)].concat();
        if name == "tests" || name == "main" {
            continue;
        } else if entry.is_dir() {
            found.extend(modules(&entry, &child));
        } else {
            let text = read(&entry);
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default().lines();
            let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
            let module = if name == "mod" || name == "lib" { path.to_vec() } else { child };
            found.insert(module, code.join("\n"));
        }
    }
    found
}

/// Returns the paths inside its own crate that `code`, the module `from`, names.
fn references(from: &[String], code: &str) -> Vec<Module> {
    static PATH: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^;]*\})"));
    let mut paths = Vec::new();
    for (_, [start, middle, names]) in PATH.captures_iter(code).map(|found| found.extract()) {
        let depth = if start == "crate::" {
            0
        } else {
            from.len().saturating_sub(start.matches("::").count())
        };
        for name in names.trim_matches(['{', '}']).split(',').map(str::trim) {
            let rest = middle.split("::").chain(name.split("::")).filter(|part| !part.is_empty());
            paths.push(from[..depth].iter().cloned().chain(rest.map(Into::into)).collect());
        }
    }
    paths
}

/// Returns the modules that are in a cycle or lead to one. A module is held against its siblings
/// together with all that is inside it.
fn cyclic(modules: &BTreeMap<Module, String>) -> BTreeSet<String> {
    let mut edges = BTreeSet::new();
    for (from, code) in modules {
        for to in references(from, code) {
            let fork = from.iter().zip(&to).position(|(a, b)| a != b);
            if let Some(fork) = fork.filter(|fork| modules.contains_key(&to[..=*fork])) {
                edges.insert((from[..=fork].join("::"), to[..=fork].join("::")));
            }
        }
    }
    loop {
        let users: BTreeSet<_> = edges.iter().map(|(from, _)| from.clone()).collect();
        let before = edges.len();
        edges.retain(|(_, to)| users.contains(to));
        if edges.len() == before {
            return edges.iter().map(|(from, to)| format!("{from} -> {to}")).collect();
        }
    }
}

fn crates() -> impl Iterator<Item = (&'static str, BTreeMap<Module, String>)> {
    ALLOWED.into_iter().map(|(name, _)| (name, modules(&host().join(name).join("src"), &[])))
}

#[test]
fn each_crate_depends_only_on_those_that_it_may() {
    assert_eq!(entries(&host()).count(), ALLOWED.len(), "a crate is missing from `ALLOWED`");
    for (name, allowed) in ALLOWED {
        let manifest: toml::Table = read(&host().join(name).join("Cargo.toml")).parse().unwrap();
        for dependency in manifest["dependencies"].as_table().unwrap().keys() {
            let own = dependency.trim_start_matches("gradebox-");
            if dependency.starts_with("gradebox") && host().join(own).is_dir() {
                assert!(allowed.contains(&own), "`{name}` may not depend on `{own}`");
            }
            if let Some((_, owner)) = CONFINED.iter().find(|(outside, _)| outside == dependency) {
                assert_eq!(name, *owner, "only `{owner}` may depend on `{dependency}`");
            }
        }
    }
}

#[test]
fn no_crates_modules_form_a_cycle() {
    let cycles = crates().map(|(name, modules)| (name, cyclic(&modules)));
    let cycles: Vec<_> = cycles.filter(|(_, cycle)| !cycle.is_empty()).collect();
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn a_cycle_is_found_through_nested_modules() {
    let found = |last: &str| {
        let code =
            [("a", ""), ("a/x", "use crate::b::B;"), ("b", "use super::{c, d};"), ("c", last)];
        let path = |name: &str| name.split('/').map(Into::into).collect();
        cyclic(&code.into_iter().map(|(name, code)| (path(name), code.to_owned())).collect()).len()
    };
    assert_eq!(found("fn c() { crate::a::x::run() }"), 3);
    assert_eq!(found("fn c() {}"), 0);
}

#[test]
fn no_module_imports_through_its_crates_root() {
    let mut faults = Vec::new();
    for (name, modules) in crates() {
        for (from, code) in modules.iter().filter(|(from, _)| !from.is_empty()) {
            for to in references(from, code) {
                let Some(first) = to.first() else { continue };
                if !modules.contains_key(&to[..1]) {
                    faults.push(format!("{name}::{} imports `crate::{first}`", from.join("::")));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_front_ends_name_their_flags() {
    let flag = regex(r"`(gradebox [\w ]*)?--[a-z]");
    for (name, modules) in crates().filter(|(name, _)| !["cli", "python", "server"].contains(name))
    {
        for (module, code) in modules {
            let line = code.lines().find(|line| flag.is_match(line));
            assert_eq!(line, None, "{name}::{} should give a `Hint`", module.join("::"));
        }
    }
}
