"""Mounts the suite's granted files when a script looks for them.

The host ends the call if it is asked about a path that is not granted, or about any path when
nothing is granted, and it cannot be asked which is the case. That is right for a path that the
script wants: the file may exist on the author's machine, so calling it absent could change a
verdict. It is wrong for a library that looks for an optional file. So the host is asked only on
the script's behalf, and a library is told that the file is absent.
"""

import posixpath
import sys
from contextlib import suppress
from functools import cache
from types import FrameType

from componentize_py_types import Err
from wit_world.imports import bundle, files, log

from .. import authors
from ..account import HOME
from ..failures import clean
from ..refusals import refuse
from . import tree
from .tree import SCRIPT, Purpose

_SUITE = files.Root.SUITE

# These modules use the path that their caller gave them.
_FORWARDING = {
    *("codecs", "configparser", "contextlib", "fileinput", "genericpath", "glob", "gzip", "os"),
    *("gradebox_runtime", "pathlib", "posixpath", "shutil", "tarfile", "xml", "zipfile"),
}

# These functions of those modules give the same result whether or not the path exists.
_INDIFFERENT = {"islink", "is_symlink", "makedirs", "mkdir", "realpath", "rmtree", "which"}

# These modules look for files that no script names to them.
_PROBING = {"importlib", "inspect", "linecache", "tempfile", "_frozen_importlib_external"}

# Everything in these folders is known without asking.
_COMPLETE = ("/tmp/", "/site-packages/", "/python/", "/dev/")

# Whether something is known to be granted, so that the host can be asked for the list.
has_grant = False


def discover(full: str, purpose: Purpose) -> None:
    if f"{full}/".startswith(_COMPLETE) or any(
        f"{full}/".startswith(f"{gone}/") for gone in tree.removed
    ):
        return
    is_wanted = purpose != "create" and _is_wanted(full, purpose)
    name = full.removeprefix(f"{SCRIPT}/") if full != SCRIPT else "."
    if is_wanted and not has_grant:
        log.write(clean(f"Looking for `{name}` among the files of `grant.files`.\n"))
    if is_wanted or has_grant:
        _mount(full)
    if is_wanted and (full == SCRIPT or tree.peek(full) is None):
        _check_absent(full, name)
    elif purpose == "open" and full.startswith(SCRIPT) and tree.peek(full) is None:
        log.write(clean(f"A library looked for `{name}`, and was told that it is absent.\n"))


def _is_wanted(full: str, purpose: Purpose) -> bool:
    """Whether the script asks for `full` itself, or spells out the name that a library asks for."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if authors.is_own(frame.f_globals):
            return True
        module = str(frame.f_globals.get("__name__")).partition(".")[0]
        if module not in _FORWARDING:
            return module not in _PROBING and _is_spelled_out(full)
        # shutil looks at a destination before it writes there.
        if frame.f_code.co_name in _INDIFFERENT or (module == "shutil" and purpose == "stat"):
            return False
        frame = frame.f_back
    return False


def _is_spelled_out(full: str) -> bool:
    name = posixpath.basename(full) if full.startswith(f"{SCRIPT}/") else full
    if full.startswith(f"{HOME}/"):
        name = "~" + full.removeprefix(HOME)
    ends = [f"{start}{name}{quote}" for quote in "'\"" for start in (quote, "/")]
    texts = (authors.source, authors.config)
    return full not in ("/", SCRIPT) and any(end in text for end in ends for text in texts)


@cache
def _listing() -> list[str]:
    global has_grant  # noqa: PLW0603 - restoring the instance resets it
    has_grant = True
    return files.paths(_SUITE)


@cache
def _script_folder() -> str | None:
    """Finds the script among the granted files, since its path is not otherwise pinned."""
    script = bundle.read(bundle.entry()) or b""
    for path in _listing():
        with suppress(Err):
            is_alike = path.endswith(".py") and files.size(_SUITE, path) == len(script)
            if is_alike and _read(path) == script:
                return posixpath.dirname(path)
    return None


def _candidates(full: str) -> list[str]:
    """Lists the paths in the suite that `full` may stand for, the likeliest first."""
    folder = _script_folder() or ""
    if full == SCRIPT:
        return [folder]
    if full.startswith(f"{SCRIPT}/"):
        name = full.removeprefix(f"{SCRIPT}/")
        return [posixpath.join(folder, name), name]
    # Every folder above the script's appears as the root.
    found = []
    while folder:
        folder = posixpath.dirname(folder)
        found.append(posixpath.join(folder, full[1:]).rstrip("/"))
    return found


def _mount(full: str) -> None:
    for path in _candidates(full):
        if path in _listing():
            folder, name = posixpath.split(full)
            tree.mount(folder, [name], lambda _: _read(path))  # noqa: B023 - the loop ends here
            return
        prefix = f"{path}/" if path else ""
        names = [each.removeprefix(prefix) for each in _listing() if each.startswith(prefix)]
        if names:
            kept = (name for name in names if posixpath.join(full, name) not in tree.removed)
            tree.mount(full, kept, lambda name: _read(prefix + name))  # noqa: B023 - as above
            return


def _check_absent(full: str, name: str) -> None:
    """Returns only if the suite really has no such file."""
    if _script_folder() is None:
        if full == SCRIPT:
            is_elsewhere = bool(_listing()) and all("/" in path for path in _listing())
        else:
            is_elsewhere = any(f"/{name.lstrip('/')}/" in f"{path}/" for path in _listing())
        if is_elsewhere:
            refuse(
                f"`{name}` depends on which folder the script is in. Add the script itself to"
                " `grant.files`, and its neighbours will be found"
            )
    if full == SCRIPT:
        return
    if not (candidates := _candidates(full)):
        refuse(
            f"`{name}` is outside the suite. Put it in the suite's folder, and name it in"
            " `grant.files`"
        )
    # The host ends the call unless the path is granted.
    with suppress(Err):
        files.size(_SUITE, clean(candidates[0]))


def _read(path: str) -> bytes:
    return files.read(_SUITE, path, 0, (1 << 64) - 1)
