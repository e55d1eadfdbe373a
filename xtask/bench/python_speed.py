"""How fast Python runs in the sandbox, and how long it takes to start."""

import os
import shutil
import sys
from pathlib import Path

import work
from cpu_bound import KINDS
from track import HERE, Runner, Track, grade, on_one_core, report

EXAMPLES = HERE.parents[1] / "examples"


def in_python_314(peer: str) -> Runner:
    """It is the version that the sandbox has, in an environment with Monty and eryx."""
    return Runner(on_one_core([os.environ["GRADEBOX_PYTHON_314"], "-B", HERE / "peers.py", peer]))


def grade_on_one_core() -> Runner:
    runner = grade()
    runner.command = on_one_core(runner.command)
    return runner


def sandboxes(track: Track) -> None:
    shutil.copy(EXAMPLES / "languages/python/last_number.py", track.folder)
    track.suite(work.cases("gsm8k"), 'use = "./last_number.py"')
    track.outputs(work.distinct(20_000))
    for name, peer in ("Monty", "monty"), ("eryx", "eryx"), ("native Python", "regex"):
        ours, theirs = grade_on_one_core(), in_python_314(peer)
        track.once(ours)
        track.race(ours, theirs, rounds=1 if peer == "eryx" else 3, warm=False)
        remark = track.agreement("verdicts.jsonl")
        report("a Python script, on 20,000, one core", ours, name, theirs, remark)


def cpu(track: Track) -> None:
    shutil.copy(HERE / "cpu_bound.py", track.folder)
    cases = ({"id": kind, "input": kind, "expected": str(run())} for kind, run in KINDS.items())
    track.suite(cases, 'use = "./cpu_bound.py"')
    track.outputs({"case": kind, "trial": n, "output": kind} for kind in KINDS for n in range(2))
    ours, theirs = grade_on_one_core(), in_python_314("cpu_bound")
    track.race(ours, theirs, rounds=2)
    report("CPU-bound Python", ours, "CPython 3.14", theirs, track.agreement("verdicts.jsonl"))


def waits(track: Track) -> None:
    def wait(program: str, script: str, home: Path) -> float:
        command = [program, "plugin", "try", script, "--output", "4", "--expected", "4"]
        return Track(track.folder, home).once(Runner(command))

    shutil.copy(EXAMPLES / "languages/python/last_number.py", track.folder)
    (sympy,) = (EXAMPLES / "sympy").glob("*.py")
    edited = Path(shutil.copy(sympy, track.folder))
    print("\n| | The first time | After that | After an edit |\n|---|---|---|---|")
    wheel, built = str(Path(sys.executable).with_name("gradebox")), "gradebox"
    for title, program, script in [
        ("a Python script, from the wheel", wheel, "last_number.py"),
        ("the same, built from source", built, "last_number.py"),
        ("a script that imports sympy, from the wheel", wheel, edited.name),
    ]:
        home = track.folder / f"home {title}"
        times = [wait(program, script, home) for _ in range(2)]
        with (track.folder / script).open("a") as source:
            source.write("EDITED = True\n")
        times.append(wait(program, script, home))
        print(f"| {title} | {' | '.join(f'{each:.2g} s' for each in times)} |", flush=True)
