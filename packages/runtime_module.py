"""Builds the Python runtime's own extension module into a folder."""

import argparse
from pathlib import Path

from packages.toolchain import Toolchain, run
from packages.wheels import EXTENSION_SUFFIX

SOURCE = Path(__file__).parent.parent / "sdk/python/runtime/_gradebox.c"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="kept between builds")
    parser.add_argument("--out", type=Path, required=True, help="where the module goes")
    options = parser.parse_args()

    toolchain = Toolchain(options.work.resolve())
    module = options.out / f"{SOURCE.stem}{EXTENSION_SUFFIX}"
    flags = ["-O2", "-Wall", "-Werror", "-Wno-unused-function", *toolchain.link_flags]
    run(*toolchain.cc, *flags, "-shared", SOURCE, "-o", module)


if __name__ == "__main__":
    main()
