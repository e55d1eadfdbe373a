"""The submission's side of `exec`. It can subvert all of this, and gains nothing by that."""

import asyncio
import copy
import itertools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pickle import loads as unpickle
from types import CoroutineType, GeneratorType, ModuleType
from typing import Any

from . import authors, programs, refusals
from .relay import borrowed, enums, errors, replay
from .relay.peer import Peer
from .relay.surroundings import SubmissionSurroundings


def receive(source: str) -> None:
    authors.source = source


def answer(packet: bytes) -> bytes:
    connection = _connection()
    return connection.player.play(packet, connection.serve)


@dataclass
class _Kept:
    """Marks a value that stays here even if it could be copied, as the class `bool` could."""

    value: Any


class _Connection(Peer):
    def __init__(self) -> None:
        super().__init__(follows_changes=True)
        self.player = replay.Player()
        self._surroundings = SubmissionSurroundings()
        self._objects: list[Any] = []
        self._indices: dict[int, int] = {}
        self._borrowed: dict[int, borrowed.Borrowed] = {}

    def exchange(self, message: bytes) -> bytes:
        return self.player.exchange(message)

    def perform(self, operation: str, *arguments: Any) -> Any:
        return _OPERATIONS[operation](*arguments)

    def ending(self, error: BaseException) -> tuple[str, Any] | None:
        if isinstance(error, replay.Paused):
            raise error
        if isinstance(error, SystemExit):
            return "exited", None
        if isinstance(error, refusals.UnsupportedError):
            return "refused", str(error)
        return None

    def refer(self, value: Any) -> Any:
        if isinstance(value, borrowed.Borrowed):
            return "yours", value.__position__
        if _is_exception_class(value):
            return "error", *errors.describe_class(value)
        if type(value) is _Kept:
            value = value.value
        index = self._indices.setdefault(id(value), len(self._objects))
        if index == len(self._objects):
            self._objects.append(value)
        if type(value) is CoroutineType:
            return "coroutine", index
        has_equality = any("__eq__" in vars(base) for base in type(value).__mro__[:-1])
        reference = "generator" if type(value) is GeneratorType else "object", index, has_equality
        if isinstance(value, Enum):
            return "member", type(value).__name__, str(value.name), reference
        return reference

    def follow(self, reference: Any) -> Any:
        match reference:
            case "yours", index:
                return self._objects[index]
            case "pickled", data:
                return unpickle(data)
            case "member", name, member, members:
                found = enums.find("submission", name, member)
                return enums.imitate(name, members)[member] if found is None else found
            case "error", module, name, bases:
                is_own = module in ("__main__", "tests")
                kind = errors.find_class("submission" if is_own else module, name)
                return kind or errors.imitate_class(module, name, bases)
        _, index, kind, name = reference
        if index not in self._borrowed:
            self._borrowed[index] = borrowed.CLASSES[kind](self.ask, index)
            if name:
                vars(self._borrowed[index]).update(__name__=name)
        return self._borrowed[index]

    def tell(self, _values: Any) -> dict[str, Any]:
        return self._surroundings.tell()

    def hear(self, news: dict[str, Any]) -> None:
        self._surroundings.hear(news)


_connection = cache(_Connection)


def _is_exception_class(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, BaseException)


@cache
def _imported(assume_imports: bool) -> dict[str, Any]:
    return programs.execute("submission", assume_imports)


def _load(names: tuple[str, ...] | None, assume_imports: bool) -> dict[str, Any]:
    scope = _imported(assume_imports)
    if names is None:
        return {name: _Kept(value) for name, value in scope.items() if callable(value)}
    return {
        name: _Kept(value) if callable(value) and not _is_exception_class(value) else value
        for name, value in scope.items()
        if name in names and not isinstance(value, ModuleType)
    }


def _run(given: str, assume_imports: bool) -> str:
    printed: list[bytes] = []
    programs.run(given, printed.append, assume_imports)
    return b"".join(printed).decode(errors="replace")


_event_loop = cache(asyncio.Runner)

_OPERATIONS: dict[str, Callable[..., Any]] = {
    "load": _load,
    "run": _run,
    "call": lambda function, args, kwargs: function(*args, **kwargs),
    "await": lambda coroutine: _event_loop().run(coroutine),
    "get": getattr,
    "set": setattr,
    "delete": delattr,
    "next": lambda iterator: tuple(itertools.islice(iterator, 1)),
    "enter": lambda manager: manager.__enter__(),
    "exit": lambda manager: manager.__exit__(None, None, None),
    "operate": lambda name, *operands: getattr(operator, f"__{name}__")(*operands),
    **{
        each.__name__: each
        for each in (bool, copy.deepcopy, hash, isinstance, len, list, repr, str)
    },
}
