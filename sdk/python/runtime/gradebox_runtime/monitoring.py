"""Watches for exceptions that only the sandbox causes, so that a script cannot swallow one."""

import sqlite3
import sys
from types import CodeType

from .refusals import refuse

# The first of the ids that the interpreter leaves free for any tool.
_TOOL = 3

_NARROW = "the sandbox's Python keeps sizes and indices in 32 bits"

# For each type of exception, the words that mark it as the sandbox's doing, with the reason.
_SIGNS: dict[type, dict[str, str]] = {
    OverflowError: dict.fromkeys(
        ("C ssize_t", "C size_t", "C long", "C unsigned long", "index-sized", "repetition number"),
        _NARROW,
    ),
    MemoryError: {"Parser stack overflowed": "the sandbox's parser nests less deeply than yours"},
    RecursionError: {"Stack overflow": "the sandbox's C stack may end sooner than yours"},
    ValueError: {"<= sys.maxsize": _NARROW},
    sqlite3.OperationalError: {
        "database is locked": "in the sandbox a database is locked while it has changes to commit",
        "unable to open database:": "SQLite cannot attach a file in the sandbox",
    },
}


def _on_raise(_code: CodeType, _offset: int, error: BaseException) -> None:
    if type(error) in _SIGNS and error.args and isinstance(message := error.args[0], str):
        for sign, reason in _SIGNS[type(error)].items():
            # A long long has 64 bits here too.
            if sign in message and "long long" not in message:
                refuse(f"{message}: {reason}")


def install() -> None:
    sys.monitoring.use_tool_id(_TOOL, "gradebox")
    sys.monitoring.register_callback(_TOOL, sys.monitoring.events.RAISE, _on_raise)
    sys.monitoring.set_events(_TOOL, sys.monitoring.events.RAISE)
