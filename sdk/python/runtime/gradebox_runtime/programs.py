"""Runs a submission's source, as a module or as a program."""

import atexit
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, NoReturn

from . import authors, word_size
from .concurrency import scheduler
from .filesystem import descriptors, streams
from .filesystem.descriptors import OpenFile
from .filesystem.tree import File
from .relay import assumed_imports


def execute(name: str, assume_imports: bool) -> dict[str, Any]:
    word_size.adapt_to(authors.source)
    code = compile(authors.source, "submission.py", "exec", dont_inherit=True)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = "submission.py"
    if assume_imports:
        assumed_imports.provide(code, vars(module))
    exec(code, vars(module))
    return vars(module)


class _Exit(BaseException):
    """`os._exit` was called, so nothing more is flushed or run."""


def _exit_at_once(status: int) -> NoReturn:
    raise _Exit(status)


def run(given: str, sink: Callable[[bytes], None], assume_imports: bool) -> None:
    """Runs the submission with `given` as its input. A status other than 0 raises `SystemExit`."""
    descriptors.table[0] = OpenFile(File(given.encode), can_read=True, can_write=False)
    descriptors.table[1] = OpenFile(File(), can_read=False, can_write=True, sink=sink)
    stdin, stdout = streams.open(0, closefd=False), streams.open(1, "w", closefd=False)
    vars(sys).update(stdin=stdin, __stdin__=stdin, stdout=stdout, __stdout__=stdout)
    vars(os).update(_exit=_exit_at_once)
    try:
        try:
            execute("__main__", assume_imports)
        except SystemExit as end:
            if end.code:
                raise
        _shut_down(stdout)
    except _Exit as end:
        if end.args[0]:
            raise SystemExit(*end.args) from None


def _shut_down(stdout: io.TextIOWrapper) -> None:
    """Does what the interpreter does at exit. Each step may print."""
    scheduler.finish()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, stdout):
        # The program may have closed or detached either one.
        with suppress(ValueError, AttributeError):
            stream.flush()
    # A writer of the program's own flushes when it is finalized. Freeing data would waste fuel.
    scope = vars(sys.modules["__main__"])
    for name in [name for name in scope if not name.startswith("__")]:
        if hasattr(type(scope[name]), "__del__"):
            scope[name] = None
    for stream in list(streams.writers):
        with suppress(ValueError, OSError):
            stream.flush()
