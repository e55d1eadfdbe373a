"""Carries the submission's log records to a test that is inside `assertLogs`."""

import logging
import sys

# A logger's name, a level and a message.
type Record = tuple[str, int, str]


def are_captured() -> bool:
    # `unittest` imports this module when a test first captures logs.
    if not (module := sys.modules.get("unittest._log")):
        return False
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    handlers = (handler for logger in loggers for handler in getattr(logger, "handlers", ()))
    return any(isinstance(handler, vars(module)["_CapturingHandler"]) for handler in handlers)


def emit(records: list[Record]) -> None:
    for name, level, message in records:
        logging.getLogger(str(name)).log(int(level), "%s", str(message))


class Recorder(logging.Handler):
    """Takes every record, since the test's own loggers decide which count."""

    def __init__(self) -> None:
        super().__init__()
        self.records: list[Record] = []
        self._root_level = logging.root.level
        logging.root.addHandler(self)
        logging.root.setLevel(1)

    def emit(self, record: logging.LogRecord) -> None:
        self.records.append((record.name, record.levelno, record.getMessage()))

    def stop(self) -> None:
        logging.root.removeHandler(self)
        logging.root.setLevel(self._root_level)
