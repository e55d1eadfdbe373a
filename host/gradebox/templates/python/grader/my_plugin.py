"""Passes an output that holds the expected text."""

from gradebox_sdk import Sample, Verdict

VERSION = "0.1.0"


def grade(sample: Sample) -> Verdict:
    expected = str(sample.expected)
    found = expected in sample.output
    return {"pass": found, "reason": f"{expected!r} is {'' if found else 'not '}in the output"}
