"""Adds the compiled Python runtime to a wheel, so that a new machine need not compile it."""

import subprocess
import sys
import tempfile
from pathlib import Path


def python(*arguments: str | Path, folder: Path | None = None) -> None:
    subprocess.run([sys.executable, "-B", "-m", *arguments], cwd=folder, check=True)


def main(wheel: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        python("wheel", "unpack", "--dest", scratch, wheel)
        (unpacked,) = Path(scratch).iterdir()
        python("gradebox", "internal-precompile", "gradebox/precompiled", folder=unpacked)
        wheel.unlink()
        python("wheel", "pack", "--dest-dir", wheel.parent, unpacked)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
