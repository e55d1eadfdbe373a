"""The lists, dicts and sets that both sides of `exec` hold on to from one call to the next.

A container crosses as a copy. If the submission keeps one, as when it returns a list that it will
read again, then each side sends the other its later changes.
"""

import operator
from typing import Any

from .. import plain_data

FOLLOWED = (list, dict, set)

# Every message compares these with what they held, so only a few small ones are followed.
_MOST_CONTAINERS = 64
_MOST_ITEMS = 2000

type Changes = tuple[tuple[int, tuple[Any, ...]], ...]


def changes_since(before: list[tuple[Any, ...]], containers: list[Any], first: int = 0) -> Changes:
    """Returns the new contents of each container that has changed, with its index from `first`."""
    pairs = zip(before, map(plain_data.contents, containers), strict=True)
    return tuple(
        (index, new)
        for index, (old, new) in enumerate(pairs, first)
        if len(old) != len(new) or not all(map(operator.is_, old, new, strict=True))
    )


class KeptContainers:
    def __init__(self) -> None:
        self.containers: list[Any] = []
        self._contents: list[tuple[Any, ...]] = []

    def have_room_for(self, containers: list[Any]) -> bool:
        return (
            len(self.containers) + len(containers) <= _MOST_CONTAINERS
            and all(isinstance(each, FOLLOWED) for each in containers)
            and sum(map(len, containers)) + sum(map(len, self._contents)) <= _MOST_ITEMS
        )

    def add(self, containers: list[Any]) -> None:
        self.containers += containers
        self._contents += map(plain_data.contents, containers)

    def outgoing(self) -> Changes:
        changes = changes_since(self._contents, self.containers)
        for index, items in changes:
            self._contents[index] = items
        return changes

    def take(self, changes: Changes) -> None:
        for index, items in changes:
            plain_data.refill(self.containers[index], items)
            self._contents[index] = plain_data.contents(self.containers[index])
