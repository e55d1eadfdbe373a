# /// script
# dependencies = ["sympy==1.14.0"]
# ///
"""Passes an output whose last line is algebraically equal to the expected expression."""

from sympy import simplify, sympify

from gradebox_sdk import Sample, Verdict

VERSION = "1.0.0"


def grade(sample: Sample) -> Verdict:
    expected = sympify(sample.expected)
    answer = sample.output.strip().rpartition("\n")[2]
    try:
        # `sympify` runs what it is given, which outside a sandbox would be unsafe. Even here that
        # code could reach the answer key, so do not train a model against a grader like this.
        difference = simplify(sympify(answer) - expected)
    except Exception as error:
        return {"pass": False, "answer": answer, "reason": f"cannot be read: {error}"}
    return {"pass": difference == 0, "answer": answer, "reason": f"it differs by {difference}"}
