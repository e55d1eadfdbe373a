"""The `pytest` that tests import: its helpers and marks. `fixtures` and `runners` act on them."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, Self
from unittest import SkipTest

if TYPE_CHECKING:
    from approximation import Approximately
    from checks import BrokenError


class Failed(BaseException):
    """As in pytest, a test's own `except Exception` does not catch this."""


class Raises:
    """What `pytest.raises` returns. It is also what `with ... as` then gives."""

    value: Any

    def __init__(self, expected: Any, pattern: Any) -> None:
        self.expected, self.pattern = expected, pattern

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: Any, _traceback: object) -> bool:
        if kind is None:
            raise Failed(f"DID NOT RAISE {self.expected}")
        # A submission that has stopped is no `Exception`, and has raised nothing.
        if not (issubclass(kind, self.expected) and issubclass(kind, Exception)):
            return False
        self.type, self.value, self.typename = kind, error, kind.__name__
        return self.pattern is None or self.match(self.pattern)

    def match(self, pattern: Any) -> bool:
        if not re.search(pattern, str(self.value)):
            raise Failed(f"{str(self.value)!r:.100} does not match {pattern!r}")
        return True

    def errisinstance(self, kind: Any) -> bool:
        return isinstance(self.value, kind)


def raises(expected_exception: Any, *call: Any, **kwargs: Any) -> Raises:
    if not call:
        return Raises(expected_exception, kwargs.get("match"))
    with Raises(expected_exception, None) as caught:
        call[0](*call[1:], **kwargs)
    return caught


@contextmanager
def warns(expected_warning: Any = Warning, *, match: Any = None) -> Iterator[list[Any]]:
    with warnings.catch_warnings(record=True, action="always") as seen:
        yield seen
    messages = [str(each.message) for each in seen if issubclass(each.category, expected_warning)]
    if not any(match is None or re.search(match, message) for message in messages):
        raise Failed(f"DID NOT WARN {expected_warning}")


class Mark:
    def __init__(self, name: str, *args: Any, **kwargs: Any) -> None:
        self.name, self.args, self.kwargs = name, args, kwargs

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) != 1 or kwargs or not callable(args[0]):
            return Mark(self.name, *args, **kwargs)
        args[0].pytestmark = [*marks_on(args[0]), self]
        return args[0]

    def turns_the_test_off(self) -> bool:
        """A test that is expected to fail says nothing about the code."""
        if self.name not in ("skipif", "xfail"):
            return self.name == "skip"
        return bool(self.args[0] if self.args else self.kwargs.get("condition", True))


class Marks:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name)


def marks_on(marked: Any) -> list[Mark]:
    marks = getattr(marked, "pytestmark", [])
    return list(marks) if isinstance(marks, list | tuple) else [marks]


class Parameters:
    """What `pytest.param` returns."""

    def __init__(self, *values: Any, marks: Any = (), id: object = None) -> None:
        self.values, self.pytestmark = values, marks


class Fixture:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.function, self.name = function, options.get("name") or function.__name__
        self.is_automatic = bool(options.get("autouse"))
        self.is_shared = options.get("scope", "function") != "function"
        self.parameters = options.get("params")


def fixture(function: Any = None, **options: Any) -> Any:
    return Fixture(function, **options) if function else lambda it: Fixture(it, **options)


def fail(reason: str = "", pytrace: bool = True) -> NoReturn:
    raise Failed(reason)


def skip(reason: str = "", **_: object) -> NoReturn:
    raise SkipTest(reason)


def missing_from_pytest(name: str) -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(name)
    raise BrokenError(f"`pytest.{name}` is not available")


def pytest_module() -> ModuleType:
    module = ModuleType("pytest")
    vars(module).update(
        approx=Approximately,
        fail=fail,
        fixture=fixture,
        # The tests are run from here, where their results can be seen.
        main=lambda *_, **__: 0,
        mark=Marks(),
        param=Parameters,
        raises=raises,
        skip=skip,
        warns=warns,
        xfail=skip,
        __getattr__=missing_from_pytest,
    )
    return module
