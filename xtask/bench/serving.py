"""The reward server, beside the script that people run today."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import work
from track import HERE, Command, Row, Track, write_rows

CONNECTIONS = 64
CORES = len(os.sched_getaffinity(0))


@contextmanager
def running(track: Track, command: Command) -> Iterator[tuple[int, str]]:
    """Starts a server, whose command has `PORT` for its port. Gives its process and its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    words = [str(word).replace("PORT", str(port)) for word in command]
    with subprocess.Popen(words, env=track.environment(), stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.1)
            yield server.pid, f"http://127.0.0.1:{port}/slime"
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def load(track: Track, address: str, seconds: int) -> Row:
    """Sends `requests.jsonl` over and over, and returns the figures that `load.lua` prints."""
    flags = f"--threads 1 --connections {CONNECTIONS} --duration {seconds}s --timeout 60s"
    command = ["wrk", *flags.split(), "--script", str(HERE / "load.lua"), address]
    figures: Row = json.loads(subprocess.check_output(command, cwd=track.folder).splitlines()[-1])
    if figures["errors"]:
        raise SystemExit(f"{figures['errors']} requests to {address} failed")
    return figures


def megabytes(process: int) -> float:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def serve(track: Track) -> None:
    cases = {case["id"]: case for case in work.cases("math-500")}
    requests = (
        {"prompt": case["input"], "response": row["output"], "label": case["expected"]}
        for row in work.outputs("math-500")
        for case in [cases[row["case"]]]
    )
    write_rows(track.folder / "requests.jsonl", requests)
    uvicorn = f"-m uvicorn math_verify_server:app --port PORT --workers {CORES} --log-level error"
    with running(track, [sys.executable, *uvicorn.split(), "--app-dir", HERE]) as (_, address):
        load(track, address, 15)
        theirs = load(track, address, 20)
    ours_command = ["gradebox", "serve", "--grader", "std/math", "--listen", "127.0.0.1:PORT"]
    with running(track, ours_command) as (process, address):
        total = load(track, address, 2)["requests"]
        ours, first = load(track, address, 20), megabytes(process)
        total += ours["requests"]
        while total < 1_000_000:
            total += load(track, address, 5)["requests"]
        last = megabytes(process)
    print(
        f"| `serve`, {CONNECTIONS} connections | {ours['rate']:,.0f} a second"
        f" | FastAPI around math-verify | {theirs['rate']:,.0f} a second"
        f" | {ours['rate'] / theirs['rate']:.3g}x | p99 {ours['p99']:.3g} ms against"
        f" {theirs['p99']:.0f}; {first:.0f} MB after 22 s, and {last:.0f} after {total:,} |",
        flush=True,
    )
