"""Grading as a step of Ray Data."""

import os
from typing import Any

import pyarrow as pa
from ray.data import ActorPoolStrategy, Dataset

from . import Recording, Result, Suite


class _Step:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    def __call__(self, batch: pa.Table) -> pa.Table:
        # As in a file, no trial is trial 0. Numbering them would depend on their order.
        rows = (row | {"trial": row.get("trial") or 0} for row in batch.to_pylist())
        results = self._suite.grade_batch(rows)
        columns = {
            "status": pa.array([result.status for result in results], pa.string()),
            "score": pa.array([result.score for result in results], pa.float64()),
            "result": pa.array([result.dumps() for result in results], pa.large_string()),
        }
        batch = batch.drop_columns([name for name in columns if name in batch.column_names])
        for name, column in columns.items():
            batch = batch.append_column(name, column)
        return batch


def grade(
    outputs: Dataset,
    suite: Suite,
    *,
    actors: int | None = None,
    cores: int = 1,
    batch_size: int = 1024,
    **options: Any,
) -> Dataset:
    """Adds `status`, `score` and `result` to rows that are like the lines of an outputs file.

    Each actor loads the suite once, and takes `cores` CPUs. Without `actors`, Ray starts as many as
    there is room for. `options` go to `map_batches`.
    """
    return outputs.map_batches(
        _Step,
        fn_constructor_args=[suite.with_jobs(cores)],
        compute=ActorPoolStrategy(size=actors) if actors else ActorPoolStrategy(min_size=1),
        batch_format="pyarrow",
        batch_size=batch_size,
        num_cpus=cores,
        **options,
    )


def record(graded: Dataset, suite: Suite, out: str | os.PathLike[str] | None = None) -> Recording:
    """Runs the step, and writes its results here as a run. It refuses a repeated sample."""
    recording = suite.record(out)
    try:
        for batch in graded.select_columns(["result"]).iter_batches(batch_format="pyarrow"):
            recording.add(map(Result.loads, batch["result"].to_pylist()))
    except BaseException:
        recording.abandon()
        raise
    recording.close()
    return recording
