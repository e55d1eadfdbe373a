import json
from dataclasses import dataclass
from typing import Any, Literal, cast

from . import _native

Status = Literal["pass", "fail", "abstain", "error"]


@dataclass(frozen=True)
class GradeError:
    """Why a grader gave no verdict. `kind` is such as "fuel" or "judge"."""

    kind: str
    message: str


@dataclass(frozen=True)
class Grade:
    """What one grader made of one output."""

    status: Status
    score: float | None
    answer: str | None
    reason: str
    metrics: dict[str, float]
    error: GradeError | None
    log: str


class Result:
    """What all the graders made of one output. A grader's failure is a status, and not raised."""

    __slots__ = ("_scored",)

    def __init__(self, scored: _native.Scored) -> None:
        self._scored = scored

    @property
    def case(self) -> str:
        return self._scored.case

    @property
    def status(self) -> Status:
        """The worst among the required graders."""
        return cast(Status, self._scored.status)

    @property
    def passed(self) -> bool:
        return self._scored.status == "pass"

    @property
    def score(self) -> float | None:
        """The weighted mean of the grades that have one. None if any grade is an error."""
        return self._scored.score

    @property
    def grades(self) -> dict[str, Grade]:
        """By the grader's name."""
        return {name: _grade(grade) for name, grade in self.to_dict()["grades"].items()}

    @property
    def answer(self) -> str | None:
        """What the grader that decided the status took for the answer."""
        return next((grade.answer for grade in self._deciding()), None)

    @property
    def reason(self) -> str:
        """That grader's reason, or the message of its error."""
        reasons = (
            grade.error.message if grade.error else grade.reason for grade in self._deciding()
        )
        return next(reasons, "")

    def _deciding(self) -> list[Grade]:
        return [grade for grade in self.grades.values() if grade.status == self.status]

    def to_dict(self) -> dict[str, Any]:
        """As a line of a run's `results.jsonl` has it."""
        return dict(json.loads(self._scored.json())["result"])

    def dumps(self) -> str:
        """Text for `loads`, to take it to another process."""
        return self._scored.json()

    @classmethod
    def loads(cls, text: str) -> "Result":
        return cls(_native.Scored(text))

    def __reduce__(self) -> tuple[Any, tuple[str]]:
        return Result.loads, (self.dumps(),)

    def __bool__(self) -> bool:
        raise TypeError("a result is not true or false; use its `passed`, `status` or `score`")

    def __repr__(self) -> str:
        return f"<Result {self.case!r} {self.status} score={self.score} {self.reason!r:.200}>"


def _grade(stored: dict[str, Any]) -> Grade:
    verdict = {key: stored[key] for key in ("status", "score", "answer", "reason", "metrics")}
    error = GradeError(**stored["error"]) if "error" in stored else None
    return Grade(**verdict, error=error, log=stored.get("log", ""))
