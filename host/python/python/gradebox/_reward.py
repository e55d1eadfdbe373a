import math
import multiprocessing.util
import os
import threading
import uuid
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

from ._grader import Grader
from ._native import Error
from ._recording import Recording
from ._result import Result
from ._suite import Suite

Policy = float | Literal["raise"] | None
Self = TypeVar("Self", bound="Reward")


# By process and reward, since a pool unpickles a new copy of a reward for each task.
_recordings: dict[tuple[int, uuid.UUID], Recording] = {}


class GradingError(Error):
    """A grader gave no verdict."""


class OutageError(GradingError):
    """A judge was down, which says nothing of the output."""


class Reward:
    """Turns outputs into rewards from 0 to 1, so that a policy gains nothing by breaking a grader.

    Each policy is a reward, None, or "raise".

    - `on_error` is for a grader that crashed, hung or gave up, which an output can cause.
    - `on_outage` is for a judge that was down.
    - `on_abstain` stands in for the score of a grader that could not tell.

    The reward is the score; with `binary`, it is 1 for a pass and 0 for a fail. `record` keeps the
    results as a run: in this folder, or if it is True, in a new one for each process.
    """

    def __init__(
        self,
        grading: Suite | Grader | str | os.PathLike[str],
        *,
        on_error: Policy = 0.0,
        on_outage: Policy = "raise",
        on_abstain: Policy = 0.0,
        binary: bool = False,
        record: bool | str | os.PathLike[str] = False,
    ) -> None:
        self.grading = grading if isinstance(grading, Suite | Grader) else Suite(grading)
        if record and not isinstance(self.grading, Suite):
            raise ValueError("only a suite's rewards can be recorded, since a run needs its cases")
        for policy in on_error, on_outage, on_abstain:
            is_number = isinstance(policy, int | float) and -math.inf < policy <= 1
            if not (policy in ("raise", None) or is_number):
                raise ValueError(f'a policy is a number up to 1, None or "raise", not {policy!r}')
        self._policies = {"error": on_error, "outage": on_outage, "abstain": on_abstain}
        self._binary = binary
        self._record = record if isinstance(record, bool) else os.path.abspath(record)
        self._identity = uuid.uuid4()
        self._start()

    def _start(self) -> None:
        self.counts: Counter[str] = Counter()
        """In this process: how many outputs were a pass, fail, abstain, error or outage."""
        self._process, self._lock = os.getpid(), threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_process": None, "_lock": None}

    @property
    def recording(self) -> Recording | None:
        """This process's, once it has recorded a reward."""
        return _recordings.get((os.getpid(), self._identity))

    def rewards(self, samples: Iterable[Mapping[str, Any]]) -> list[float | None]:
        """Grades samples, as `grade_batch` takes them."""
        return [reward for _, reward in self.outcomes(samples)]

    def outcomes(self, samples: Iterable[Mapping[str, Any]]) -> list[tuple[str, float | None]]:
        """The same, with the name under which each is counted."""
        results = self.grading.grade_batch(samples)
        names = [_outcome(result) for result in results]
        if self._process != os.getpid():
            self._start()
        with self._lock:
            if "error" in names and not self.counts["error"] and self._policies["error"] != "raise":
                first = failure(results[names.index("error")])
                warnings.warn(f"{first}; such outputs get the reward `on_error`", stacklevel=2)
            self.counts.update(names)
            if self._record and isinstance(self.grading, Suite):
                self._recording_for(self.grading).add(results)
        return [
            (name, self._reward(name, result)) for name, result in zip(names, results, strict=True)
        ]

    def _recording_for(self, suite: Suite) -> Recording:
        recording = self.recording
        if recording is None:
            recording = suite.record(self._record if isinstance(self._record, str) else None)
            _recordings[os.getpid(), self._identity] = recording
            # A worker of `multiprocessing` ends without running `atexit`.
            multiprocessing.util.Finalize(None, recording.close, exitpriority=0)
        return recording

    def _reward(self, outcome: str, result: Result) -> float | None:
        if outcome in ("pass", "fail"):
            return float(result.passed) if self._binary else result.score
        policy = self._policies[outcome]
        if policy == "raise":
            raise failure(result)
        if policy is None or outcome != "abstain":
            return policy
        if self._binary:
            return policy if result.status == "abstain" else float(result.passed)
        weights = self.grading.weights if isinstance(self.grading, Suite) else {}
        scores = [
            (weights.get(name, 1.0), policy if grade.score is None else grade.score)
            for name, grade in result.grades.items()
        ]
        total = sum(weight for weight, _ in scores)
        return sum(weight * score for weight, score in scores) / total if total else policy

    def close(self) -> None:
        """Finishes the recording, if there is one."""
        if self.recording:
            self.recording.close()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _outcome(result: Result) -> str:
    if result._scored.is_decided:
        return "pass" if result.passed else "fail"
    if result._scored.outage is not None:
        return "outage"
    return "error" if any(grade.error for grade in result.grades.values()) else "abstain"


def failure(result: Result) -> GradingError:
    """For a result in which some grader gave no verdict."""
    if result._scored.outage is not None:
        return OutageError(f"case {result.case!r}: {result._scored.outage}")
    reasons = (
        f"grader {name!r} "
        + (f"failed ({grade.error.kind}): {grade.error.message}" if grade.error else "abstained")
        for name, grade in result.grades.items()
        if grade.score is None
    )
    return GradingError(f"case {result.case!r}: {'; '.join(reasons) or 'no grader scores it'}")
