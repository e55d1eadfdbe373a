"""Tests that are Python: asserts, a `check` function, or a module for `unittest` or pytest."""

import ast
import importlib
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from checks import (
        BrokenError,
        FailedError,
        Place,
        Watch,
        imported_names,
        instrument,
        is_check,
        renew_fuel,
        statements,
    )
    from fixtures import Session, call_hook
    from mirroring import mirror_assignments, mirror_patches, mirror_seeds
    from names import (
        SUBMISSION_MODULES,
        Names,
        Scope,
        imports_submission,
        load_entry_point,
        module_called,
        names_needed,
    )
    from pytest_api import pytest_module
    from runners import (
        Runner,
        adapt_unittest,
        open_main_guards,
        required,
        run_class,
        runners_of,
        takes_the_function,
    )


def line_at(place: Place, plan: dict[str, Any]) -> str:
    lines = plan["sources"][place[0]].replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return str(lines[place[1] - 1].strip()[:200])


def parse_tests(plan: dict[str, Any]) -> list[ast.Module]:
    trees = []
    for index, source in enumerate(plan["sources"]):
        if not any(word in source for word in ("assert", "raises", "warns")):
            raise ValueError(f"a test has no `assert`: {source!r:.100}")
        trees.append(ast.parse(source, f"test {index}"))
    # A module that checks nothing would pass any code, so the asserts beside it are used.
    if plan["examples"] and not any(is_check(node) for tree in trees for node in statements(tree)):
        plan["sources"], plan["examples"] = plan["examples"], []
        return parse_tests(plan)
    return trees


def is_star_import_of_submission(node: ast.stmt) -> bool:
    is_star = isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
    return is_star and imports_submission(node)


class WrittenTests:
    def __init__(self, submission: Any, plan: dict[str, Any]) -> None:
        """All that can go wrong here is the suite's fault, since the submission has not yet run."""
        self.submission, self.plan, self.watch = submission, plan, Watch(submission)
        self.module = sys.modules["__main__"] = ModuleType("tests")
        self.scope: Scope = vars(self.module)
        self.offered: Scope = {}
        self.is_loaded = self.has_stopped = self.setup_calls_it = False
        # Whether the submission gave a constant, which the tests can check without a call.
        self.has_data = False
        self.watch.count_calls()
        self.prepare_libraries()
        exec(compile(plan["helpers"], "prompt", "exec"), self.scope)
        of_prompt = set(self.scope)
        setup, trees = ast.parse(plan["setup"], "setup"), parse_tests(plan)
        for tree in (setup, *trees):
            self.make_imports(tree)
        names, entry_point = Names([setup, *trees]), plan["entry_point"]
        self.runners = [runners_of(tree, names.used, entry_point) for tree in trees]
        self.wanted = names_needed(names, self.scope, plan)
        if entry_point and [[each.name for each in run] for run in self.runners] == [["check"]]:
            self.wanted = [entry_point]
        self.subject = entry_point or min(self.wanted or names.imported)
        self.prepare_modules(names.bound & of_prompt)
        mirror_assignments(submission, names.assigned_attributes, self.scope)
        for index, tree in enumerate(trees):
            instrument(tree, index)
        self.setup = compile(setup, "setup", "exec")
        self.codes = [compile(tree, f"test {index}", "exec") for index, tree in enumerate(trees)]
        self.scope.update(
            __name__="__main__",
            __file__="/script/tests.py",
            __begin__=self.watch.begin,
            __end__=self.watch.end,
            __returned__=self.watch.returned,
        )

    def prepare_libraries(self) -> None:
        sys.modules["pytest"] = pytest_module()
        adapt_unittest()
        mirror_patches(self.submission)
        mirror_seeds(self.submission)
        self.submission.share_files(self.plan["quoted"])

    def make_imports(self, tree: ast.Module) -> None:
        open_main_guards(tree)
        # With a star the submission could replace what the tests rely on.
        tree.body = [node for node in tree.body if not is_star_import_of_submission(node)]
        imports = [
            node
            for node in tree.body
            if isinstance(node, ast.Import | ast.ImportFrom) and not imports_submission(node)
        ]
        exec(compile(ast.Module([*imports], []), "imports", "exec"), self.scope)
        imported_names.update(alias.name for node in imports for alias in node.names)

    def prepare_modules(self, reassigned: set[str]) -> None:
        """Lets the tests import the submission, and patch or assign the names in its module."""
        for name in SUBMISSION_MODULES:
            module = sys.modules[name] = ModuleType(name)
            vars(module).update(__getattr__=self.member, __all__=[])
        self.scope.update(__getattr__=self.member)
        for name in reassigned:
            if not callable(self.scope[name]):
                self.submission.mirror(self.module, name)

    def member(self, name: str) -> Any:
        """Libraries look for hooks in a module, so a name must be one that the tests mention."""
        written = "\n".join([self.plan["setup"], *self.plan["sources"]])
        if not name.startswith("__") and re.search(rf"\b{re.escape(name)}\b", written):
            found = self.take([name])
            if name in found:
                return found[name]
            # In `patch("solution.os.listdir")` the tests must get their own `os`.
            with suppress(ImportError):
                return module_called(name) or importlib.import_module(name)
        raise AttributeError(f"the code does not define `{name}`")

    def take(self, names: list[str]) -> Scope:
        found: Scope = self.submission.load(names)
        self.has_data |= any(type(value) is not self.submission.Remote for value in found.values())
        return found

    def each(self) -> list[Callable[[], None]]:
        return [partial(self.test, index) for index in range(len(self.codes))]

    def load(self) -> None:
        # It gives only these names, so it cannot replace what the tests rely on.
        self.offered = self.take(self.wanted)
        entry_point = self.plan["entry_point"]
        if entry_point and type(self.offered.get(entry_point)) is not self.submission.Remote:
            self.offered[entry_point] = load_entry_point(self.submission, entry_point)
        if missing := [name for name in self.wanted if name not in self.offered]:
            raise FailedError(f"the code does not define `{missing[0]}`")
        self.is_loaded = True
        self.scope.update(self.offered)
        calls = self.watch.calls
        exec(self.setup, self.scope)
        self.setup_calls_it = self.watch.calls > calls

    def test(self, index: int) -> None:
        watch = self.watch
        renew_fuel()
        try:
            if not self.is_loaded:
                self.load()
            watch.checks, watch.open, calls = 0, [], watch.calls
            self.run(index)
        except self.submission.Stopped:
            self.has_stopped = True
            if self.plan["run_all"]:
                self.submission.restart()
                self.is_loaded = False
            raise
        source = f"{self.plan['sources'][index]!r:.100}"
        if watch.open:
            raise FailedError(f"`{line_at(watch.open[0], self.plan)}` fails")
        if not watch.checks and (watch.calls > calls or self.setup_calls_it or self.has_data):
            raise FailedError(f"with its results, no assert of this test is reached: {source}")
        if not watch.checks:
            raise BrokenError(f"nothing runs the asserts of this test: {source}")
        if index + 1 == len(self.codes) and not (watch.calls or self.has_stopped or self.has_data):
            raise BrokenError(f"they never call `{self.subject}`")

    def run(self, index: int) -> None:
        try:
            exec(self.codes[index], self.scope)
        except SystemExit as end:
            if end.code:
                raise
        if not self.runners[index]:
            return
        with ExitStack() as cleanup:
            session = Session(self.scope, cleanup)
            call_hook(self.scope.get("setup_module"), self.module)
            for runner in self.runners[index]:
                self.run_one(index, runner, session)

    def run_one(self, index: int, runner: Runner, session: Session) -> None:
        if runner.name not in self.scope:
            raise BrokenError(f"a test exits before it defines `{runner.name}`")
        if isinstance(runner, ast.ClassDef):
            run_class(self.scope[runner.name], session)
        elif not (self.watch.calls and self.has_run(index, runner)):
            given, entry_point = {}, self.plan["entry_point"]
            if entry_point and takes_the_function(runner, entry_point):
                given = {required(runner)[0]: self.offered[entry_point]}
            session.run(runner.name, given)

    def has_run(self, index: int, runner: Runner) -> bool:
        lines = range(runner.lineno, (runner.end_lineno or 0) + 1)
        return any(test == index and line in lines for test, line in self.watch.seen)
