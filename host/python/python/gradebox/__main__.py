"""The `gradebox` command."""

import signal
import sys

from . import _native
from ._process import COMPILER


def main() -> None:
    # Python's handler could not run until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["gradebox", *sys.argv[1:]], COMPILER))


if __name__ == "__main__":
    main()
