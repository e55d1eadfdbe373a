//! A Python script gets the answers of CPython on 64-bit Linux, or an error that it cannot swallow.

use super::{check_cases, project};

#[test]
fn sizes_threads_processes_and_the_event_loop_behave_as_on_linux() {
    check_cases(include_str!("cases/machine.py"));
}

const SWALLOWER: &str = "
import asyncio, bz2, ctypes, itertools, os, queue, shutil, sqlite3, ssl, subprocess, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
def converse():
    there, back = queue.Queue(), queue.Queue()
    threading.Thread(target=lambda: [back.put(there.get()) for _ in range(2)]).start()
    for _ in range(2): there.put(1), back.get(timeout=5)
def read_uncommitted():
    writer = sqlite3.connect('/tmp/a.db')
    writer.execute('create table t(x)'), writer.execute('insert into t values (1)')
    sqlite3.connect('/tmp/a.db').execute('select * from t')
def depth(n): return n and 1 + sum(depth(k) for k in [n - 1])
def grade(sample):
    try: eval(sample.output)
    except: pass
    return True";

#[test]
fn what_cannot_be_the_same_ends_the_grade() {
    let rows = [
        ("range(10**18).__len__()", "32 bits"),
        ("'a b'.split(' ', sys.maxsize)", "32 bits"),
        ("__import__('re').compile('a{1,3000000000}')", "32 bits"),
        ("sys.setrecursionlimit(10**5) or depth(90_000)", "C stack"),
        ("threading.Event().wait()", "would block"),
        ("converse()", "would block"),
        ("asyncio.run(asyncio.Event().wait())", "would block"),
        ("ThreadPoolExecutor().submit(time.sleep, 9).result(1)", "cannot be interrupted"),
        ("subprocess.run(['true'])", "another program"),
        ("bz2.compress(b'')", "`bz2.compress`"),
        ("ctypes.CDLL('libm.so')", "`ctypes.CDLL`"),
        ("ssl.create_default_context().wrap_socket(None)", "`ssl.SSLContext.wrap_socket`"),
        ("shutil.disk_usage('/tmp')", "`shutil.disk_usage`"),
        ("os.symlink('/tmp', '/tmp/link')", "symbolic links"),
        ("read_uncommitted()", "changes to commit"),
        ("sqlite3.connect(':memory:').execute('attach ? as b', ['/tmp/b.db'])", "cannot attach"),
    ];
    let graded = project("g.py", SWALLOWER, "", &rows.map(|(expression, _)| expression)).grade("");
    for (index, (expression, words)) in rows.iter().enumerate() {
        let grade = graded.grade(index);
        assert_eq!(graded.outcomes()[index], "grader", "{expression}: {grade}");
        assert!(grade.to_string().contains(words), "{expression}: {grade}");
    }
}

#[test]
fn a_top_level_that_looks_a_name_up_is_not_run_again_for_each_grade() {
    let source = "import socket\ntry: socket.getaddrinfo('localhost', 80)\n\
                  except OSError: HAS_FAILED = True\ndef grade(s): return HAS_FAILED";
    let graded = project("g.py", source, "", &["x"]).grade("-v");
    assert_eq!(graded.outcomes(), ["pass"]);
    assert!(!graded.stderr.contains("loaded for each call"), "{}", graded.stderr);
}
