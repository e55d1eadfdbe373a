"""Gives the answers of a 64-bit Python, although this one has 32 bits."""

import builtins
import csv
import itertools
import re
import sys
from compression._common import _streams
from types import SimpleNamespace
from typing import Any

from . import hashes, layouts, ranges

_NARROW = sys.maxsize
_field_size_limit = csv.field_size_limit
_islice = itertools.islice

_LENGTH_OF_RANGE = re.compile(r"(?:len\(|=)\s*range\(")
_SEARCH_OF_RANGE = re.compile(r"(?:bisect\w*\(|=)\s*range\(")
_HASH = re.compile(r"\bhash\b")


def _slice(iterable: Any, /, *bounds: Any) -> Any:
    """No program has the fuel to take 2³¹ items, so that many can stand for more."""
    return _islice(iterable, *(min(n, _NARROW) if isinstance(n, int) else n for n in bounds))


def install() -> None:
    vars(sys).update(maxsize=(1 << 63) - 1)
    # These two are given `sys.maxsize` to mean no limit, and pass it to C.
    vars(_streams).update(sys=SimpleNamespace(maxsize=_NARROW))
    vars(csv).update(
        field_size_limit=lambda *limit: _field_size_limit(*(min(n, _NARROW) for n in limit))
    )
    hashes.install()
    layouts.install()
    ranges.install()


def adapt_to(source: str) -> None:
    """Replaces these functions only for code that may need it, since the new ones are slower."""
    if "range(" in source and _LENGTH_OF_RANGE.search(source):
        vars(builtins).update(len=ranges.length)
    if "bisect" in source and _SEARCH_OF_RANGE.search(source):
        ranges.widen_bisect()
    if "islice" in source:
        vars(itertools).update(islice=_slice)
    if "hash" in source and _HASH.search(source):
        vars(builtins).update(hash=hashes.hash_for_caller)
