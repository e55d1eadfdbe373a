"""The cases and outputs that are raced on."""

from collections.abc import Iterator
from itertools import count, islice

from track import DATA, Row, rows


def cases(name: str) -> Iterator[Row]:
    return rows(DATA / name / "cases.jsonl")


def outputs(name: str) -> Iterator[Row]:
    """Those of every system, each as another trial."""
    for trial, path in enumerate(sorted((DATA / name).glob("outputs-*.jsonl"))):
        for row in rows(path):
            yield {"case": row["case"], "trial": trial, "output": row["output"]}


def gsm8k() -> Iterator[Row]:
    return rows(DATA / "gsm8k" / "outputs-175b-verification.jsonl")


def distinct(total: int) -> Iterator[Row]:
    """GSM8K's real outputs, over and over, each under a first line of its own."""
    real = list(outputs("gsm8k"))
    systems = real[-1]["trial"] + 1

    def variant(row: Row, lap: int) -> Row:
        trial = lap * systems + row["trial"]
        return row | {
            "trial": trial,
            "output": f"Attempt {trial} at {row['case']}.\n{row['output']}",
        }

    return islice((variant(row, lap) for lap in count() for row in real), total)
