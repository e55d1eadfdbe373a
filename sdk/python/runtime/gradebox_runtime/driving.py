"""The driver's side of `exec`. A driver defines `drive(submission, input)`, which returns JSON."""

import sys
from collections.abc import Iterable
from enum import Enum
from json import dumps, loads
from typing import Any

from componentize_py_types import Err
from wit_world.imports import submission as host

from . import refusals, snapshots
from .relay import enums, errors, lending, replay
from .relay.patches import Mirror
from .relay.peer import Peer
from .relay.remote import Remote, RemoteGenerator, index_of, is_remote
from .relay.surroundings import DriverSurroundings

# The exceptions of these modules steer a test run, as `unittest.SkipTest` does.
_STEERING_MODULES = {"componentize_py_types", "driver", "gradebox_runtime", "pytest", "unittest"}


class Stopped(BaseException):
    """The submission is gone. No `except Exception` in a test can take this for an answer."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class Submission:
    """What a driver is given."""

    Stopped = Stopped
    Remote = Remote

    def __init__(self) -> None:
        self._mirror = Mirror()
        self._mirror.watch(sys, "stdin")
        self._public_paths: list[str] = []
        self._connection = _Connection(self._mirror, self._public_paths)

    def load(
        self, names: Iterable[str] | None = None, assume_imports: bool = False
    ) -> dict[str, Any]:
        """Imports the submission once, and gives its functions and classes by name.

        With `names` it gives those of them that exist, which may be any value but a module.
        """
        wanted = None if names is None else tuple(names)
        found = dict(self._connection.ask("load", wanted, assume_imports))
        if wanted is None:
            return {str(name): value for name, value in found.items() if is_remote(value)}
        return {name: found[name] for name in wanted if name in found}

    def run(self, stdin: str = "", assume_imports: bool = False) -> str:
        """Runs the submission as a program, and gives what it printed."""
        return str(self._connection.ask("run", stdin, assume_imports))

    def restart(self) -> None:
        """Goes back to before anything had run. Spent fuel stays spent."""
        host.restart()
        self._connection = _Connection(self._mirror, self._public_paths)

    @property
    def is_waiting(self) -> bool:
        """Whether the submission has called one of the driver's objects, and awaits the result."""
        return self._connection.recorder.is_paused

    def take_refusal(self) -> str | None:
        """Says what the driver has tried that the sandbox cannot do. Otherwise that ends it."""
        refusal, refusals.first = refusals.first, None
        return str(refusal) if refusal else None

    def mirror(self, target: Any, name: str) -> None:
        """Whatever later replaces this attribute of a module or class does so on both sides."""
        self._mirror.watch(target, name)

    def share_files(self, paths: Iterable[str]) -> None:
        """Gives the submission what is at these paths, as if every call named them."""
        self._public_paths += paths

    def share_generator(self, module: str) -> None:
        """Sends the state of `random` or of `numpy.random` along with the next call."""
        self._connection.surroundings.seeded.add(module)


class _Connection(Peer):
    """The driver's end, until the next restart. It trusts nothing that it reads."""

    def __init__(self, mirror: Mirror, public_paths: list[str]) -> None:
        super().__init__(follows_changes=False)
        self.surroundings = DriverSurroundings(mirror)
        self._public_paths = public_paths
        self.recorder = replay.Recorder(host.call, host.restart)
        self._remotes: dict[int, Remote] = {}
        self._lent: dict[int, Any] = {}

    def exchange(self, message: bytes) -> bytes:
        try:
            return self.recorder.exchange(message)
        except Err as error:
            raise Stopped(error.value.cause.name.lower(), error.value.detail) from None
        except replay.TooLongError:
            raise Stopped("memory", "it called back after too much data had crossed") from None

    def read_request(self, message: bytes, known: list[Any]) -> tuple[Any, ...]:
        try:
            operation, target, *arguments = super().read_request(message, known)
            if self._lent[id(target)] is target:
                return str(operation), target, *arguments
        except Exception:
            pass
        raise Stopped("crashed", "the submission's request cannot be read")

    def read_reply(self, message: bytes, known: list[Any]) -> tuple[bool, Any]:
        try:
            return super().read_reply(message, known)
        except Exception:
            raise Stopped("crashed", "the submission's reply cannot be read") from None

    def exception(self, outcome: str, detail: Any) -> BaseException:
        if outcome == "exited":
            return Stopped("exited", "the submission exited")
        if outcome == "refused":
            return Stopped("crashed", str(detail)[:500])
        if not _may_raise(detail[0]):
            raise TypeError("the submission may not raise this")
        return super().exception(outcome, detail)

    def perform(self, operation: str, *arguments: Any) -> Any:
        return lending.perform(operation, *arguments)

    def ending(self, error: BaseException) -> None:
        if isinstance(error, Stopped):
            raise error

    def refer(self, value: Any) -> Any:
        if is_remote(value):
            return "yours", index_of(value)
        if issubclass(type(value), type) and issubclass(value, BaseException):
            return "error", *errors.describe_class(value)
        if issubclass(type(value), Enum) and type(value).__module__ in lending.OWN_MODULES:
            return "member", type(value).__name__, value.name, enums.describe(type(value))
        if not (kind := lending.kind_of(value)):
            return "pickled", lending.pickled(value)
        self._lent[id(value)] = value
        return "lent", id(value), kind, getattr(value, "__name__", "") if kind == "function" else ""

    def follow(self, reference: Any) -> Any:
        match reference:
            case "yours", int(index):
                return self._lent[index]
            case "error", str(module), str(name), tuple(bases):
                # The prompt's own classes are defined on both sides.
                own = errors.find_class("__main__" if module == "submission" else module, name)
                if own and _may_raise(own):
                    return own
                return errors.imitate_class(module, name, tuple(filter(_may_raise, bases)))
            case "coroutine", int(index):
                return self._awaited(Remote(self.ask, index, False))
            case "member", str(name), str(member), tuple(otherwise):
                found = enums.find("__main__", name, member)
                return self.follow(otherwise) if found is None else found
            case "object" | "generator" as kind, int(index), bool(has_equality):
                if index not in self._remotes:
                    handle = Remote if kind == "object" else RemoteGenerator
                    self._remotes[index] = handle(self.ask, index, has_equality)
                return self._remotes[index]
        raise ValueError("this is no reference")

    async def _awaited(self, coroutine: Remote) -> Any:
        return self.ask("await", coroutine)

    def tell(self, values: Any) -> dict[str, Any]:
        # A reply names no files, since the submission could have a mock echo any path.
        given = values[2:] if values[0] in ("call", "set") else ()
        return self.surroundings.tell((given, self._public_paths))

    def hear(self, news: dict[str, Any]) -> None:
        self.surroundings.hear(news)


def _may_raise(kind: Any) -> bool:
    """`StopIteration` would end a loop in a test quietly, as if it had finished."""
    return (
        issubclass(kind, Exception)
        and not issubclass(kind, StopIteration | StopAsyncIteration)
        and _STEERING_MODULES.isdisjoint(base.__module__.partition(".")[0] for base in kind.__mro__)
    )


_driver: dict[str, Any] = {"__name__": "driver"}
_failure: BaseException | None = None


def prepare(source: str) -> None:
    """Runs the driver's top level. The host keeps a snapshot of the result."""
    global _failure  # noqa: PLW0603 - an instance has one driver
    try:
        exec(compile(source, "driver.py", "exec", dont_inherit=True), _driver)
    except BaseException as error:
        _failure = error
    snapshots.prepare()


def drive(given: str) -> str:
    if _failure:
        raise _failure
    return dumps(_driver["drive"](Submission(), loads(given)), allow_nan=False)
