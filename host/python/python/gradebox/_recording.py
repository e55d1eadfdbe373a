import atexit
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native
from ._process import native_code
from ._result import Result


class Recording:
    """A run that results are added to. `close` finishes it, as do `with` and Python's exit."""

    def __init__(self, native: _native.Recording) -> None:
        self._native = native
        self._process = os.getpid()
        self._is_open = True
        self.path: Path = native.path
        atexit.register(self.close)

    def add(self, results: Result | Iterable[Result]) -> None:
        """Writes results to disk. One that was given no `trial` gets its case's next."""
        if self._process != os.getpid():
            raise _native.Error("the recording was abandoned, or belongs to another process")
        each = [results] if isinstance(results, Result) else results
        scored = [result._scored for result in each]
        with native_code:
            self._native.add(scored)

    def close(self) -> None:
        if self._is_open and self._process == os.getpid():
            self._is_open = False
            atexit.unregister(self.close)
            with native_code:
                self._native.finish()

    def abandon(self) -> None:
        """Leaves the run unfinished, so that nothing takes it for whole."""
        self._process = 0
        atexit.unregister(self.close)

    @property
    def summary(self) -> dict[str, Any]:
        """The run's figures and `digest`, as `--json` gives them. It must be finished."""
        if self._is_open:
            raise _native.Error("the recording is not finished")
        record = json.loads((self.path / "run.json").read_text(encoding="utf-8"))
        keys = ("suite", "revision", "digest", "draft", "partial")
        return {"run": str(self.path), **{key: record[key] for key in keys}, **record["summary"]}

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
