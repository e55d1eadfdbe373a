"""Keeps alike what the tests and the code would share in one process: files, streams, the clock.

The driver takes less from the submission than it gives. It takes no working folder, environment or
state of a random generator, since those would steer what the tests read and ask.
"""

import io
import os
import random
import sys
import warnings
from contextlib import ExitStack
from time import time
from typing import Any, cast

from ..concurrency import scheduler
from ..filesystem import sharing, tree
from . import errors, logs, patches
from .files import SharedFiles

_OUTPUTS = ("stdout", "stderr")

# `catch_warnings(record=True)` replaces this.
_SHOW_WARNING = vars(warnings)["_showwarnmsg_impl"]

# Each reading moves the virtual clock a little, and that is not worth a message.
_NOTICEABLE_SECONDS = 0.001


class _Shared:
    """The clock and `sys.path`, which either side may change. No import here reads the latter."""

    def __init__(self) -> None:
        self._time, self._path = time(), sys.path.copy()

    def tell(self) -> dict[str, Any]:
        news: dict[str, Any] = {}
        if (now := time()) > self._time + _NOTICEABLE_SECONDS:
            news["time"] = self._time = now
        if sys.path != self._path:
            news["path"] = self._path = list(map(str, sys.path))
        return news

    def hear(self, news: dict[str, Any]) -> None:
        if "time" in news:
            scheduler.advance_clock(max(float(news["time"]) - time(), 0))
            self._time = time()
        if "path" in news:
            sys.path[:] = self._path = list(map(str, news["path"]))


class DriverSurroundings:
    def __init__(self, mirror: patches.Mirror) -> None:
        self._mirror, self._files, self._shared = mirror, SharedFiles(), _Shared()
        self._told: dict[str, Any] = {
            "folder": tree.SCRIPT,
            "captured": [],
            "environment": {},
            "warnings": (False, ()),
            "logs": (),
        }
        self._usual_filters = tuple(warnings.filters)
        self._patches: list[patches.Patch] = []
        self.seeded: set[str] = set()

    def tell(self, values: Any) -> dict[str, Any]:
        active = self._mirror.active()
        if not active:
            return self._gather(values, active)
        with self._mirror.lifted():
            return self._gather((values, [patch[3] for patch in active]), active)

    def _gather(self, values: Any, active: list[patches.Patch]) -> dict[str, Any]:
        streams, filters = vars(sys), tuple(warnings.filters)
        state: dict[str, Any] = {
            "folder": tree.working_folder,
            "captured": [name for name in _OUTPUTS if streams[name] is not streams[f"__{name}__"]],
            "warnings": (
                vars(warnings)["_showwarnmsg_impl"] is not _SHOW_WARNING,
                () if filters == self._usual_filters else filters,
            ),
            "logs": logs.captures(),
            "environment": dict(os.environ) if os.environ else {},
        }
        news = {name: value for name, value in state.items() if value != self._told[name]}
        self._told = state
        if changes := self._files.outgoing(values):
            news["files"] = changes
        if _identities(active) != _identities(self._patches):
            news["patches"] = self._patches = active
        while self.seeded:
            module = self.seeded.pop()
            generator = sys.modules[module]
            news[module] = generator.getstate() if module == "random" else generator.get_state()
        return news | self._shared.tell()

    def hear(self, news: dict[str, Any]) -> None:
        for name in self._told["captured"]:
            if printed := news.get(name):
                vars(sys)[name].write(str(printed))
        if self._told["warnings"][0]:
            for text, category in news.get("warnings", ()):
                # This goes past the filters, one of which could make it an exception here.
                warning = errors.rebuild(category, text, (text,), ())
                warnings.showwarning(cast("Warning", warning), category, "submission.py", 1)
        if self._told["logs"]:
            logs.emit(news.get("logs", ()))
        with self._mirror.lifted():
            self._files.take(news.get("files", ()))
            self._shared.hear(news)


def _identities(active: list[patches.Patch]) -> list[tuple[Any, ...]]:
    return [(*patch[:3], id(patch[3])) for patch in active]


class SubmissionSurroundings:
    def __init__(self) -> None:
        self._shared = _Shared()
        self._files: sharing.Snapshot = {}
        self._captured: dict[str, io.StringIO] = {}
        self._environment: dict[str, str] = {}
        self._recording = ExitStack()
        self._warnings: list[warnings.WarningMessage] = []
        self._log_recorders: list[logs.Recorder] = []
        self._logs: list[logs.Record] = []

    def tell(self) -> dict[str, Any]:
        news = self._shared.tell()
        if (files := sharing.everything()) != self._files:
            news["files"], self._files = sharing.changes(self._files, files), files
        if self._warnings:
            news["warnings"] = [(str(each.message), each.category) for each in self._warnings]
            self._warnings.clear()
        if self._logs:
            news["logs"] = self._logs.copy()
            self._logs.clear()
        for name, stream in self._captured.items():
            if not stream.closed and stream.tell():
                news[name] = stream.getvalue()
                stream.seek(0)
                stream.truncate()
        return news

    def hear(self, news: dict[str, Any]) -> None:
        self._shared.hear(news)
        if "files" in news:
            for change in news["files"]:
                sharing.apply(change)
            self._files = sharing.everything()
        if "folder" in news:
            tree.working_folder = news["folder"]
            tree.make_folders(tree.working_folder)
        if "captured" in news:
            self._captured = {name: io.StringIO() for name in news["captured"]}
            for name in _OUTPUTS:
                vars(sys)[name] = self._captured.get(name) or vars(sys)[f"__{name}__"]
        if "warnings" in news:
            self._filter_warnings(*news["warnings"])
        if "logs" in news:
            while self._log_recorders:
                self._log_recorders.pop().stop()
            self._log_recorders = [
                logs.Recorder(name, level, self._logs) for name, level in news["logs"]
            ]
        if "environment" in news:
            for name in self._environment:
                os.environ.pop(name, None)
            self._environment = news["environment"]
            os.environ.update(self._environment)
        if "random" in news:
            random.setstate(news["random"])
        if "numpy.random" in news:
            __import__("numpy.random").random.set_state(news["numpy.random"])
        if "patches" in news:
            patches.apply(news["patches"])

    def _filter_warnings(self, is_recording: bool, filters: tuple[Any, ...]) -> None:
        """Puts the tests' filters before the code's own, where they would be in one process."""
        self._recording.close()
        if is_recording or filters:
            catching = warnings.catch_warnings(record=is_recording)
            recorded = self._recording.enter_context(catching)
            self._warnings = [] if recorded is None else recorded
            vars(warnings)["filters"][:0] = filters
