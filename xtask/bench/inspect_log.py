"""Gives Inspect the outputs that gradebox grades, and compares their verdicts."""

import json
import sys
from pathlib import Path
from typing import Any

from inspect_ai.log import (
    EvalConfig,
    EvalDataset,
    EvalLog,
    EvalSample,
    EvalSpec,
    read_eval_log,
    write_eval_log,
)
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput

MODEL = "mockllm/model"


def rows(path: str) -> list[dict[str, Any]]:
    with Path(path).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(cases: str, outputs: str, log: str) -> None:
    """Writes the least that `inspect score` takes: no events, so nothing slows it unfairly."""
    texts = {row["case"]: row["output"] for row in rows(outputs)}
    samples = [
        EvalSample(
            id=case["id"],
            epoch=1,
            input=case["input"],
            target=case["expected"],
            messages=[
                ChatMessageUser(content=case["input"]),
                ChatMessageAssistant(content=texts[case["id"]]),
            ],
            output=ModelOutput.from_content(MODEL, texts[case["id"]]),
        )
        for case in rows(cases)
    ]
    spec = EvalSpec(
        created="2000-01-01T00:00:00+00:00",
        task="gsm8k",
        dataset=EvalDataset(samples=len(samples)),
        model=MODEL,
        config=EvalConfig(),
    )
    write_eval_log(EvalLog(status="success", eval=spec, samples=samples), log)


def agree(log: str, results: str) -> None:
    """Prints on how many outputs a scored log and a gradebox run agree."""
    passed = {row["case"]: row["status"] == "pass" for row in rows(results)}
    samples = read_eval_log(log).samples or []
    print(sum(passed[s.id] == ((s.scores or {})["match"].value == "C") for s in samples))


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(*sys.argv[2:])
    else:
        agree(*sys.argv[2:])
