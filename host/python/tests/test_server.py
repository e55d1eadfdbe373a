"""The reward server, beside the `Reward` whose rules it follows."""

import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import jsonschema
import pytest

from gradebox import Reward

pytestmark = pytest.mark.filterwarnings("ignore:.*on_error")

SCRIPTS = {
    "open": "def compute_score(solution_str, ground_truth):\n"
    "    return None if solution_str == 'unsure' else float(solution_str)",
    "bounded": "def compute_score(solution_str, ground_truth):\n"
    "    return -2 if int(solution_str) < 0 else 3",
    "own": "def grade(sample):\n    return int(sample.output) / 4",
}


def post(address, body):
    request = Request(address, json.dumps(body).encode(), {"Content-Type": "application/json"})
    with urlopen(request) as reply:
        return json.load(reply)


@pytest.mark.parametrize(
    ("script", "rules"),
    itertools.product(SCRIPTS, [{}, {"on_error": -4, "on_abstain": 0.5}, {"binary": True}]),
)
def test_it_gives_the_rewards_that_the_package_does(script, rules, write_suite, serve):
    suite = write_suite("""[graders]
script = { use = "./script.py", weight = 3 }
moody = { use = "./moody.js", required = false }""")
    (suite / "script.py").write_text(SCRIPTS[script])
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in rules.items()]
    server = serve(suite, *(flag.removesuffix("=True") for flag in flags))
    outputs = ["2", "3", "-3", "0", "unsure", "crash", "1" * (17 << 20)]
    samples = [{"case": "c1", "output": output} for output in outputs]
    results = post(f"{server.address}/v1/grade", {"samples": samples})["results"]
    served = [(result["status"], result["reward"]) for result in results]
    assert served == Reward(suite, **rules).outcomes(samples)


def test_requests_and_replies_follow_the_openapi_document(moody, serve):
    address = serve(moody).address
    with urlopen(f"{address}/openapi.json") as reply:
        document = json.load(reply)
    route = document["paths"]["/v1/grade"]["post"]

    def check(value, part):
        jsonschema.validate(value, document | part["content"]["application/json"]["schema"])

    samples = [{"case": "c1", "output": output} for output in ("2", "crash", "unsure")]
    for body in (samples[0], {"samples": samples}):
        check(body, route["requestBody"])
        check(post(f"{address}/v1/grade", body), route["responses"]["200"])
    with pytest.raises(jsonschema.ValidationError):
        check({"case": "c1"}, route["requestBody"])


def test_the_docs_reward_function_works_and_ctrl_c_finishes_the_run(example, serve, command):
    server = serve("--grader", "std/math", "--record", "run")
    reward = example("docs/server.md", "def reward", SERVER=server.address)["reward"]
    assert reward(["2 + 2?"] * 2, ["4", "5"], solution=["4", "4"]) == [1, 0]
    server.send_signal(signal.SIGINT)
    assert json.loads(server.communicate()[0])["pass"] == 1
    assert command("verify", "run")["results"] == 2


def test_the_wheel_grades_python_on_a_new_machine_without_compiling_it(tmp_path):
    (tmp_path / "g.py").write_text("def grade(sample): return True")
    program = Path(sys.executable).with_name("gradebox")
    words = [program, "plugin", "try", "g.py", "--output", "x", "--exec", "python"]
    home = os.environ | {"GRADEBOX_HOME": str(tmp_path / "home")}
    done = subprocess.run(words, cwd=tmp_path, env=home, capture_output=True, text=True, check=True)
    assert "pass" in done.stdout
    assert "compiling" not in done.stderr
