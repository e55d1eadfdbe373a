"""One end of the conversation. Each end can make a request, also while it serves the other's."""

from abc import ABC, abstractmethod
from sys import getrefcount
from typing import Any

from .. import plain_data
from . import errors
from .kept import FOLLOWED, KeptContainers, changes_since

# The first byte of a message says which it is.
REQUEST, REPLY = b"?", b"="

# The submission puts this before a message to which it needs an answer. See `replay`.
PAUSED = b"!"


def _is_kept(outcome: tuple[str, Any], given: list[Any], references: int) -> bool:
    """Whether something now holds the result, or one of `given`, which had so many references."""
    is_returned = id(outcome[1]) in map(id, given)
    if sum(map(getrefcount, given)) > references + is_returned:
        return True
    # `outcome` holds one reference to the result, and passing it on makes another.
    return not is_returned and isinstance(outcome[1], FOLLOWED) and getrefcount(outcome[1]) > 2


class Peer(ABC):
    def __init__(self, follows_changes: bool) -> None:
        """With `follows_changes`, this side tells the other of the containers that it keeps."""
        self._kept, self._follows_changes = KeptContainers(), follows_changes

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
    def tell(self, values: Any) -> dict[str, Any]:
        """Returns what has changed around this side, to be sent along with `values`."""

    @abstractmethod
    def hear(self, news: dict[str, Any]) -> None:
        """Takes in what the other side's `tell` gave."""

    @abstractmethod
    def ending(self, error: BaseException) -> tuple[str, Any] | None:
        """Returns the outcome for an exception that must not cross as one."""

    def ask(self, *request: Any) -> Any:
        known = self._kept.containers.copy()
        body = plain_data.dumps(request, self.refer, known)
        message = REQUEST + self._with_news(body, request, {})
        while (message := self.exchange(message)).startswith(REQUEST):
            message = self.serve(message)
        has_raised, value = self.read_reply(message, known)
        if has_raised:
            raise value
        return value

    def serve(self, message: bytes) -> bytes:
        """Replies with the outcome, and with what the request changed in its arguments."""
        known = self._kept.containers.copy()
        first = len(known)
        request = self.read_request(message, known)
        given = known[first:]
        before = list(map(plain_data.contents, given))
        references = sum(map(getrefcount, given))
        try:
            outcome = "returned", self.perform(*request)
        except BaseException as error:
            outcome = self.ending(error) or ("raised", errors.describe(error))
        is_kept = self._follows_changes and _is_kept(outcome, given, references)
        changes = changes_since(before, given, first)
        try:
            body = plain_data.dumps((*outcome, changes), self.refer, known)
        except Exception as error:
            body = plain_data.dumps(("raised", errors.describe(error), ()), self.refer)
            is_kept = False
        crossed = known[first:]
        if not (is_kept and crossed and self._kept.have_room_for(crossed)):
            return REPLY + self._with_news(body, outcome, {})
        reply = REPLY + self._with_news(body, outcome, {"keeps_from": first})
        self._kept.add(crossed)
        return reply

    def read_request(self, message: bytes, known: list[Any]) -> tuple[Any, ...]:
        return self._read(message, known)[0]

    def read_reply(self, message: bytes, known: list[Any]) -> tuple[bool, Any]:
        """Returns whether the request raised an exception, and that or its result."""
        (outcome, value, changes), news = self._read(message, known)
        for index, items in changes:
            plain_data.refill(known[index], items)
        if "keeps_from" in news:
            self._kept.add(known[news["keeps_from"] :])
        if outcome == "returned":
            return False, value
        return True, self.exception(outcome, value)

    def exception(self, _outcome: str, detail: Any) -> BaseException:
        return errors.rebuild(*detail)

    def _with_news(self, body: bytes, values: Any, news: dict[str, Any]) -> bytes:
        """The news is gathered last, so that none is lost with a body that cannot be written."""
        news |= self.tell(values)
        if self._kept.containers and (changes := self._kept.outgoing()):
            news["kept"] = changes
        if not news:
            return body
        # JSON has no raw tab, so one can separate the two.
        return body + b"\t" + plain_data.dumps(news, self.refer, self._kept.containers.copy())

    def _read(self, message: bytes, known: list[Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        body, _, rest = message[1:].partition(b"\t")
        values = tuple(plain_data.loads(body, self.follow, known))
        if not rest:
            return values, {}
        news = plain_data.loads(rest, self.follow, self._kept.containers.copy())
        self._kept.take(news.get("kept", ()))
        self.hear(news)
        return values, news
