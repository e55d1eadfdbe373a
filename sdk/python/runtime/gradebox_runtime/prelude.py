"""Runs the imports that a script starts with, before the host has given the script itself.

The host keeps a snapshot of the result, so an edit to the rest of the script does not import its
packages again.
"""

import random
import sys

from . import refusals, site_packages, snapshots, warming
from .importer import SCRIPT, importing

# The statement that failed, and its error. The script would have stopped there.
_failure: tuple[str, BaseException] | None = None


def run() -> None:
    global _failure  # noqa: PLW0603 - an instance has one script
    packages, settings = site_packages.install()[0], site_packages.settings()
    siblings = set(settings["siblings"])
    # A module of the script's own hides a library of its name, also from the other libraries.
    if any(name in sys.stdlib_module_names or packages.find_spec(name) for name in siblings):
        return
    sys.argv = [settings["entry"]]
    random.seed(0)
    for statement in settings["prelude"]:
        importing.append(SCRIPT + settings["entry"])
        try:
            exec(statement, {"__name__": "__prelude__"})
            refusals.check()
        except BaseException as error:
            _failure = statement, refusals.first or error
            refusals.first = None
            return
        finally:
            importing.pop()
    warming.warm_packages(packages, siblings)
    snapshots.prepare()


def raise_failure(file: str, source: bytes) -> None:
    """Raises the error of an import that failed, from that import's line of the script."""
    if _failure is None:
        return
    statement, error = _failure
    above = (b"\n" + source).partition(b"\n" + statement.encode())[0]
    exec(compile("\n" * above.count(b"\n") + "raise error", file, "exec"), {"error": error})
