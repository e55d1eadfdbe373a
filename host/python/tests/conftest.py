"""These tests run on the wheel, installed. `cargo xtask test` does that."""

import http.server
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

# The tools that the adapters are tested in stay on this machine. They read these when imported.
os.environ |= {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}

# Its output says how it should go wrong.
MOODY = """export function grade({ output, expected }) {
  if (output === "hang") for (;;);
  if (output === "crash") throw new Error("no");
  return output === "unsure" ? null : output.endsWith(expected);
}"""


@pytest.fixture
def command():
    def run(*words, status=0):
        program = Path(sys.executable).with_name("gradebox")
        done = subprocess.run(
            [program, *words, "--json"], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def serve():
    """Starts `gradebox serve`, and gives its process with its `address`."""
    servers = []

    def start(*words):
        program = Path(sys.executable).with_name("gradebox")
        command = [program, "serve", *words, "--json", "--listen", "127.0.0.1:0"]
        servers.append(server := subprocess.Popen(command, stdout=subprocess.PIPE))
        server.address = json.loads(server.stdout.readline())["address"]
        return server

    yield start
    for server in servers:
        with server:
            server.kill()


@pytest.fixture
def example(command, tmp_path, monkeypatch):
    """Runs the block of a page that holds `mark`, beside `my-suite`, and gives its names."""
    monkeypatch.chdir(tmp_path)
    command("init", "my-suite")

    def run(page, mark, **names):
        parts = (Path(__file__).parents[3] / page).read_text().split("```python\n")[1:]
        blocks = [part.split("```")[0] for part in parts]
        [block] = [block for block in blocks if mark in block]
        exec("import gradebox\n" + block.replace("/shared", str(tmp_path)), names)
        return names

    return run


@pytest.fixture
def write_suite(tmp_path):
    """Case `cN` asks for N + N."""

    def write(graders='[graders.g]\nuse = "std/number@1"', cases=4, name="suite"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        rows = [
            {"id": f"c{n}", "input": f"{n} + {n}?", "expected": str(2 * n)} for n in range(cases)
        ]
        write_rows(folder / "cases.jsonl", rows)
        (folder / "moody.js").write_text(MOODY)
        (folder / "suite.toml").write_text(f'[[cases]]\npath = "cases.jsonl"\n{graders}\n')
        return folder

    return write


@pytest.fixture
def moody(write_suite):
    return write_suite('[graders.g]\nuse = "./moody.js"\nlimits.fuel = 1e8')


@pytest.fixture
def digest_of(command, tmp_path):
    """What the command gives for the same outputs."""

    def grade(suite, outputs):
        write_rows(tmp_path / "outputs.jsonl", outputs)
        return command("grade", suite, tmp_path / "outputs.jsonl", "--partial")["digest"]

    return grade


@pytest.fixture
def judged(write_suite):
    """A suite whose judge passes everything, but is down for an output that holds "outage"."""

    class Judge(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            asked = self.rfile.read(int(self.headers["Content-Length"]))
            if b"verbose" in asked:
                self.send_response(400)
                self.end_headers()
                self.wfile.write(b'{"error": {"message": "The maximum context length is 9."}}')
                return
            is_down = b"outage" in asked
            message = {"content": '{"reason": "Fine.", "verdict": "pass"}'}
            self.send_response(503 if is_down else 200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            )

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Judge) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield write_suite(f"""[graders.g]
use = "std/judge@1"
config.rubric = "Is it kind?"
grant.judge = "m"
limits.judge_tokens = 2000
[models.m]
api = "openai"
model = "mock"
retries = 0
base_url = "http://127.0.0.1:{server.server_port}/v1"
""")
        server.shutdown()


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
