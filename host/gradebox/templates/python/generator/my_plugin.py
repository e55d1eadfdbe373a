"""Makes sums of two numbers."""

import random

from gradebox_sdk import Case

VERSION = "0.1.0"


def generate(seed: int) -> Case:
    """It may also take `index`, `config` and `files`, by those names."""
    dice = random.Random(seed)
    a, b = dice.randrange(100), dice.randrange(100)
    return {"input": f"What is {a} + {b}?", "expected": a + b}
