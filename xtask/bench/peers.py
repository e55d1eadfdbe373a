"""What users have today. Each grades `outputs.jsonl`, and writes `verdicts.jsonl`.

Each imports only what it needs, since start-up is part of its time.
"""
# ruff: noqa: PLC0415

import json
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

NUMBER = re.compile(r"-?[0-9][0-9,]*(?:\.[0-9]+)?")

Row = dict[str, Any]


def rows(path: str) -> Iterator[Row]:
    with open(path, encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def each(grade: Callable[[str, Any], Row], apply: Callable[..., Iterator[Row]] = map) -> None:
    keys = {case["id"]: case["expected"] for case in rows("cases.jsonl")}
    with open("verdicts.jsonl", "w", encoding="utf-8") as file:
        for row in apply(
            lambda row: row | grade(row["output"], keys[row["case"]]), rows("outputs.jsonl")
        ):
            file.write(json.dumps(row) + "\n")


def last_number(output: str, expected: str) -> Row:
    numbers = NUMBER.findall(output)
    answer = numbers[-1].replace(",", "") if numbers else None
    return {"pass": answer == expected.replace(",", ""), "answer": answer}


def regex() -> None:
    each(last_number)


def one_grade() -> None:
    print(json.dumps(last_number(*json.load(sys.stdin))))


def process_per_grade() -> None:
    import os
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    def grade(*sample: str) -> Row:
        # Without `site`, so that the packages beside it do not slow it down.
        command = [sys.executable, "-S", __file__, "one_grade"]
        return dict(json.loads(subprocess.check_output(command, input=json.dumps(sample).encode())))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        each(grade, pool.map)


# The example script's rule, as code that each of the other sandboxes can run.
RULE = f"""import re
numbers = re.findall({NUMBER.pattern!r}, output)
result = bool(numbers) and numbers[-1].replace(",", "") == expected.replace(",", "")
"""


def monty() -> None:
    from pydantic_monty import Monty

    def grade(output: str, expected: str) -> Row:
        with pool.checkout() as session:
            inputs = {"output": output, "expected": expected}
            return {"pass": session.feed_run(f"{RULE}result", inputs=inputs)}

    with Monty() as pool:
        each(grade)


def eryx() -> None:
    from eryx import Sandbox

    def grade(output: str, expected: str) -> Row:
        code = f"output, expected = {output!r}, {expected!r}\n{RULE}"
        return {"pass": Sandbox().execute(code).result}

    each(grade)


def cpu_bound() -> None:
    from cpu_bound import KINDS

    each(lambda output, expected: {"pass": str(KINDS[output]()) == expected})


def math_verify() -> None:
    from math_verify import parse, verify

    each(
        lambda output, expected: {"pass": verify(parse(f"$\\boxed{{{expected}}}$"), parse(output))}
    )


def sacrebleu() -> None:
    from sacrebleu.metrics import BLEU

    bleu = BLEU(effective_order=True)
    each(lambda output, expected: {"score": bleu.sentence_score(output, [expected]).score / 100})


def human_eval() -> None:
    import os

    from human_eval.evaluation import evaluate_functional_correctness

    cores = len(os.sched_getaffinity(0))
    evaluate_functional_correctness("samples.jsonl", k=[1], n_workers=cores)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
