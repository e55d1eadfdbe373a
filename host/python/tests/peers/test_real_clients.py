"""The reward server, called by the trainers' own code. `cargo xtask test peers` runs these."""

import asyncio
import importlib.metadata
import logging
import runpy
import sys
from types import SimpleNamespace


def test_verl_scores_code_through_it(serve):
    from verl.utils.reward_score.sandbox_fusion import compute_score

    address = f"{serve('--run-code').address}/run_code"

    def score(code, **tests):
        return compute_score(address, None, 1024, f"```python\n{code}\n```", tests, timeout=1)[0]

    printed = {"inputs": ["1 2", "3 4"], "outputs": ["3\n", "7\n"]}
    assert score("print(sum(map(int, input().split())))", **printed) == 1
    assert score("print(3)", **printed) == 0.5
    assert score("while True: pass", **printed) == 0
    method = "class Solution:\n    def f(self, a: List[int], b): return nsmallest(b, a)"
    assert score(method, fn_name="f", inputs=["[3, 1, 2]\n2"], outputs=["[1, 2]"]) == 1
    assert score("def f(): return 1", assert_case=["assert f() == 1", "assert f() == 2"]) == 0.5


def test_openrlhf_fetches_rewards_from_it(serve, monkeypatch):
    # Importing the package would load its GPU libraries, so only the client's own file is run.
    logs = SimpleNamespace(init_logger=logging.getLogger)
    monkeypatch.setitem(sys.modules, "openrlhf.utils.logging_utils", logs)
    file = importlib.metadata.distribution("openrlhf").locate_file("openrlhf/utils/agent.py")
    address = f"{serve('--grader', 'std/math').address}/openrlhf"
    client = runpy.run_path(str(file))["SingleTurnAgentExecutor"](address)
    prompt = "Put 2 + 2 as in \\boxed{4}.<|im_end|>\n<|im_start|>assistant\n"
    queries = [f"{prompt}4<|im_end|>", f"{prompt}No.<|im_end|>"]
    (reply,) = asyncio.run(client._fetch_rewards_via_http(queries, [prompt] * 2, ["4", "4"]))
    assert reply["rewards"] == [1, 0]
