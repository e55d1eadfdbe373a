from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, final

VERSION: str

class Error(Exception): ...

@final
class Host:
    def __new__(
        cls, compiler: Sequence[str], jobs: int | None, trusted: Sequence[str] | None
    ) -> Host: ...
    def suite(self, path: str, locked: bool, draft: bool) -> Suite: ...
    def grader(self, source: str, config: str, exec: str | None) -> Grader: ...

@final
class Suite:
    digest: str
    name: str
    weights: dict[str, float]
    @property
    def hidden(self) -> list[str]: ...
    def cases(self) -> list[str]: ...
    def grade(self, samples: list[dict[str, Any]], dumps: Callable[[Any], str]) -> list[Scored]: ...
    def record(self, out: str | None) -> Recording: ...

@final
class Grader:
    digest: str
    def grade(self, samples: list[dict[str, Any]], dumps: Callable[[Any], str]) -> list[Scored]: ...

@final
class Scored:
    case: str
    status: str
    score: float | None
    is_decided: bool
    outage: str | None
    def __new__(cls, json: str) -> Scored: ...
    def json(self) -> str: ...

@final
class Recording:
    path: Path
    def add(self, results: list[Scored]) -> None: ...
    def finish(self) -> None: ...

def run_command(words: Sequence[str], compiler: Sequence[str]) -> int: ...
def serve_compilation() -> int: ...
