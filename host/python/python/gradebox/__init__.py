"""Grades model outputs with frozen, sandboxed graders.

>>> import gradebox
>>> gradebox.Grader("std/number@1").grade("It comes to $84.", expected=84).passed
True
"""

from ._grader import Grader
from ._native import VERSION, Error
from ._recording import Recording
from ._result import Grade, GradeError, Result
from ._reward import GradingError, OutageError, Reward
from ._suite import Suite

__all__ = [
    "Error",
    "Grade",
    "GradeError",
    "Grader",
    "GradingError",
    "OutageError",
    "Recording",
    "Result",
    "Reward",
    "Suite",
]
__version__ = VERSION
