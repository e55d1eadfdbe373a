"""How an exception crosses: as its class, its text, and whatever simple data it holds."""

import sys
from contextlib import suppress
from typing import Any

_MOST_TEXT = 10_000

# The built-in exceptions keep these outside their `__dict__`.
_SLOTS = ("errno", "strerror", "filename", "filename2", "name", "msg", "lineno", "reason")


def describe(error: BaseException) -> tuple[Any, ...]:
    slots = {name: getattr(error, name) for name in _SLOTS if hasattr(type(error), name)}
    attributes = {name: value for name, value in slots.items() if value is not None} | vars(error)
    text = str(error)[:_MOST_TEXT]
    return (
        type(error),
        text,
        error.args if is_simple(error.args) else (text,),
        tuple(item for item in attributes.items() if is_simple(item)),
    )


def is_simple(value: Any) -> bool:
    if type(value) in (list, tuple):
        return all(map(is_simple, value))
    return value is None or type(value) in (bool, int, float, str, bytes)


def rebuild(kind: Any, text: str, args: tuple[Any, ...], attributes: Any) -> BaseException:
    """Does not run the class's `__init__`, whose arguments are not known."""
    if not (issubclass(kind, BaseException) and type(text) is str):
        raise TypeError("this is no exception")
    if issubclass(kind, BaseExceptionGroup):
        return ExceptionGroup(text, [Exception(text)])

    def instance(kind: Any) -> BaseException:
        error: BaseException = kind.__new__(kind)
        error.args = args
        for name, value in attributes:
            with suppress(AttributeError):
                if not name.startswith("_"):
                    setattr(error, name, value)
        return error

    with suppress(Exception):
        if str(error := instance(kind)) == text:
            return error
    return instance(type(kind.__name__, (kind,), {"__str__": lambda _: text}))


def describe_class(kind: type) -> tuple[Any, ...]:
    bases = tuple(base for base in kind.__bases__ if issubclass(base, BaseException))
    return str(kind.__module__), kind.__name__, bases


def find_class(module: str, name: str) -> type[BaseException] | None:
    """Imports nothing, since code that names a class has already imported it."""
    kind = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    return kind if isinstance(kind, type) and issubclass(kind, BaseException) else None


_imitations: dict[tuple[Any, ...], type] = {}


def imitate_class(module: str, name: str, bases: tuple[type, ...]) -> type:
    """Makes a class to stand for one that only the other side has, or may have."""
    key = (module, name, bases)
    if key not in _imitations:
        if not all(issubclass(base, BaseException) for base in bases):
            raise TypeError("this is no exception")
        try:
            _imitations[key] = type(name, bases or (Exception,), {"__module__": "submission"})
        except TypeError:
            # Two bases may have become the same class here.
            _imitations[key] = imitate_class(module, name, bases[:1]) if bases[1:] else Exception
    return _imitations[key]
