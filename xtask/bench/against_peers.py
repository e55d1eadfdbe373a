"""gradebox beside the tools that it replaces."""

import json
import shutil
import sys

import work
from track import DATA, HERE, Row, Runner, Track, grade, on_one_core, report, rows, write_rows

NUMBER = 'use = "std/number@1"'
OFFLINE = "bwrap --dev-bind / / --unshare-net"

# The same rule as the Python scripts have.
PROMPTFOO_ASSERTION = (
    r"(output.match(/-?[0-9][0-9,]*(?:\.[0-9]+)?/g) ?? ['']).at(-1).replaceAll(',', '')"
    " === context.vars.expected.replaceAll(',', '')"
)


def peer(name: str) -> Runner:
    return Runner([sys.executable, HERE / "peers.py", name])


def on_gsm8k(track: Track, grader: str = NUMBER) -> None:
    track.suite(work.cases("gsm8k"), grader)
    track.outputs(work.gsm8k())


def race_a_slow_one(track: Track, ours: Runner, theirs: Runner) -> None:
    """A short time needs more runs to be trusted."""
    for runner in ours, theirs:
        track.once(runner)
    for _ in range(3):
        track.race(*[ours] * 5, theirs, rounds=1, warm=False)


def inspect(track: Track) -> None:
    on_gsm8k(track)
    log = [sys.executable, str(HERE / "inspect_log.py")]
    track.once(Runner([*log, "write", "cases.jsonl", "outputs.jsonl", "unscored.eval"]))
    score = "inspect score unscored.eval --scorer match -S numeric=true --action overwrite"
    flags = "--output-file scored.eval --display none"
    ours, theirs = grade(), Runner(f"{score} {flags}".split(), leaves="scored.eval")
    race_a_slow_one(track, ours, theirs)
    track.once(Runner([*log, "read", "scored.eval", "verdicts.jsonl"]))
    report(
        "1,319 GSM8K outputs", ours, "`inspect score`", theirs, track.agreement("verdicts.jsonl")
    )


def promptfoo(track: Track) -> None:
    on_gsm8k(track)
    keys = {case["id"]: case["expected"] for case in work.cases("gsm8k")}
    config = {
        "prompts": ["{{output}}"],
        "providers": ["echo"],
        "defaultTest": {"assert": [{"type": "javascript", "value": PROMPTFOO_ASSERTION}]},
        "tests": [{"vars": row | {"expected": keys[row["case"]]}} for row in work.gsm8k()],
    }
    (track.folder / "config.json").write_text(json.dumps(config))
    command = "promptfoo eval -c config.json -o out.json --no-cache --no-table --no-progress-bar"
    # It exits with 100 if any test fails.
    ours, theirs = grade(), Runner(f"{OFFLINE} {command}".split(), statuses=(0, 100))
    race_a_slow_one(track, ours, theirs)
    results = json.loads((track.folder / "out.json").read_text())["results"]["results"]
    verdicts = (
        {"case": row["vars"]["case"], "trial": 0, "pass": row["success"]} for row in results
    )
    write_rows(track.folder / "verdicts.jsonl", verdicts)
    report("the same", ours, "`promptfoo eval`", theirs, track.agreement("verdicts.jsonl"))


def regex(track: Track) -> None:
    track.suite(work.cases("gsm8k"), NUMBER)
    track.outputs(work.distinct(100_000))
    ours, theirs = grade(), peer("regex")
    one, two = grade("--jobs", "1", out="one"), grade("--jobs", "2", out="two")
    track.race(ours, theirs, one, two)
    remark = track.agreement("verdicts.jsonl")
    report("100,000 distinct outputs", ours, "a regex in plain Python", theirs, remark)
    if track.digest("one") != track.digest("two"):
        raise SystemExit("the digest depends on `--jobs`")
    report("the same, `--jobs 2`", two, "`--jobs 1`", one, "one digest")


def math(track: Track) -> None:
    track.suite(work.cases("math-500"), 'use = "std/math@1"')
    track.outputs(work.outputs("math-500"))
    ours, theirs = grade(), peer("math_verify")
    ours.command, theirs.command = on_one_core(ours.command), on_one_core(theirs.command)
    race_a_slow_one(track, ours, theirs)
    report("`std/math`, one core", ours, "math-verify", theirs, track.agreement("verdicts.jsonl"))


def bleu(track: Track) -> None:
    track.suite(work.cases("wmt22-de-en"), 'use = "std/overlap@1"\nconfig.metric = "bleu"')
    track.outputs(work.outputs("wmt22-de-en"))
    ours, theirs = grade(), peer("sacrebleu")
    ours.command, theirs.command = on_one_core(ours.command), on_one_core(theirs.command)
    track.race(ours, theirs, rounds=9)

    def same(result: Row, verdict: Row) -> bool:
        return bool(abs(result["score"] - verdict["score"]) < 1e-6)

    report(
        "BLEU, one core", ours, "sacrebleu", theirs, track.agreement("verdicts.jsonl", same=same)
    )


def humaneval(track: Track) -> None:
    grader = 'use = "std/python-tests@1"\ngrant.exec = "python"'
    track.suite(work.cases("humaneval"), grader)
    track.suite(work.cases("humaneval"), f"{grader}\nlimits.exec_fuel = 2e9", "low")
    outputs = list(rows(DATA / "humaneval" / "outputs.jsonl"))
    race_human_eval(track, {"HumanEval": ".", "the same, `exec_fuel = 2e9`": "low"}, outputs)
    verdicts = rows(DATA / "humaneval" / "verdicts.jsonl")
    endless = {(row["case"], row["trial"]) for row in verdicts if row["result"] == "timed out"}
    ending = [row for row in outputs if (row["case"], row["trial"]) not in endless]
    race_human_eval(track, {f"the same, less its {len(endless)} endless loops": "."}, ending)


def race_human_eval(track: Track, suites: dict[str, str], outputs: list[Row]) -> None:
    """`suites` has the folder of each suite to race, by its title."""
    track.outputs(outputs)
    samples = (row | {"task_id": row["case"], "completion": row["output"]} for row in outputs)
    track.outputs(samples, "samples.jsonl")
    theirs = peer("human_eval")
    # human-eval runs the models' code as it is, so all of it goes in one sandbox, which costs it
    # nothing for each sample.
    walls = "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --tmpfs /tmp --bind"
    theirs.command = [*walls.split(), track.folder, track.folder, *theirs.command]
    track.race(theirs, rounds=1, warm=False)
    verdicts = rows(track.folder / "samples.jsonl_results.jsonl")
    write_rows(track.folder / "verdicts.jsonl", (row | {"pass": row["passed"]} for row in verdicts))
    for title, suite in suites.items():
        ours = grade(suite=suite)
        track.once(Runner(["gradebox", "lock", suite]))
        track.race(ours, rounds=1, warm=False)
        report(title, ours, "human-eval", theirs, track.agreement("verdicts.jsonl"))


def script(track: Track) -> None:
    shutil.copy(HERE.parents[1] / "examples/languages/python/last_number.py", track.folder)
    on_gsm8k(track, 'use = "./last_number.py"')
    ours, theirs = grade(), peer("process_per_grade")
    race_a_slow_one(track, ours, theirs)
    remark = track.agreement("verdicts.jsonl")
    report("a Python script, on 1,319", ours, "a Python process per grade", theirs, remark)
