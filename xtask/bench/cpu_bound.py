"""Work of the kinds that graders and contest solutions do. The output names one of them."""

import heapq
import json
import re
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any


def arithmetic() -> int:
    total = 0
    for n in range(1_500_000):
        total = (total * 31 + n) % 1_000_000_007
    return total


def table() -> int:
    first, second = "abcde" * 260, "badce" * 260
    above = [0] * (len(second) + 1)
    for left in first:
        row = [0]
        for column, right in enumerate(second):
            row.append(above[column] + 1 if left == right else max(row[-1], above[column + 1]))
        above = row
    return above[-1]


def calls(n: int = 31) -> int:
    return n if n <= 1 else calls(n - 1) + calls(n - 2)


def graph() -> int:
    size, queue = 120_000, [(0, 0)]
    distances: dict[int, int] = {}
    while queue:
        distance, node = heapq.heappop(queue)
        if node not in distances:
            distances[node] = distance
            for step in (1, 7, 31):
                heapq.heappush(queue, (distance + (node + step) % 13, (node * 3 + step) % size))
    return sum(distances.values())


def text() -> int:
    words: Counter[str] = Counter()
    for n in range(25_000):
        line = json.loads(json.dumps({"text": f"Step {n}: the answer is {n * 7 % 1000}."}))["text"]
        words.update(re.findall(r"\w+", line.lower()))
    return len(sorted(words))


def objects() -> int:
    return sum(Fraction(n % 7, 1 + n % 11) * Fraction(3, 4) for n in range(100_000)).numerator


KINDS: dict[str, Callable[[], int]] = {
    work.__name__: work for work in (arithmetic, table, calls, graph, text, objects)
}


def grade(sample: Any) -> bool:
    return str(KINDS[sample.output]()) == str(sample.expected)
