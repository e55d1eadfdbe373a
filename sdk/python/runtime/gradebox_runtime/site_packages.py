"""Installs the packages that the host has pinned for a script, or for both sides of `exec`."""

import json
import random
import re
import sys
from functools import cache
from typing import Any

from wit_world.imports import bundle

from . import archives, snapshots, warming
from .importer import PackageFinder, read_bundled
from .unavailable import UnavailableFinder

# Where the bundle has the packages' archives, and what else the host says of them.
WHEELS = ".wheels/"
SETTINGS = ".settings.json"


def settings() -> dict[str, Any]:
    return dict(json.loads(bundle.read(SETTINGS) or "{}"))


@cache
def install() -> tuple[PackageFinder, dict[str, archives.Files]]:
    """Makes the packages importable. Returns their finder, and the files of each by its name."""
    unavailable = UnavailableFinder(settings().get("unavailable", {}))
    files, by_package = unavailable.metadata(), {}
    for path in bundle.paths():
        if path.startswith(WHEELS):
            file = path.removeprefix(WHEELS)
            name = file.partition("-")[0] if file.endswith(".whl") else file.rpartition("-")[0]
            by_package[archives.normalised(name)] = own = archives.installed(
                file, read_bundled(path)
            )
            files |= own
    packages = PackageFinder(files)
    sys.meta_path += [packages, unavailable]
    return packages, by_package


def preload() -> None:
    """Imports the packages of `exec` before the snapshot, so that no submission pays for that."""
    packages, by_package = install()
    for requirement in settings()["preload"]:
        name = re.split(r"[^\w.-]", requirement.strip())[0]
        files = by_package.get(archives.normalised(name), {})
        tops = (re.fullmatch(r"([a-zA-Z]\w*)(?:/__init__)?\.py", path) for path in files)
        warming.import_early(sorted(top[1] for top in tops if top))
    warming.warm_packages(packages, set())
    snapshots.prepare()


def seed(value: int) -> None:
    """Seeds the shared random generators, which would otherwise start each call alike."""
    random.seed(value)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed([value & 0xFFFFFFFF, value >> 32])
