"""The process that compiles a plugin. It is run by path, so the working folder cannot affect it."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parent))
    sys.exit(importlib.import_module("_native").serve_compilation())
