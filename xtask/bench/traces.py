"""How the commands that read traces grow with the size of the export."""

import json
from collections.abc import Iterator

import work
from track import Row, Runner, Track, report, write_rows

SPANS_PER_TRACE = 5


def span(trace: int, number: int, attributes: dict[str, str]) -> Row:
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number + 1:016x}",
        "parentSpanId": f"{1:016x}" if number else "",
        "startTimeUnixNano": str(1_700_000_000_000_000_000 + number),
        "attributes": [
            {"key": key, "value": {"stringValue": it}} for key, it in attributes.items()
        ],
        "status": {"code": 0 if number else 2},
    }


def batches(spans: int) -> Iterator[Row]:
    """Every trace fails, and has one span in each fifth of the file, which is the worst case."""
    questions = [case["input"] for case in work.cases("gsm8k")]
    for number in range(SPANS_PER_TRACE):
        for trace in range(spans // SPANS_PER_TRACE):
            # Halves of two questions make far more groups than `candidate add` holds.
            first, second = (questions[index % len(questions)] for index in (trace, trace // 1000))
            asked = json.dumps([{"role": "user", "content": first[:120] + second[120:]}])
            kinds = [
                {"gen_ai.operation.name": "invoke_agent"},
                {"gen_ai.operation.name": "chat", "gen_ai.input.messages": asked},
                {"gen_ai.tool.name": "calculator", "gen_ai.tool.call.result": str(trace)},
            ]
            one = span(trace, number, kinds[min(number, 2)])
            yield {"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]}


def traces(track: Track) -> None:
    track.suite(work.cases("gsm8k"), 'use = "std/number@1"')
    steps = []
    for size in 1_000_000, 100_000:
        file = f"{size}.jsonl"
        write_rows(track.folder / file, batches(size))
        steps.append(
            [
                Runner(["gradebox", "import", file, "--into", "imported"], leaves="imported"),
                Runner(["gradebox", "candidate", "add", ".", file], leaves="upkeep"),
                Runner(["gradebox", "health", "--production", file], statuses=(0, 1)),
            ]
        )
    for name, large, small in zip(("import", "candidate add", "health"), *steps, strict=True):
        track.race(small, large, rounds=1, warm=False)
        remark = f"at most {large.peak_megabytes:.0f} MB"
        report(f"`{name}`, 100,000 spans", small, "1,000,000", large, remark)
