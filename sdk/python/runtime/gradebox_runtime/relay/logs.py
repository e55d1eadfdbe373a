"""Carries the submission's log records to a test that is inside `assertLogs`."""

import logging
import sys
from typing import Any

from . import errors

# The name of a logger that a test captures, and the level that it has set.
type Capture = tuple[str, int]

# The name of the capturing logger, a record's attributes, and its exception, if it has one.
type Record = tuple[str, tuple[tuple[str, Any], ...], tuple[Any, ...] | None]

# The code's `__name__` is `submission`. A test knows it by one of these.
_NAMES_OF_THE_CODE = ("solution", "tests", "__main__")


def captures() -> tuple[Capture, ...]:
    # `unittest` imports this module when a test first captures logs.
    if not (module := sys.modules.get("unittest._log")):
        return ()
    capturing = vars(module)["_CapturingHandler"]
    return tuple(
        (logger.name, logger.level)
        for logger in (logging.root, *logging.root.manager.loggerDict.values())
        if isinstance(logger, logging.Logger)
        and any(isinstance(handler, capturing) for handler in logger.handlers)
    )


def emit(records: list[Record]) -> None:
    for logger, attributes, error in records:
        record = logging.makeLogRecord(dict(attributes))
        if error:
            exception = errors.rebuild(*error)
            record.exc_info = type(exception), exception, None
        logging.getLogger(str(logger)).callHandlers(record)


class Recorder(logging.Handler):
    """Takes over one of the submission's loggers, as `assertLogs` has the test's."""

    def __init__(self, name: str, level: int, records: list[Record]) -> None:
        super().__init__(level)
        self._captured, self._records = name, records
        first, dot, rest = name.partition(".")
        own_name = "submission" + dot + rest if first in _NAMES_OF_THE_CODE else name
        self._logger = logger = logging.getLogger(own_name)
        self._before = logger.handlers, logger.level, logger.propagate
        logger.handlers, logger.propagate = [self], False
        logger.setLevel(level)

    def emit(self, record: logging.LogRecord) -> None:
        # This sets the record's `message`, and its `exc_text` to the traceback.
        self.format(record)
        attributes = {
            name: value for name, value in vars(record).items() if errors.is_simple(value)
        }
        if not {"msg", "args"} <= attributes.keys():
            attributes |= {"msg": record.message, "args": ()}
        if self._logger is not logging.root:
            attributes["name"] = self._captured + record.name.removeprefix(self._logger.name)
        error = record.exc_info and record.exc_info[1]
        described = errors.describe(error) if error else None
        self._records.append((self._captured, tuple(attributes.items()), described))

    def stop(self) -> None:
        self._logger.handlers, level, self._logger.propagate = self._before
        self._logger.setLevel(level)
