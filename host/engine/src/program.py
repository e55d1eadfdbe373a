"""Runs a whole program in the driver's own interpreter, which holds nothing to keep from it."""

import sys
import traceback
from base64 import b64decode, b64encode
from contextlib import suppress
from pathlib import Path
from typing import Any

from gradebox_runtime import authors, programs, refusals
from gradebox_runtime.filesystem import descriptors

# The most that is returned of each stream, in bytes.
MOST_PRINTED = 8 << 20


def drive(_submission: object, program: dict[str, Any]) -> dict[str, Any]:
    for name, content in program["files"].items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b64decode(content))
    stdout, stderr = bytearray(), bytearray()
    descriptors.table[2].sink = stderr.extend
    authors.source = program["code"]
    status = run(program["stdin"], stdout)
    if len(stdout) > MOST_PRINTED:
        status, stderr = 1, bytearray(b"the program printed more than 8 MiB")
    paths = {name: Path(name) for name in program["fetch_files"]}
    return {
        "status": status,
        "stdout": stdout[:MOST_PRINTED].decode(errors="replace"),
        "stderr": stderr[:MOST_PRINTED].decode(errors="replace"),
        "files": {
            name: b64encode(path.read_bytes()).decode()
            for name, path in paths.items()
            if path.is_file()
        },
    }


def run(given: str, stdout: bytearray) -> int:
    """Returns the exit status that CPython would end with."""
    try:
        programs.run(given, stdout.extend, assume_imports=False)
    except refusals.UnsupportedError:
        raise
    except SystemExit as end:
        status = end.code % 256 if isinstance(end.code, int) else 1
        if not isinstance(end.code, int):
            print(end.code, file=sys.stderr)
    except BaseException as error:
        status, steps = 1, error.__traceback__
        while steps and steps.tb_frame.f_code.co_filename != "submission.py":
            steps = steps.tb_next
        traceback.print_exception(error.with_traceback(steps))
    else:
        return 0
    with suppress(ValueError, AttributeError):
        sys.stdout.flush()
    return status
