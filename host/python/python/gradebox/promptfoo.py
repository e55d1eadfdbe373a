"""A Python assertion for promptfoo."""

from collections.abc import Mapping
from typing import Any

from . import Grade
from ._loaded import dumps
from ._reward import failure
from ._settings import load


def get_assert(output: Any, context: Mapping[str, Any]) -> dict[str, Any]:
    """Its `config` has `suite` or `grader`, and the test's `vars` have `case` or `expected`.

    A grader's error is raised, so that it is not taken for a wrong answer.
    """
    variables = context.get("vars") or {}
    sample = {key: variables.get(key) for key in ("case", "expected")}
    sample |= {
        "input": context.get("prompt"),
        "output": output if isinstance(output, str) else dumps(output),
    }
    [result] = load(context.get("config") or {}).grade_batch([sample])
    grades = result.grades
    if any(grade.error for grade in grades.values()):
        raise failure(result)
    return {
        "pass": result.passed,
        "score": 0.0 if result.status == "abstain" else result.score or 0.0,
        "reason": result.reason or result.status,
        "componentResults": [_component(name, grade) for name, grade in grades.items()],
    }


def _component(name: str, grade: Grade) -> dict[str, Any]:
    return {
        "pass": grade.status == "pass",
        "score": grade.score or 0.0,
        "reason": f"{name}: {grade.reason or grade.status}",
    }
