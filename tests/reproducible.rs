//! The same lock and outputs give the same digest, however the work is done.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Project, rows};

fn project() -> Project {
    let graders = "[graders.g]\nuse = \"std/number@1.0.0\"\nweight = 0.3\n[graders.dice]\nuse = \"./surroundings.wasm\"";
    let cases: Vec<_> = (0..150)
        .map(|n| json!({"id": n, "input": "?", "expected": n % 7, "tags": [format!("t{}", n % 3)]}))
        .collect();
    let outputs: Vec<_> = (0..600)
        .map(|n| json!({"case": n / 4, "trial": n % 4, "output": format!("So {}.", n % 5)}))
        .collect();
    Project::new(graders, &cases, &outputs)
}

#[test]
fn jobs_order_and_allocation_change_no_figure() {
    let project = project();
    let figures = |flags| {
        let mut summary = project.grade(flags).summary;
        summary["run"].take();
        summary
    };
    let first = figures("--jobs 1");
    assert!(first["pass"].as_u64() > Some(0) && first["fail"].as_u64() > Some(0));
    for flags in ["--jobs 2", "--jobs 7", "--no-pool"] {
        assert_eq!(figures(flags), first, "{flags}");
    }
    let outputs = rows(&project.path("outputs.jsonl"));
    let shuffled: Vec<_> =
        (0..outputs.len()).map(|index| outputs[index * 257 % outputs.len()].clone()).collect();
    project.write_rows("outputs.jsonl", &shuffled);
    assert_eq!(figures("--jobs 2"), first);
    project.edit("outputs.jsonl", "So ", "So, ");
    assert_ne!(figures("")["digest"], first["digest"]);
}

#[test]
fn nor_does_a_cache_that_is_cold_damaged_shared_or_absent() {
    let project = project();
    let digest = project.grade("").digest().to_owned();
    let with_home = |home: &str| {
        let mut command = project.gradebox("grade . outputs.jsonl --json");
        assert_eq!(
            project.graded(command.env("GRADEBOX_HOME", project.path(home))).digest(),
            digest
        );
    };
    let cache = project.path("home/compiled");
    let entries =
        || fs::read_dir(&cache).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    with_home("home");
    assert_eq!(
        (entries().len(), fs::metadata(&cache).unwrap().permissions().mode() & 0o077),
        (4, 0)
    );

    for entry in entries() {
        let mut bytes = fs::read(&entry).unwrap();
        bytes.iter_mut().take(40_960).skip(4096).for_each(|byte| *byte = 0xcc);
        fs::write(entry, bytes).unwrap();
    }
    with_home("home");

    // Anyone could have put native code in such a folder, so it is left alone.
    entries().into_iter().for_each(|entry| fs::remove_file(entry).unwrap());
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o777)).unwrap();
    with_home("home");
    assert!(entries().is_empty());

    with_home("suite.toml/not-a-folder");
}

#[test]
#[cfg(target_os = "linux")]
fn nor_does_too_little_address_space_for_the_pool() {
    let project = project();
    let mut limited = project.limited("ulimit -v 2000000", "grade . outputs.jsonl --json --jobs 2");
    assert_eq!(project.graded(&mut limited).digest(), project.grade("").digest());
}
