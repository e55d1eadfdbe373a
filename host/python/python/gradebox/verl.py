"""A `compute_score` for verl. It does not import verl, which can load it by name or by path."""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any

from gradebox import Reward, Suite
from gradebox._loaded import dumps
from gradebox._settings import load

_REWARD_OPTIONS = ("on_error", "on_outage", "on_abstain", "binary", "record")


def dataset(suite: Suite, prompt: Callable[[Any], Any] | None = None) -> list[dict[str, Any]]:
    """The suite's cases as verl's rows. The ground truth is the case's id, and not its answer."""
    return [
        {
            "data_source": suite.name,
            "prompt": row["prompt"],
            "reward_model": {"style": "rule", "ground_truth": row["case"]},
            "extra_info": {"index": index},
        }
        for index, row in enumerate(suite.dataset(prompt, chat=True))
    ]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **settings: Any,
) -> dict[str, float]:
    """`settings` are verl's `reward_kwargs`: `suite` or `grader`, and the options of `Reward`.

    For a suite the ground truth is a case's id, and for a lone grader the answer key.
    """
    options = {key: settings[key] for key in _REWARD_OPTIONS if key in settings}
    reward = _reward(load(settings, _REWARD_OPTIONS), dumps(options))
    key = "case" if isinstance(reward.grading, Suite) else "expected"
    [(outcome, score)] = reward.outcomes([{key: ground_truth, "output": solution_str}])
    if score is None:
        raise ValueError(
            'verl needs a reward for every sample, so a policy must be a number or "raise"'
        )
    flags = {"acc": "pass", "error": "error", "abstain": "abstain", "outage": "outage"}
    return {"score": score} | {flag: float(outcome == name) for flag, name in flags.items()}


@functools.cache
def _reward(grading: Any, options: str) -> Reward:
    return Reward(grading, **json.loads(options))
