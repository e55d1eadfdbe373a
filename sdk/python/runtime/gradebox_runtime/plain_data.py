"""How values cross between the two sides of `exec`: as JSON that keeps Python's plain types.

Reading it makes nothing but those types, whatever the other side has sent. An instance of a
subclass crosses as its base type, so no method of its own comes along.
"""

import math
import re
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import chain
from json import JSONDecoder, JSONEncoder
from pathlib import Path, PurePath
from typing import Any

from .relay import arrays

# A test may replace the functions of `json`, so they are not looked up there.
_encode = JSONEncoder(separators=(",", ":"), check_circular=False).encode
_decode = JSONDecoder().decode

_SCALARS = frozenset((type(None), bool, str))

# A list is equal to another that holds the very same NaN, so these modules' NaNs stay theirs.
_OWNERS_OF_NAN = ("numpy", "math")

# The classes that cross as values, and that a `defaultdict` may have as its factory.
_CLASSES = {
    kind.__name__: kind
    for kind in (bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict)
}

_MUTABLE = frozenset(
    ("list", "dict", "set", "deque", "bytearray", "array", "ndarray"),
) | {"Counter", "OrderedDict", "defaultdict", "SortedDict"}


def _flat(mapping: Any) -> Iterable[Any]:
    return chain.from_iterable(mapping.items())


def _paired(parts: tuple[Any, ...]) -> dict[Any, Any]:
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _clock_parts(value: datetime | time) -> tuple[Any, ...]:
    """A time zone crosses as the offset and the name that it has at this moment."""
    offset = value.utcoffset()
    zone = None if offset is None else timezone(offset, value.tzname() or "")
    return value.hour, value.minute, value.second, value.microsecond, zone


@cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, rename=True)


def _factory(value: Any) -> Any:
    return value if any(value is kind for kind in _CLASSES.values()) else None


def _sorted_dict(is_in_natural_order: bool, *parts: Any) -> Any:
    """A function that orders the keys cannot cross, so a plain dict keeps their order instead."""
    kind = getattr(sys.modules.get("sortedcontainers"), "SortedDict", dict)
    return kind(_paired(parts)) if is_in_natural_order else _paired(parts)


type _Split = Callable[[Any], Iterable[Any]]

# For each type, how a value is split into parts, and how it is made from them.
_FORMS: dict[type, tuple[_Split, Callable[..., Any]]] = {
    list: (list, lambda *items: list(items)),
    tuple: (tuple, lambda *items: items),
    set: (list, lambda *items: set(items)),
    frozenset: (list, lambda *items: frozenset(items)),
    deque: (lambda it: (it.maxlen, *it), lambda most, *items: deque(items, most)),
    dict: (_flat, lambda *parts: _paired(parts)),
    Counter: (_flat, lambda *parts: Counter(_paired(parts))),
    OrderedDict: (_flat, lambda *parts: OrderedDict(_paired(parts))),
    defaultdict: (
        lambda it: (_factory(it.default_factory), *_flat(it)),
        lambda factory, *parts: defaultdict(_factory(factory), _paired(parts)),
    ),
    type({}.keys()): (list, lambda *keys: dict.fromkeys(keys).keys()),
    type({}.items()): (chain.from_iterable, lambda *parts: _paired(parts).items()),
    int: (lambda it: [hex(it)], lambda digits: int(digits, 16)),
    bytes: (lambda it: [it.hex()], bytes.fromhex),
    bytearray: (lambda it: [it.hex()], bytearray.fromhex),
    array: (lambda it: (it.typecode, *it), lambda code, *items: array(code, items)),
    complex: (lambda it: (it.real, it.imag), complex),
    range: (lambda it: (it.start, it.stop, it.step), range),
    slice: (lambda it: (it.start, it.stop, it.step), slice),
    Fraction: (lambda it: (it.numerator, it.denominator), Fraction),
    Decimal: (lambda it: [str(it)], Decimal),
    PurePath: (lambda it: [str(it)], Path),
    re.Pattern: (lambda it: (it.pattern, it.flags), re.compile),
    date: (lambda it: (it.year, it.month, it.day), date),
    datetime: (lambda it: (it.year, it.month, it.day, *_clock_parts(it)), datetime),
    time: (_clock_parts, time),
    timedelta: (lambda it: (it.days, it.seconds, it.microseconds), timedelta),
    timezone: (lambda it: (it.utcoffset(None), it.tzname(None)), timezone),
}

_MAKERS: dict[str, Callable[..., Any]] = {
    **{kind.__name__: make for kind, (_, make) in _FORMS.items()},
    "class": _CLASSES.__getitem__,
    "namedtuple": lambda name, fields, *items: _named_tuple(name, fields)(*items),
    "nan": lambda owner: getattr(sys.modules.get(_OWNERS_OF_NAN[owner]), "nan", math.nan),
    "SortedDict": _sorted_dict,
    "ndarray": arrays.make,
    "generic": lambda *parts: arrays.make(*parts)[()],
}

# These classes of packages, by top-level module and name. They are equal to what they cross as.
_PACKAGE_FORMS: dict[tuple[str, str], tuple[str, _Split]] = {
    ("numpy", "ndarray"): ("ndarray", arrays.split),
    ("numpy", "generic"): ("generic", arrays.split),
    ("sortedcontainers", "SortedDict"): ("SortedDict", lambda it: (not it.key, *_flat(it))),
    ("sortedcontainers", "SortedList"): ("list", list),
    ("sortedcontainers", "SortedSet"): ("set", list),
}


def _named_parts(value: Any) -> tuple[Any, ...]:
    return type(value).__name__, tuple(value._fields), *value


@cache
def _form_of(kind: type) -> tuple[str, _Split] | None:
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return "namedtuple", _named_parts
    # numpy's scalars inherit from `float` and `str` too, and those come later in this order.
    for base in kind.__mro__:
        if base in _FORMS:
            return base.__name__, _FORMS[base][0]
        if form := _PACKAGE_FORMS.get((str(base.__module__).partition(".")[0], base.__name__)):
            return form
    return None


def _needs_no_writing(items: list[Any]) -> bool:
    """Most large arguments are flat, and this is much faster than a call for each item."""
    kinds = set(map(type, items))
    if kinds == {int}:
        return bool(max(items).bit_length() <= 64 and min(items).bit_length() <= 64)
    return kinds <= _SCALARS or (kinds == {float} and not math.isnan(sum(items)))


def _written_nan(value: float) -> Any:
    for index, owner in enumerate(_OWNERS_OF_NAN):
        if value is getattr(sys.modules.get(owner), "nan", None):
            return ["nan", index]
    return value


def dumps(value: Any, refer: Callable[[Any], Any], known: list[Any] | None = None) -> bytes:
    """`refer` gives plain data to stand for any other kind of object.

    Each mutable container is added to `known`, and one that is there already crosses as its index.
    The reader keeps the same list, so both sides can tell which container is meant.
    """
    containers = [] if known is None else known
    indices = {id(container): index for index, container in enumerate(containers)}

    def write(value: Any) -> Any:
        kind: Any = type(value)
        if kind in _SCALARS or (kind is int and value.bit_length() <= 64):
            return value
        if kind is float:
            return value if value == value else _written_nan(value)
        if id(value) in indices:
            return ["known", indices[id(value)]]
        if not (form := _form_of(kind)):
            if issubclass(kind, float | str):
                return value
            if kind is type and _factory(value):
                return ["class", value.__name__]
            return ["object", write(refer(value))]
        name, parts = form[0], list(form[1](value))
        is_flat = len(parts) > 8 and _needs_no_writing(parts)
        written = [name, *(parts if is_flat else [write(part) for part in parts])]
        if name in _MUTABLE:
            indices[id(value)] = len(containers)
            containers.append(value)
        return written

    return _encode(write(value)).encode()


def loads(data: bytes, follow: Callable[[Any], Any], known: list[Any] | None = None) -> Any:
    """`follow` gives the object that some plain data stands for. `known` is as in `dumps`."""
    containers = [] if known is None else known

    def read(node: list[Any]) -> Any:
        name, parts = node[0], [read(part) if type(part) is list else part for part in node[1:]]
        if name == "known":
            return containers[parts[0]]
        if name == "object":
            return follow(*parts)
        value = _MAKERS[name](*parts)
        if name in _MUTABLE:
            containers.append(value)
        return value

    root = _decode(data.decode())
    return read(root) if type(root) is list else root


def contents(container: Any) -> tuple[Any, ...]:
    """Lists what a mutable container holds, with a dict's keys and values in turn."""
    if isinstance(container, dict):
        return tuple(_flat(container))
    if arrays.is_array(container):
        return arrays.split(container)
    return tuple(container)


def refill(container: Any, items: tuple[Any, ...]) -> None:
    """Makes `container` hold `items`, which `contents` listed."""
    if arrays.is_array(container):
        container[...] = arrays.make(*items).reshape(container.shape)
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in _paired(items).items():
            container[key] = value
    elif hasattr(container, "update"):
        container.update(items)
    else:
        container.extend(items)
