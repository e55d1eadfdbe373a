"""How values cross between the two sides of `exec`: as JSON that keeps Python's plain types.

Reading it makes nothing but those types, whatever the other side has sent. An instance of a
subclass crosses as its base type, so no method of its own comes along.
"""

import json
from collections import deque
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

_COLLECTIONS: dict[str, Any] = {
    kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)
}

_READERS: dict[str, Callable[..., Any]] = {
    "int": lambda digits: int(digits, 16),
    "bytes": bytes.fromhex,
    "bytearray": bytearray.fromhex,
    "complex": complex,
    "range": range,
    "Fraction": Fraction,
    "Decimal": Decimal,
}


def dumps(value: Any, refer: Callable[[Any], Any]) -> bytes:
    """`refer` gives plain data to stand for any other kind of object."""

    def write(value: Any) -> Any:
        match value:
            case int() if value.bit_length() > 64:
                return ["int", hex(value)]
            case None | bool() | int() | float() | str():
                return value
            case dict():
                return ["dict", *(write(part) for item in value.items() for part in item)]
            case bytes() | bytearray():
                return ["bytes" if isinstance(value, bytes) else "bytearray", value.hex()]
            case complex():
                return ["complex", value.real, value.imag]
            case range():
                return ["range", *map(write, (value.start, value.stop, value.step))]
            case Fraction():
                return ["Fraction", *map(write, (value.numerator, value.denominator))]
            case Decimal():
                return ["Decimal", str(value)]
        for name, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                return [name, *map(write, value)]
        return ["object", write(refer(value))]

    return json.dumps(write(value), separators=(",", ":")).encode()


def loads(data: bytes, follow: Callable[[Any], Any]) -> Any:
    """`follow` gives the object that some plain data stands for."""

    def read(node: Any) -> Any:
        if not isinstance(node, list):
            return node
        name, parts = node[0], [read(part) for part in node[1:]]
        if name in _COLLECTIONS:
            return _COLLECTIONS[name](parts)
        if name == "dict":
            return dict(zip(parts[::2], parts[1::2], strict=True))
        return follow(*parts) if name == "object" else _READERS[name](*parts)

    return read(json.loads(data))
