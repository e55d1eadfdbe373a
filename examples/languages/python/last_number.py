"""Passes an output whose last number is the expected one."""

import re

from gradebox_sdk import Sample, Verdict

NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")


def grade(sample: Sample) -> Verdict:
    numbers = NUMBER.findall(sample.output)
    if not numbers:
        return {"pass": False, "reason": "there is no number"}
    answer = numbers[-1].replace(",", "")
    return {"pass": answer == sample.expected.replace(",", ""), "answer": answer}
