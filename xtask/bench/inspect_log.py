"""Gives Inspect the outputs that gradebox grades, and reads its verdicts."""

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


def read(log: str, verdicts: str) -> None:
    with Path(verdicts).open("w", encoding="utf-8") as file:
        for sample in read_eval_log(log).samples or []:
            passed = (sample.scores or {})["match"].value == "C"
            print(json.dumps({"case": sample.id, "trial": 0, "pass": passed}), file=file)


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write(*sys.argv[2:])
    else:
        read(*sys.argv[2:])
