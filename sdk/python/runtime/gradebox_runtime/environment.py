"""Makes the interpreter look as scripts expect. It runs when the runtime is built."""

import importlib
import io
import os
import sys
from importlib.machinery import PathFinder

from wit_world.imports import log

from . import account, caching, network, stand_ins, word_size
from .concurrency import event_loop, executors, processes, signals, threads
from .filesystem import descriptors, installing, streams
from .filesystem.descriptors import OpenFile
from .filesystem.tree import File

# Most graders need some of these, and the runtime needs the rest to report an error.
_PRELOADED = """
    __future__ _colorize _pylong _strptime _suggestions ast base64 bisect collections contextlib
    copy csv dataclasses datetime decimal difflib encodings.ascii encodings.cp437 encodings.idna
    encodings.latin_1 encodings.unicode_escape encodings.utf_16 encodings.utf_8_sig enum fractions
    functools hashlib heapq itertools logging math numbers operator pathlib re statistics string
    struct textwrap traceback typing unicodedata warnings zipfile
"""


def prepare() -> None:
    for name in _PRELOADED.split():
        importlib.import_module(name)
    stand_ins.install()
    account.install()
    network.install()
    for module in (threads, signals, executors, processes, event_loop):
        module.install()
    sys.meta_path.remove(PathFinder)
    # Imports do not use it, but programs read its first entry.
    sys.path[:] = ["/script", "/site-packages"]
    os.environ.clear()
    installing.install()
    word_size.install()
    caching.install()
    _open_standard_streams()


def _open_standard_streams() -> None:
    descriptors.table[0] = OpenFile(File(), can_read=True, can_write=False)
    for fd in (1, 2):
        descriptors.table[fd] = OpenFile(File(), can_read=False, can_write=True, sink=_log)
    stdin = streams.open(0, closefd=False)
    stdout, stderr = (
        io.TextIOWrapper(
            streams.FileIO(fd, "w", closefd=False),
            encoding="utf-8",
            errors="backslashreplace",
            write_through=True,
        )
        for fd in (1, 2)
    )
    for name, stream in {"stdin": stdin, "stdout": stdout, "stderr": stderr}.items():
        vars(sys).update({name: stream, f"__{name}__": stream})


def _log(data: bytes) -> None:
    log.write(data.decode(errors="replace"))
