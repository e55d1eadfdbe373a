"""For tools that hand an adapter plain settings, and call it for each sample."""

import difflib
import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ._grader import Grader
from ._loaded import dumps
from ._suite import Suite

_SUITE_KEYS = ("suite", "trust")
_GRADER_KEYS = ("grader", "config", "exec")


def load(settings: Mapping[str, Any], options: Sequence[str] = ()) -> Suite | Grader:
    """From `suite`, with `trust`; or from `grader`, with `config` and `exec`. It loads once.

    `options` are the adapter's other settings.
    """
    if bool(settings.get("suite")) == bool(settings.get("grader")):
        raise ValueError("give either `suite`, a folder, or `grader`, such as std/math@1")
    keys = _SUITE_KEYS if settings.get("suite") else _GRADER_KEYS
    for key in settings.keys() - {*keys, *options}:
        if key in _SUITE_KEYS + _GRADER_KEYS and settings[key] not in (None, False):
            raise ValueError(f"`{key}` does not go with `{keys[0]}`")
        # The tools add settings of their own, so only a likely slip is refused.
        if meant := _nearest(key, (*keys, *options)):
            raise ValueError(f"there is no setting `{key}`; did you mean `{meant}`?")
    return _load(dumps({key: settings.get(key) for key in keys}))


@functools.cache
def _nearest(key: str, known: tuple[str, ...]) -> str | None:
    return next(iter(difflib.get_close_matches(key, known, cutoff=0.8)), None)


@functools.cache
def _load(text: str) -> Suite | Grader:
    settings = json.loads(text)
    if "suite" in settings:
        return Suite(settings["suite"], trust=settings["trust"] or False)
    return Grader(settings["grader"], settings["config"], exec=settings["exec"])
