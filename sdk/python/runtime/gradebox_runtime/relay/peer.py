"""One end of the conversation. Each end can make a request, also while it serves the other's."""

import re
from abc import ABC, abstractmethod
from typing import Any

from .. import plain_data
from . import errors
from .kept import KeptContainers, changes_since, still_held

# The first byte of a message says which it is.
REQUEST, REPLY = b"?", b"="

# The submission puts this before a message to which it needs an answer. See `replay`.
PAUSED = b"!"

# The driver's request may start with the indices of the kept containers that it no longer holds.
_DROPPED = re.compile(rb"[0-9 ]+")

type News = dict[str, Any]


class Peer(ABC):
    def __init__(self, follows_changes: bool) -> None:
        """With `follows_changes`, this side tells the other of the containers that it keeps."""
        self._kept, self._follows_changes = KeptContainers(), follows_changes
        self._open_requests = 0

    @abstractmethod
    def exchange(self, message: bytes) -> bytes:
        """Sends a message, and returns the next one from the other side."""

    @abstractmethod
    def perform(self, operation: str, *arguments: Any) -> Any:
        """Does what the other side has asked for."""

    @abstractmethod
    def refer(self, value: Any) -> Any:
        """Returns plain data that stands for an object which cannot be copied."""

    @abstractmethod
    def follow(self, reference: Any) -> Any:
        """Returns the object for what the other side's `refer` gave."""

    @abstractmethod
    def tell(self, values: Any) -> News:
        """Returns what has changed around this side, to be sent along with `values`."""

    @abstractmethod
    def hear(self, news: News) -> None:
        """Takes in what the other side's `tell` gave."""

    @abstractmethod
    def ending(self, error: BaseException) -> tuple[str, Any] | None:
        """Returns the outcome for an exception that must not cross as one."""

    def ask(self, *request: Any) -> Any:
        # Dropping moves the other containers, so it is done only between calls, and said first.
        may_drop = not (self._follows_changes or self._open_requests)
        dropped = b"".join(b"%d " % each for each in self._kept.drop_unused()) if may_drop else b""
        known = self._kept.containers.copy()
        kept_count = len(known)
        written, added = self._write(request, known)
        news = self._keeping(known, added)
        message = REQUEST + dropped + self._with_news(written, request, known, news)
        self._open_requests += 1
        try:
            while (message := self.exchange(message)).startswith(REQUEST):
                message = self.serve(message)
        finally:
            self._open_requests -= 1
        known += self._kept.containers[kept_count:]
        has_raised, value = self.read_reply(message, known)
        if has_raised:
            raise value
        return value

    def serve(self, message: bytes) -> bytes:
        """Replies with the outcome, and with what the request changed in its arguments."""
        if self._follows_changes and (dropped := _DROPPED.match(message, 1)):
            self._kept.drop(list(map(int, dropped[0].split())))
            message = REQUEST + message[dropped.end() :]
        known = self._kept.containers.copy()
        first = len(known)
        written, added = self._answer(message, known)
        if not self._follows_changes:
            news = self._keeping(known, added)
        elif self._open_requests or not self._kept.is_over_budget:
            # Only `known` is left of the request and the reply, so any other holder is the code's.
            news = self._keeping(known, still_held(known, first))
        else:
            news = {"forgets": True} if self._kept.containers else {}
        return REPLY + self._with_news(written, ("reply",), known, news)

    def _answer(self, message: bytes, known: list[Any]) -> tuple[bytes, list[int]]:
        first = len(known)
        request = self.read_request(message, known)
        given = known[first:]
        before = list(map(plain_data.contents, given))
        try:
            outcome = "returned", self.perform(*request)
        except BaseException as error:
            outcome = self.ending(error) or ("raised", errors.describe(error))
        known += self._kept.containers[first:]
        shared = len(known)
        try:
            return self._write((*outcome, changes_since(before, given, first)), known)
        except Exception as error:
            del known[shared:]
            failure = "raised", errors.describe(error), ()
            return b"\t" + plain_data.dumps(failure, self.refer, known), []

    def read_request(self, message: bytes, known: list[Any]) -> tuple[Any, ...]:
        request, news = self._read(message, known)
        self._update_kept(news, known)
        return request

    def read_reply(self, message: bytes, known: list[Any]) -> tuple[bool, Any]:
        """Returns whether the request raised an exception, and that or its result."""
        (outcome, value, changes), news = self._read(message, known)
        for index, items in changes:
            plain_data.refill(known[index], items)
        self._update_kept(news, known)
        if outcome == "returned":
            return False, value
        return True, self.exception(outcome, value)

    def exception(self, _outcome: str, detail: Any) -> BaseException:
        return errors.rebuild(*detail)

    def _write(self, values: tuple[Any, ...], known: list[Any]) -> tuple[bytes, list[int]]:
        """Writes the kept containers' changes and `values`, and lists what those changes put in."""
        first = len(known)
        changes = self._kept.changes()
        head = plain_data.dumps(changes, self.refer, known) if changes else b""
        added = list(range(first, len(known)))
        # JSON has no raw tab, so one can separate the parts of a message.
        written = head + b"\t" + plain_data.dumps(values, self.refer, known)
        self._kept.settle(changes)
        return written, added

    def _keeping(self, known: list[Any], indices: list[int]) -> News:
        new = self._kept.missing(known, indices)
        return {"keeps": new} if new else {}

    def _with_news(self, written: bytes, values: Any, known: list[Any], news: News) -> bytes:
        """The news is gathered last, so that none is lost with a body that cannot be written."""
        self._update_kept(news, known)
        news |= self.tell(values)
        return written + b"\t" + plain_data.dumps(news, self.refer) if news else written

    def _update_kept(self, news: News, known: list[Any]) -> None:
        if "keeps" in news:
            self._kept.add([known[index] for index in news["keeps"]])
        if "forgets" in news:
            self._kept.clear()

    def _read(self, message: bytes, known: list[Any]) -> tuple[tuple[Any, ...], News]:
        head, body, *rest = message[1:].split(b"\t")
        if head:
            self._kept.take(plain_data.loads(head, self.follow, known))
        values = tuple(plain_data.loads(body, self.follow, known))
        if not rest:
            return values, {}
        news = plain_data.loads(rest[0], self.follow)
        self.hear(news)
        return values, news
