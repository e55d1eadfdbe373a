"""Turns an exception into the contract's `err`, in terms of the author's own files."""

import functools
import traceback
from collections.abc import Callable

import _gradebox
from componentize_py_types import Err

from . import refusals
from .importer import SITE

_MOST_FRAMES = 12

_HOW_TO_IMPORT = (
    "A script can import the standard library, the modules beside it that an `import` statement"
    " or a string for `import_module` names, and the packages that its `# /// script` block lists."
)


_NO_MACHINE = "There is no network here, and the suite's only files are those of `grant.files`."


class ReportedError(Exception):
    """Its message is the whole report."""


class BadVerdictError(ReportedError):
    def __init__(self, what: str) -> None:
        super().__init__(f"verdict: the script gave {what}")


def reporting[*A, T](export: Callable[[*A], T]) -> Callable[[*A], T]:
    @functools.wraps(export)
    def guarded(*args: *A) -> T:
        try:
            result = _gradebox.call_on_large_stack(export, *args)
            refusals.check()
        except BaseException as error:
            message = explain(refusals.first or error)
        else:
            return result
        raise Err(clean(message))

    return guarded


def explain(error: BaseException) -> str:
    """One line that says what and where, and then the traceback."""
    if isinstance(error, ReportedError):
        return str(error)
    # Only the script's own files have relative paths.
    steps = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename[:1] not in "/<" or frame.f_code.co_filename.startswith(SITE)
    ]
    own = [
        (f.f_code.co_filename, line)
        for f, line in steps
        if not f.f_code.co_filename.startswith(SITE)
    ]
    summary = f"{type(error).__name__}: {error}".partition("\n")[0].removesuffix(": ")
    if isinstance(error, SyntaxError) and error.filename and error.filename[0] != "<":
        own, summary = [(error.filename, error.lineno or 1)], f"{type(error).__name__}: {error.msg}"
    lines = [f"{own[-1][0]}:{own[-1][1]}: {summary:.500}\n" if own else f"{summary:.500}\n"]
    lines += traceback.StackSummary.extract(iter(steps[-_MOST_FRAMES:])).format()
    if isinstance(error, SyntaxError):
        lines += traceback.format_exception_only(error)[:-1]
    if isinstance(error, ModuleNotFoundError):
        lines.append(_HOW_TO_IMPORT)
    elif isinstance(error, OSError):
        lines.append(_NO_MACHINE)
    report = "".join(lines).replace(f'File "{SITE}', f'File "{SITE[1:]}').rstrip()
    return ("stack: " if isinstance(error, RecursionError) else "") + report


def clean(text: str) -> str:
    """Half a surrogate pair cannot cross to the host."""
    return text if text.isascii() else text.encode(errors="replace").decode()
