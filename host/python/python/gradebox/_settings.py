"""For tools that hand an adapter plain settings, and call it for each sample."""

import functools
import json
from collections.abc import Mapping
from typing import Any

from ._grader import Grader
from ._loaded import dumps
from ._suite import Suite


def load(settings: Mapping[str, Any]) -> Suite | Grader:
    """From `suite`, with `trust`; or from `grader`, with `config` and `exec`. It loads once."""
    if bool(settings.get("suite")) == bool(settings.get("grader")):
        raise ValueError("give either `suite`, a folder, or `grader`, such as std/math@1")
    keys = ("suite", "trust") if settings.get("suite") else ("grader", "config", "exec")
    return _load(dumps({key: settings.get(key) for key in keys}))


@functools.cache
def _load(text: str) -> Suite | Grader:
    settings = json.loads(text)
    if "suite" in settings:
        return Suite(settings["suite"], trust=settings["trust"] or False)
    return Grader(settings["grader"], settings["config"], exec=settings["exec"])
