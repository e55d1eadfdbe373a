"""The forms that a grader may take: gradebox's own, OpenAI's and verl's."""

import inspect
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from numbers import Real
from types import CoroutineType, ModuleType
from typing import Any

from gradebox_sdk import Sample

from .failures import ReportedError

_VERL_PARAMETERS = ("data_source", "solution_str", "ground_truth", "extra_info")


def grader(module: ModuleType) -> Callable[[Sample], Any] | None:
    if callable(grade := getattr(module, "grade", None)):
        required = [
            p
            for p in _parameters(grade).values()
            if p.default is p.empty and p.kind < p.VAR_POSITIONAL
        ]
        if list(_parameters(grade))[1:2] == ["item"]:
            return lambda sample: _foreign(_finished(grade(_OpenAiSample(sample), _item(sample))))
        if len(required) > 1:
            raise ReportedError("`grade` must take `(sample)`, or OpenAI's `(sample, item)`")
        return lambda sample: _finished(grade(sample))
    if callable(compute_score := getattr(module, "compute_score", None)):
        _parameters(compute_score)
        return lambda sample: _foreign(_verl(compute_score, sample))
    return None


def call_with(function: Callable[..., Any], first: list[Any], offered: Mapping[str, Any]) -> Any:
    """Calls `function` on `first`, and on those of `offered` that it takes by name."""
    parameters = list(_parameters(function).values())
    taken = {parameter.name for parameter in parameters[: len(first)]}
    names = {parameter.name for parameter in parameters}
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)
    named = {k: v for k, v in offered.items() if k not in taken and (takes_all or k in names)}
    return _finished(function(*first, **named))


@cache
def _parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _finished(result: Any) -> Any:
    """Nothing here waits, so a coroutine needs no event loop."""
    if not isinstance(result, CoroutineType):
        return result
    try:
        while result.send(None) is None:
            pass
    except StopIteration as end:
        return end.value
    raise ReportedError("the function awaits something that needs an event loop, and there is none")


def _verl(compute_score: Callable[..., Any], sample: Sample) -> Any:
    values = {
        "data_source": sample.metadata.get("data_source", sample.config.get("data_source", "")),
        "solution_str": sample.output,
        "ground_truth": sample.expected,
        "extra_info": sample.metadata.get("extra_info", sample.metadata),
    }
    settings = {key: value for key, value in sample.config.items() if key != "threshold"}
    # verl's own scorers leave out `data_source`, and name the rest as they please.
    names = [p.name for p in _parameters(compute_score).values() if p.kind is not p.VAR_KEYWORD]
    first = []
    if names and not {"solution_str", "ground_truth"} <= set(names):
        order = _VERL_PARAMETERS[:3] if names[:1] == ["data_source"] else _VERL_PARAMETERS[1:3]
        first = [values.pop(name) for name in order]
    return call_with(compute_score, first, settings | values)


class _OpenAiSample(dict[str, Any]):
    def __init__(self, sample: Sample) -> None:
        parsed = None
        with suppress(ValueError, RecursionError):
            parsed = json.loads(sample.output)
        super().__init__(output_text=sample.output, output_json=parsed)
        self._sample = sample

    def __missing__(self, key: str) -> Any:
        """These read the transcript, which the suite may hide from a grader that needs neither."""
        if key not in ("output_tools", "choices"):
            raise KeyError(key)
        replies = [m for m in self._sample.transcript if m.get("role") == "assistant"]
        last = replies[-1] if replies else {"role": "assistant", "content": self._sample.output}
        return (last.get("tool_calls") or []) if key == "output_tools" else [{"message": last}]

    def get(self, key: str, default: Any = None, /) -> Any:
        with suppress(KeyError):
            return self[key]
        return default


def _item(sample: Sample) -> dict[str, Any]:
    """The row of the data set, put together again."""
    item = {"id": sample.id, "input": sample.input}
    if sample.expected is not None:
        item |= dict.fromkeys(("expected", "reference_answer", "answer"), sample.expected)
    for part in (sample.input, sample.expected, sample.metadata):
        item |= part if isinstance(part, dict) else {}
    return item


def _foreign(result: Any) -> Any:
    """Other tools allow any score, and any keys beside it."""
    fields = dict(result) if isinstance(result, Mapping) else {"score": result}
    score = fields.pop("score", None)
    if isinstance(score, bool) or not isinstance(score, Real):
        return score if score is not None or not fields else result
    metrics = {str(k): float(v) for k, v in fields.items() if isinstance(v, Real)}
    reason = ", ".join(f"{k}: {v}" for k, v in fields.items() if str(k) not in metrics)
    # In this order of arguments a NaN stays one, for the host to refuse.
    clamped = min(max(float(score), 0.0), 1.0)
    if clamped != score:
        metrics["raw_score"] = float(score)
    return {"score": clamped, "metrics": metrics, "reason": reason}
