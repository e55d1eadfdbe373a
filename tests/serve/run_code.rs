//! `/run_code` runs a program as SandboxFusion does.

use serde_json::{Value, json};

use super::Served;
use crate::harness::Project;

fn run(served: &Served, code: &str, more: Value) -> Value {
    let mut request =
        json!({"code": code, "language": "python", "stdin": null, "memory_limit_MB": -1});
    request
        .as_object_mut()
        .expect("it is one")
        .extend(more.as_object().cloned().unwrap_or_default());
    served.post("/run_code", request).json()
}

#[test]
fn a_program_gives_its_output_and_its_exit_status() {
    let served = Served::start(&Project::empty(), "--run-code");
    for (code, status, stdout, stderr) in [
        ("print(sum(map(int, input().split())))", 0, "3\n", ""),
        (
            "import sys, numpy\nprint(numpy.prod(range(1, 15)), file=sys.stderr)",
            0,
            "",
            "87178291200",
        ),
        (
            "from sys import *\nfrom builtins import *\nfrom io import *\nprint(__name__); exit()",
            0,
            "__main__\n",
            "",
        ),
        ("print(1)\nassert False, 'no'", 1, "1\n", "line 2"),
        ("def f(:", 1, "", "SyntaxError"),
        ("import sys\nsys.exit(259)", 3, "", ""),
        ("raise SystemExit('why')", 1, "", "why"),
        ("import sys\nprint(getattr(sys, 'mark', 0))\nsys.mark = 1", 0, "0\n", ""),
        ("import sys\nprint(getattr(sys, 'mark', 0))", 0, "0\n", ""),
        (
            "import subprocess\ntry: subprocess.run(['true'])\nexcept: pass",
            1,
            "",
            "another program",
        ),
        ("x = bytearray(300 << 20)", 1, "", "memory"),
        ("print('a' * 9_000_000, end='')", 1, &"a".repeat(8 << 20), "more than 8 MiB"),
    ] {
        let reply = run(&served, code, json!({"stdin": "1 2\n", "memory_limit_MB": 128}));
        let result = &reply["run_result"];
        assert_eq!(
            reply["status"],
            if status == 0 { "Success" } else { "Failed" },
            "{code}: {}",
            result["stderr"]
        );
        assert_eq!(
            (&result["status"], &result["return_code"]),
            (&json!("Finished"), &json!(status)),
            "{code}"
        );
        assert!(result["stdout"] == stdout, "{code}");
        assert!(
            result["stderr"].as_str().unwrap().contains(stderr),
            "{code}: {}",
            result["stderr"]
        );
    }

    let endless = run(&served, "while True: pass", json!({"run_timeout": 0.05}));
    assert_eq!(
        (&endless["status"], &endless["run_result"]["status"]),
        (&json!("Failed"), &json!("TimeLimitExceeded"))
    );
    let files =
        json!({"files": {"in/a.txt": "aGk=", "none": null}, "fetch_files": ["b.txt", "absent"]});
    let copied = run(&served, "open('b.txt', 'w').write(open('in/a.txt').read())", files);
    assert_eq!(copied["files"], json!({"b.txt": "aGk="}));
    served.post("/run_code", json!({"code": "", "language": "cpp"})).assert(400, &["`python`"]);
    served.post("/slime", json!({"response": ""})).assert(404, &["only runs code"]);
}

#[test]
fn it_is_off_unless_it_is_asked_for() {
    let served = Served::start(&Project::empty(), "--grader std/number");
    served
        .post("/run_code", json!({"code": "", "language": "python"}))
        .assert(404, &["--run-code"]);
}
