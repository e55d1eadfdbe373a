"""The submission's side of `exec`. It can subvert all of this, and gains nothing by that."""

import builtins
import io
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import plain_data

_source = ""
_objects: list[Any] = []


def receive(source: str) -> None:
    global _source  # noqa: PLW0603 - an instance has one submission
    _source = source


def answer(request: bytes) -> bytes:
    try:
        operation, *arguments = plain_data.loads(request, _objects.__getitem__)
        return plain_data.dumps(("returned", _OPERATIONS[operation](*arguments), None), _refer)
    except SystemExit:
        return plain_data.dumps(("exited", None, None), _refer)
    except BaseException as error:
        kind = next(k for k in type(error).__mro__ if getattr(builtins, k.__name__, None) is k)
        return plain_data.dumps(("raised", kind.__name__, str(error)[:500]), _refer)


def _refer(value: Any) -> tuple[int, str]:
    _objects.append(value)
    return len(_objects) - 1, f"{type(value).__name__} object"


def _execute(name: str) -> dict[str, Any]:
    module = sys.modules[name] = ModuleType(name)
    exec(compile(_source, "submission.py", "exec", dont_inherit=True), vars(module))
    return vars(module)


def _load() -> dict[str, Any]:
    return {name: value for name, value in _execute("submission").items() if callable(value)}


def _run(given: str) -> str:
    printed = io.BytesIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(given.encode()), encoding="utf-8")
    sys.stdout = kept = io.TextIOWrapper(printed, encoding="utf-8", write_through=True)
    _open_standard_streams_by_number(sys.stdin, kept)
    try:
        _execute("__main__")
    except SystemExit as end:
        if end.code:
            raise
    sys.stdout.flush()
    return printed.getvalue().decode(errors="replace")


def _open_standard_streams_by_number(stdin: io.TextIOWrapper, stdout: io.TextIOWrapper) -> None:
    """`open(0)` is a common way to read the input of a programming contest."""
    original = builtins.open

    def open_(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if file not in (0, 1):
            return original(file, mode, *args, **kwargs)
        stream = stdout if file else stdin
        return stream.buffer if "b" in mode else stream

    vars(builtins)["open"] = open_


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "load": _load,
    "run": _run,
    "call": lambda function, args, kwargs: function(*args, **kwargs),
    "get": getattr,
    "set": setattr,
    "list": list,
    "truth": bool,
}
