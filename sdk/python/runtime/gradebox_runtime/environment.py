"""Makes the interpreter look as scripts expect. It runs when the runtime is built."""

import gc
import importlib
import io
import os
import signal
import sys
import types
from collections.abc import Buffer
from importlib.machinery import PathFinder

from wit_world.imports import log

# Most graders need some of these, and the runtime needs the rest to report an error.
_PRELOADED = """
    __future__ _colorize _pylong _strptime _suggestions ast base64 bisect collections contextlib
    copy csv dataclasses datetime decimal difflib encodings.ascii encodings.cp437 encodings.idna
    encodings.latin_1 encodings.unicode_escape encodings.utf_16 encodings.utf_8_sig enum fractions
    functools hashlib heapq itertools logging math numbers operator pathlib re statistics string
    struct textwrap traceback typing unicodedata warnings zipfile
"""


class _Log(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def write(self, data: Buffer, /) -> int:
        content = bytes(data)
        log.write(content.decode(errors="replace"))
        return len(content)


def prepare() -> None:
    for name in _PRELOADED.split():
        importlib.import_module(name)
    sys.meta_path.remove(PathFinder)
    sys.path.clear()
    os.environ.clear()
    sys.stdin = io.StringIO()
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _Log(),
        encoding="utf-8",
        errors="backslashreplace",
        write_through=True,
    )
    _ignore_alarms()
    _stand_in_for_ctypes()
    gc.collect()
    gc.freeze()


def _ignore_alarms() -> None:
    """Graders set alarms to guard against hanging. Here fuel does that, and no alarm rings."""
    vars(signal).update(
        SIGALRM=14,
        ITIMER_REAL=0,
        alarm=lambda _seconds: 0,
        setitimer=lambda *_: (0.0, 0.0),
        signal=lambda *_: signal.SIG_DFL,
        getsignal=lambda _: signal.SIG_DFL,
    )


def _stand_in_for_ctypes() -> None:
    """sympy imports ctypes only to ask the size of a C long."""
    ctypes = types.ModuleType("ctypes", "A stand-in: native code cannot be called here.")
    vars(ctypes).update(c_long=type("c_long", (), {"size": 4}), sizeof=lambda kind: kind.size)
    sys.modules["ctypes"] = ctypes
