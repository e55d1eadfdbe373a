"""The mutable containers that both sides of `exec` hold on to from one call to the next.

A container crosses as a copy. If the submission keeps one, as when it returns a list that it will
read again, then each side sends the other its later changes.
"""

import operator
from array import array
from sys import getrefcount
from typing import Any

from .. import plain_data
from . import arrays

# Every message compares the kept containers with what they held. After this many items in all,
# which cost about a tenth of the default fuel, they become plain copies.
_MOST_WORK = 25_000_000

# What it costs to visit a container, and to send one of its items, in items compared.
_WORK_PER_CONTAINER = 20
_WORK_PER_SENT_ITEM = 4

type Changes = tuple[tuple[int, tuple[Any, ...]], ...]


def changes_since(before: list[tuple[Any, ...]], containers: list[Any], first: int = 0) -> Changes:
    """Returns the new contents of each container that has changed, with its index from `first`."""
    states = zip(containers, before, map(plain_data.contents, containers), strict=True)
    return tuple(
        (index, new)
        for index, (container, old, new) in enumerate(states, first)
        if not _are_alike(container, old, new)
    )


def _are_alike(container: Any, old: tuple[Any, ...], new: tuple[Any, ...]) -> bool:
    # An array of numbers makes new objects whenever it is read, so it is compared by value.
    if type(container) is array or (arrays.is_array(container) and not container.dtype.hasobject):
        return old == new
    return len(old) == len(new) and all(map(operator.is_, old, new, strict=True))


def still_held(known: list[Any], first: int) -> list[int]:
    """Lets go of each container from `first` on that only `known` holds, and lists the others."""
    held = []
    # A container comes after its items, so letting go of it first frees those that only it held.
    for index in range(len(known) - 1, first - 1, -1):
        if getrefcount(known[index]) > 2:
            held.append(index)
        else:
            known[index] = None
    return held


def _size(container: Any) -> int:
    return int(container.size) if arrays.is_array(container) else len(container)


class KeptContainers:
    def __init__(self) -> None:
        self.containers: list[Any] = []
        self._contents: list[tuple[Any, ...]] = []
        self._work = 0

    @property
    def is_over_budget(self) -> bool:
        return self._work > _MOST_WORK

    def missing(self, known: list[Any], indices: list[int]) -> tuple[int, ...]:
        """Returns those of `indices` whose containers in `known` are not kept yet."""
        kept = set(map(id, self.containers)) if indices else ()
        return tuple(index for index in indices if id(known[index]) not in kept)

    def add(self, containers: list[Any]) -> None:
        self.containers += containers
        self._contents += map(plain_data.contents, containers)

    def drop_unused(self) -> list[int]:
        """Forgets each unchanged container that nothing else on this side holds, and lists them."""
        unused = []
        for index in range(len(self.containers)):
            is_held = getrefcount(self.containers[index]) > 2
            if not (is_held or changes_since([self._contents[index]], [self.containers[index]])):
                # Its items may be next, and must not be held by it.
                self.containers[index], self._contents[index] = None, ()
                unused.append(index)
        self.drop(unused)
        return unused

    def drop(self, indices: list[int]) -> None:
        for index in reversed(indices):
            del self.containers[index], self._contents[index]

    def clear(self) -> None:
        self.containers, self._contents = [], []

    def changes(self) -> Changes:
        """Returns what has changed since the last `settle`."""
        if not self.containers:
            return ()
        changes = changes_since(self._contents, self.containers)
        self._work += sum(map(_size, self.containers)) + _WORK_PER_CONTAINER * len(self.containers)
        return changes

    def settle(self, changes: Changes) -> None:
        """Notes that both sides now have these changes."""
        for index, _ in changes:
            self._contents[index] = plain_data.contents(self.containers[index])
            self._work += _WORK_PER_SENT_ITEM * _size(self.containers[index])

    def take(self, changes: Changes) -> None:
        for index, items in changes:
            plain_data.refill(self.containers[index], items)
        self.settle(changes)
