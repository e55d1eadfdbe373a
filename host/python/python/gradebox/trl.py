"""A reward function for TRL's trainers. It does not import TRL."""

import json
import os
from collections.abc import Sequence
from typing import Any

from . import Grader, Reward, Suite


class RewardFunction(Reward):
    """Give it to a trainer as `reward_funcs`. It takes the options of `Reward`.

    `column` names the data set's column of case ids for a suite, by default "case", or of answer
    keys for a lone grader, by default "expected".
    """

    def __init__(
        self,
        grading: Suite | Grader | str | os.PathLike[str],
        *,
        column: str | None = None,
        name: str = "gradebox",
        **options: Any,
    ) -> None:
        super().__init__(grading, **options)
        self._key = "case" if isinstance(self.grading, Suite) else "expected"
        self._column = column or self._key
        self.__name__ = name

    def __call__(
        self,
        prompts: Sequence[Any] | None = None,
        completions: Sequence[Any] = (),
        *_: Any,
        **columns: Any,
    ) -> list[float | None]:
        if self._column not in columns:
            raise ValueError(
                f"the data set has no column {self._column!r}; make it with `suite.dataset()`,"
                " or name another with `column=`"
            )
        rows = zip(
            prompts or [""] * len(completions), completions, columns[self._column], strict=True
        )
        outcomes = self.outcomes(
            _sample(prompt, completion) | {self._key: key} for prompt, completion, key in rows
        )
        if (log_metric := columns.get("log_metric")) and outcomes:
            for kind in "error", "abstain", "outage":
                share = sum(name == kind for name, _ in outcomes) / len(outcomes)
                log_metric(f"{self.__name__}/{kind}_rate", share)
        return [reward for _, reward in outcomes]


def _sample(prompt: Any, completion: Any) -> dict[str, Any]:
    if isinstance(completion, str):
        return {"input": prompt, "output": completion}
    replies = [
        message.get("content") for message in completion if message.get("role") == "assistant"
    ]
    last = replies[-1] if replies else None
    return {
        "input": prompt,
        "output": "".join(part.get("text") or "" for part in last)
        if isinstance(last, list)
        else last,
        "transcript": [*(prompt if isinstance(prompt, list) else []), *map(_written, completion)],
    }


def _written(message: dict[str, Any]) -> dict[str, Any]:
    """With its calls' arguments as text, since a model's may be no sound JSON, such as NaN."""
    calls = [_written_call(call) for call in message.get("tool_calls") or []]
    return message | {"tool_calls": calls} if calls else message


def _written_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call.get("function") or {}
    if isinstance(arguments := function.get("arguments", ""), str):
        return call
    return call | {"function": function | {"arguments": json.dumps(arguments, default=str)}}
