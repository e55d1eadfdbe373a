"""Imports the modules and wheels that are pinned beside a script."""

import io
import linecache
import re
import zipfile
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from wit_world.imports import bundle

# Where the bundle has wheels, and where their files seem to be in a traceback.
WHEELS = ".wheels/"
SITE = "site-packages/"


class Finder:
    """Finds modules among some paths, and loads them."""

    def __init__(self, paths: list[str], prefix: str) -> None:
        self._paths = set(paths)
        self._folders = {
            path[: slash.start()] for path in paths for slash in re.finditer("/", path)
        }
        self._prefix = prefix

    def read(self, path: str) -> bytes:
        raise NotImplementedError

    def get_data(self, path: str) -> bytes:
        if path.removeprefix(self._prefix) not in self._paths:
            raise FileNotFoundError(path)
        return self.read(path.removeprefix(self._prefix))

    def code(self, file: str) -> CodeType:
        return compile(self.get_data(file), file, "exec", dont_inherit=True)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        stem = name.replace(".", "/")
        file = next((f for f in (f"{stem}/__init__.py", f"{stem}.py") if f in self._paths), None)
        if file is None and stem not in self._folders:
            return None
        spec = ModuleSpec(name, self, origin=file and self._prefix + file)  # type: ignore[arg-type]
        spec.has_location = file is not None
        if file != f"{stem}.py":
            spec.submodule_search_locations = [self._prefix + stem]
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if file := getattr(module, "__file__", None):
            exec(self.code(file), vars(module))


class SourceFinder(Finder):
    """The script and its siblings. All are compiled at once, so that a syntax error shows early."""

    def __init__(self, paths: list[str]) -> None:
        super().__init__(paths, "")
        self._code: dict[str, CodeType] = {}
        for path in paths:
            lines = self.read(path).decode("utf-8-sig", "replace").splitlines(keepends=True)
            linecache.cache[path] = (0, None, lines, path)
            self._code[path] = super().code(path)

    def read(self, path: str) -> bytes:
        return bundle.read(path) or b""

    def code(self, file: str) -> CodeType:
        return self._code[file]


class WheelFinder(Finder):
    def __init__(self, paths: list[str]) -> None:
        self._wheels = [zipfile.ZipFile(io.BytesIO(bundle.read(path) or b"")) for path in paths]
        self._owners = {name: wheel for wheel in self._wheels for name in wheel.namelist()}
        super().__init__(list(self._owners), SITE)

    def read(self, path: str) -> bytes:
        return self._owners[path].read(path)

    def get_resource_reader(self, name: str) -> _Resources:
        """Serves `importlib.resources`."""
        stem = name.replace(".", "/")
        folder = f"{stem}/" if stem in self._folders else stem[: stem.rfind("/") + 1]
        wheel = next(wheel for path, wheel in self._owners.items() if path.startswith(folder))
        return _Resources(zipfile.Path(wheel, folder))

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Serves `importlib.metadata`."""
        from importlib.metadata import PathDistribution  # noqa: PLC0415 - it is slow to import

        for path, wheel in self._owners.items():
            if path.endswith(".dist-info/METADATA") and path.count("/") == 1:
                name = _normalised(path.partition("-")[0])
                if context.name is None or _normalised(context.name) == name:
                    yield PathDistribution(zipfile.Path(wheel, path.removesuffix("METADATA")))


class _Resources:
    def __init__(self, folder: zipfile.Path) -> None:
        self._folder = folder

    def files(self) -> zipfile.Path:
        return self._folder


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
