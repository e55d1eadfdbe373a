"""A folder to race in, and the stopwatch."""

import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
DATA = Path(os.environ["GRADEBOX_TEST_DATA"])

Row = dict[str, Any]
Command = Sequence[str | Path]


def rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def write_rows(path: Path, items: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(item) + "\n" for item in items)


def on_one_core(command: Command) -> Command:
    return ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), *command]


@dataclass
class Runner:
    command: Command
    # What it writes and will not overwrite.
    leaves: str | None = None
    statuses: tuple[int, ...] = (0,)
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    peak_megabytes: float = 0.0

    @property
    def seconds(self) -> float:
        return statistics.median(self.times)


@dataclass
class Track:
    folder: Path
    home: Path

    def suite(self, cases: Iterable[Row], grader: str, name: str = ".") -> None:
        folder = self.folder / name
        folder.mkdir(exist_ok=True)
        write_rows(folder / "cases.jsonl", cases)
        manifest = f'[[cases]]\npath = "cases.jsonl"\n[graders.g]\n{grader}\n'
        (folder / "suite.toml").write_text(manifest)

    def outputs(self, outputs: Iterable[Row], name: str = "outputs.jsonl") -> None:
        write_rows(self.folder / name, outputs)

    def environment(self) -> dict[str, str]:
        return os.environ | {
            "GRADEBOX_HOME": str(self.home),
            "PROMPTFOO_CONFIG_DIR": str(self.folder / "promptfoo"),
            "PROMPTFOO_DISABLE_TELEMETRY": "1",
            "PROMPTFOO_DISABLE_UPDATE": "1",
        }

    def once(self, runner: Runner) -> float:
        if runner.leaves:
            path = self.folder / runner.leaves
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        log, environment = self.folder / "printed.txt", self.environment()
        with log.open("w") as printed:
            started = time.perf_counter()
            process = subprocess.Popen(
                runner.command, cwd=self.folder, env=environment, stdout=printed, stderr=printed
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in runner.statuses:
            raise SystemExit(f"{runner.command} failed:\n{log.read_text()[-2000:]}")
        runner.cpu_times.append(usage.ru_utime + usage.ru_stime)
        runner.peak_megabytes = max(runner.peak_megabytes, usage.ru_maxrss / 1000)
        return seconds

    def race(self, *runners: Runner, rounds: int = 5, warm: bool = True) -> None:
        """They take turns, so that a slow spell of the machine falls on all of them."""
        for runner in runners if warm else ():
            self.once(runner)
        for _ in range(rounds):
            for runner in runners:
                runner.times.append(self.once(runner))

    def agreement(
        self, theirs: str, ours: str = "run", same: Callable[[Row, Row], bool] | None = None
    ) -> str:
        """`theirs` has lines with `case`, `trial` and `pass`. Too little agreement is no race."""
        verdicts = {(row["case"], row["trial"]): row for row in rows(self.folder / theirs)}
        same = same or (lambda result, verdict: (result["status"] == "pass") == verdict["pass"])
        results = rows(self.folder / ours / "results.jsonl")
        agreed = sum(same(row, verdicts[row["case"], row["trial"]]) for row in results)
        if agreed < 0.98 * len(verdicts):
            raise SystemExit(f"only {agreed} of {len(verdicts)} verdicts agree with {theirs}")
        return f"{agreed:,} of {len(verdicts):,} agree"

    def digest(self, run: str) -> str:
        return str(json.loads((self.folder / run / "run.json").read_text())["digest"])


def grade(
    *flags: str, suite: str = ".", outputs: str = "outputs.jsonl", out: str = "run"
) -> Runner:
    return Runner(["gradebox", "grade", suite, outputs, "--out", out, *flags], leaves=out)


def report(work: str, ours: Runner, against: str, theirs: Runner, remark: str) -> None:
    ratio = theirs.seconds / ours.seconds
    print(
        f"| {work} | {ours.seconds:.3g} s | {against} | {theirs.seconds:.3g} s"
        f" | {ratio:.3g}x | {remark} |",
        flush=True,
    )
