"""The standard library, kept in memory as `pack_stdlib.py` compiled it, since there is no disk."""

import json
import marshal
import sys
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder
from types import ModuleType


class StdlibFinder:
    def __init__(self, stem: str) -> None:
        with open(f"{stem}.json", "rb") as index, open(f"{stem}.bin", "rb", buffering=0) as packed:
            self._index: dict[str, tuple[int, bool]] = json.load(index)
            self._packed = memoryview(packed.readall())

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._index:
            return None
        return ModuleSpec(name, self, is_package=self._index[name][1])  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        code = marshal.loads(self._packed[self._index[module.__name__][0] :])
        module.__file__ = code.co_filename
        exec(code, vars(module))


sys.meta_path[:] = [
    BuiltinImporter,
    FrozenImporter,
    StdlibFinder(__file__.rsplit("/", 2)[0] + "/stdlib"),
    PathFinder,
]
