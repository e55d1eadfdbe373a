"""Uses of the machine. Each `check_` function also passes on CPython 3.14 on 64-bit Linux."""

import array
import asyncio
import bisect
import csv
import hashlib
import itertools
import multiprocessing
import os
import pickle
import queue
import random
import signal
import struct
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from unittest import TestCase

raises = TestCase().assertRaises
fork = multiprocessing.get_context("fork")
seen = []


def check_sizes():
    assert min(sys.maxsize, 5000000000) == 5000000000
    assert len(range(10**18)) == 10**18
    assert bisect.bisect_left(range(10**18), 10**30, key=lambda n: n * n) == 10**15
    assert random.Random(1).sample(range(10**18), 1) == [656247381085762037]
    assert random.Random(0.5).random() == 0.2794930785867423
    assert list(itertools.islice("ab", 1, sys.maxsize)) == ["b"]
    assert csv.field_size_limit(sys.maxsize) == 131072


def check_sets_of_tuples():
    grid = {(x, y - 2) for x in range(3) for y in range(3)}
    assert list(grid) == [
        (2, -2),
        (2, -1),
        (0, 0),
        (2, 0),
        (1, -1),
        (1, -2),
        (0, -1),
        (1, 0),
        (0, -2),
    ]
    assert [inner[0] for inner, _ in {((n, None), 1.0) for n in range(6)}] == [0, 2, 3, 5, 4, 1]
    assert (Fraction(1), Decimal(2**40), ()) in {(1.0, 2**40, ())}


def depth(n):
    return n and 1 + sum(depth(k) for k in [n - 1])


def check_recursion_through_c():
    sys.setrecursionlimit(10**5)
    assert depth(7000) == 7000


def check_key_derivation():
    key = hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 2, 25)
    assert key.hex() == "ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957cae9313626"


def check_layouts():
    assert [struct.calcsize(layout) for layout in ("P", "il", "<l", b"@n")] == [8, 16, 4, 8]
    assert struct.Struct("l").unpack(struct.pack("l", -(2**40))) == (-(2**40),)
    longs = array.array("l", [2**40])
    assert (longs.itemsize, longs.typecode, repr(longs)) == (8, "l", f"array('l', [{2**40}])")
    for each in (longs, array.array("b", [1])):
        assert isinstance(each[:], array.array)
        assert pickle.loads(pickle.dumps(each)) == each


class Half:
    def __hash__(self):
        return hash(0.5)

    def __eq__(self, other):
        return other == 0.5


def check_hashes():
    assert [hash(2**40), hash(-1), hash(2**61)] == [2**40, -2, 1]
    assert hash((1, (2.5, None))) == -7640364324273355371
    assert hash(0.5) == hash(Fraction(1, 2)) == hash(Decimal("0.5")) == 2**60
    assert Half() in {0.5}


def check_deep_caches():
    @cache
    def depth(n):
        return n and depth(n - 1) + 1

    assert depth(900) == 900
    assert sys.getrecursionlimit() == 1000
    sys.setrecursionlimit(10**5)
    assert depth(6000) == 6000

    @lru_cache(2)
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n=n - 2)

    assert (fibonacci(10), tuple(fibonacci.cache_info())) == (55, (0, 177, 2, 2))


def check_alarms():
    def ring(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, ring)
    signal.alarm(5)
    assert sum(range(1000)) == 499500
    assert signal.alarm(0) == 5
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with raises(TimeoutError):
        time.sleep(1)


def check_threads():
    local, results = threading.local(), []
    local.value = 1

    def work():
        results.append((threading.current_thread().name, hasattr(local, "value")))

    thread = threading.Thread(target=work, name="worker")
    timer = threading.Timer(30, results.clear)
    timer.start()
    thread.start()
    thread.join(5)
    timer.cancel()
    timer.join()
    assert (results, thread.is_alive()) == ([("worker", False)], False)
    assert not threading.Event().wait(0.01)
    threading.Timer(0.01, (event := threading.Event()).set).start()
    assert event.wait(5)


def check_workers_on_a_queue():
    jobs, results = queue.Queue(), []

    def work():
        while True:
            results.append(jobs.get() * 2)
            jobs.task_done()

    for _ in range(3):
        threading.Thread(target=work, daemon=True).start()
    for job in range(5):
        jobs.put(job)
    jobs.join()
    assert sorted(results) == [0, 2, 4, 6, 8]


def invert(n):
    seen.append(n)
    time.sleep(0.01)
    return 1 / n


def check_executors():
    with ProcessPoolExecutor(2, fork) as executor:
        assert list(executor.map(invert, [1, 2], timeout=30)) == [1, 0.5]
    assert seen == []
    with ThreadPoolExecutor(2) as executor:
        futures = [executor.submit(invert, n) for n in (0, 4)]
        assert set(as_completed(futures, timeout=30)) == set(futures)
    assert (type(futures[0].exception()), futures[1].result()) == (ZeroDivisionError, 0.25)


def check_pools():
    with fork.Pool(2) as pool:
        assert pool.map(invert, [1, 2]) == list(pool.imap(invert, [1, 2])) == [1, 0.5]
        assert pool.starmap(pow, [(2, 3)]) == [8]
        with raises(ZeroDivisionError):
            pool.apply_async(invert, (0,)).get(30)
    assert seen == []


def check_processes():
    def work(plain, shared, results, pipe):
        for each in (plain, shared, seen):
            each.append(1)
        os.getcwd = None
        results.put("put")
        pipe.send("sent")
        sys.exit(3)

    with fork.Manager() as manager:
        plain, shared, results, (ours, theirs) = [], manager.list(), fork.Queue(), fork.Pipe()
        child = fork.Process(target=work, args=(plain, shared, results, theirs))
        child.start()
        child.join(30)
        assert (plain, list(shared), seen, child.exitcode) == ([], [1], [], 3)
    assert (results.get(timeout=5), ours.recv(), callable(os.getcwd)) == ("put", "sent", True)
    child = fork.Process(target=threading.Event().wait)
    child.start()
    child.join(0.05)
    assert child.is_alive()
    child.kill()
    child.join()
    assert child.exitcode == -9


def check_polling():
    event = threading.Event()
    waiter = threading.Thread(target=event.wait)
    waiter.start()
    assert waiter.is_alive()
    event.set()
    sleeper = threading.Thread(target=time.sleep, args=(0.05,))
    sleeper.start()
    while waiter.is_alive() or sleeper.is_alive():
        time.sleep(0.01)
    child = fork.Process(target=(shared := fork.Event()).set)
    child.start()
    assert shared.wait(30)


def check_the_event_loop():
    async def later(seconds):
        await asyncio.sleep(seconds)
        seen.append(seconds)
        return seconds

    async def main():
        assert await asyncio.gather(later(0.2), later(0.1)) == [0.2, 0.1]
        assert seen == [0.1, 0.2]
        with raises(TimeoutError):
            await asyncio.wait_for(later(60), 0.01)
        assert await asyncio.wait_for(asyncio.to_thread(asyncio.run, later(0.01)), 30) == 0.01
        return await asyncio.get_running_loop().run_in_executor(None, pow, 2, 3)

    assert asyncio.run(main()) == 8


def check_imports():
    import bz2
    import ctypes.util
    import doctest
    import fcntl
    import lzma
    import resource
    import ssl
    import urllib.request

    assert all((bz2.BZ2File, fcntl.flock, lzma.LZMAError, ssl.SSLError, urllib.request.Request))
    assert ctypes.sizeof(ctypes.c_long) == 8
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    test = doctest.DocTestParser().get_doctest(">>> 1 + 1\n2\n>>> 1\n3", {}, "t", None, 0)
    assert tuple(doctest.DocTestRunner().run(test, out=len)) == (1, 2)


def check_account():
    import getpass
    import grp
    import pwd
    import site

    user = pwd.getpwuid(os.getuid())
    assert os.path.expanduser(f"~{user.pw_name}/a") == f"{user.pw_dir}/a"
    assert all(map(os.path.isabs, (os.path.expanduser("~"), site.getusersitepackages())))
    assert getpass.getuser() and grp.getgrgid(os.getgid()).gr_gid == user.pw_gid
    with raises(KeyError):
        pwd.getpwnam("nobody has this name")
    assert os.sched_getaffinity(0) and threading.get_native_id()


def check_what_libraries_set_up_early():
    import _ssl  # noqa: F401
    import multiprocessing.managers
    import multiprocessing.shared_memory  # noqa: F401
    import readline
    import ssl
    import termios
    import tty
    from shutil import disk_usage  # noqa: F401

    ssl.create_default_context().set_alpn_protocols(["http/1.1"])
    readline.parse_and_bind("tab: complete")
    os.register_at_fork(after_in_child=list)
    with open(os.devnull) as null:
        with raises(termios.error):
            tty.setraw(null.fileno())
        with raises(OSError):
            os.get_terminal_size(null.fileno())


def check_flags_of_descriptors():
    import _pyio
    import fcntl
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        before = os.umask(0o077)
        with _pyio.open(f"{folder}/a", "a") as file:
            flags = fcntl.fcntl(file, fcntl.F_GETFL)
            assert flags & os.O_APPEND and flags & os.O_WRONLY
            fcntl.fcntl(file, fcntl.F_SETFL, flags & ~os.O_APPEND)
            assert not fcntl.fcntl(file, fcntl.F_GETFL) & os.O_APPEND
            assert os.get_blocking(file.fileno()) and not os.get_inheritable(file.fileno())
        assert (os.stat(f"{folder}/a").st_mode & 0o777, os.umask(before)) == (0o600, 0o077)
