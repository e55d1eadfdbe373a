"""Watches the checks of a test, so that one that checked nothing cannot pass."""

import ast
from collections.abc import Iterator
from typing import Any

from wit_world.imports import submission as host

# Which of the key's tests a check is in, and on which line.
Place = tuple[int, int]

# What the tests import by name from a library, which may be a check such as `assert_allclose`.
imported_names: set[str] = set()


class FailedError(Exception):
    pass


class BrokenError(Exception):
    """The tests are at fault, and not the submission."""


def renew_fuel() -> None:
    host.call(b"next-test")


class Watch:
    """The tests call this around each check, once `instrument` has been over them."""

    def __init__(self, submission: Any) -> None:
        self.submission = submission
        self.checks = 0
        self.calls = 0
        self.seen: set[Place] = set()
        # Checks that began and did not hold. One that is left here was caught by the test itself.
        self.open: list[Place] = []

    def begin(self, place: Place, must_hold: bool) -> bool:
        # Code that called a test's function again and again would otherwise never run out.
        if not self.submission.is_waiting:
            renew_fuel()
        self.checks += 1
        self.seen.add(place)
        if must_hold:
            self.open.append(place)
        return must_hold

    def end(self, must_hold: bool, value: Any) -> bool:
        holds = bool(value)
        if must_hold and holds:
            self.open.pop()
        return holds

    def returned(self, must_hold: bool, value: Any) -> Any:
        self.end(must_hold, True)
        return value

    def count_calls(self) -> None:
        remote = self.submission.Remote
        original = remote.__call__

        def call(target: Any, /, *args: Any, **kwargs: Any) -> Any:
            self.calls += 1
            return original(target, *args, **kwargs)

        remote.__call__ = call


def blocks(node: ast.AST) -> Iterator[ast.AST]:
    if hasattr(node, "body") or hasattr(node, "cases"):
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from getattr(node, block, ())


def statements(parent: ast.AST) -> Iterator[ast.AST]:
    """At any depth. A test is mostly literals, which `ast.walk` would take long over."""
    for node in blocks(parent):
        yield node
        yield from statements(node)


def is_check(node: ast.AST) -> bool:
    """An `assert`, a call such as `self.assertEqual(...)`, or an `if` that fails the test."""
    if isinstance(node, ast.Expr):
        return called(node).startswith("assert") or called(node) == "raises"
    if isinstance(node, ast.If):
        return any(map(always_fails, node.body + node.orelse))
    return isinstance(node, ast.Assert)


def called(node: ast.AST) -> str:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        function = node.value.func
        is_imported = isinstance(function, ast.Name) and function.id in imported_names
        return str(getattr(function, "id" if is_imported else "attr", ""))
    return ""


def always_fails(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    return isinstance(node, ast.Raise) or called(node) == "fail"


def expects_an_exception(node: ast.AST) -> bool:
    """Whether a check inside `node` may be cut short on purpose."""
    if isinstance(node, ast.Try):
        caught = [ast.unparse(each.type) if each.type else "Exception" for each in node.handlers]
        hides = any("Exception" in kind or "AssertionError" in kind for kind in caught)
        # A handler with a check of its own accepts a second answer, and hides nothing.
        has_second = all(any(map(is_check, each.body)) for each in node.handlers)
        if has_second and not any(map(always_fails, node.body)):
            return True
        return not hides or any(map(always_fails, node.orelse))
    return isinstance(node, ast.With) and "raises" in ast.unparse(node.items[0]).lower()


def expects_a_message(node: ast.With) -> bool:
    """Whether `node` fails unless its block warns or logs, as with `self.assertLogs()`."""
    opened = node.items[0].context_expr
    name = ast.unparse(opened.func).rpartition(".")[2] if isinstance(opened, ast.Call) else ""
    return name == "warns" or name.startswith(("assertWarns", "assertLogs", "assertNoLogs"))


def marks_of(node: ast.AST, must_hold: bool) -> list[tuple[list[ast.stmt], bool]]:
    """The blocks that count as a check when they are entered, and whether it then has failed."""
    if isinstance(node, ast.With) and (expects_an_exception(node) or expects_a_message(node)):
        return [(node.body, False)]
    if not isinstance(node, ast.Try):
        return []
    if expects_an_exception(node) or any(map(always_fails, node.body)):
        return [(handler.body, False) for handler in node.handlers]
    if any(is_check(part) for each in node.body for part in (each, *statements(each))):
        # A handler that catches everything and checks nothing would hide the failure.
        quiet = [each for each in node.handlers if not any(map(is_check, statements(each)))]
        return [(handler.body, must_hold) for handler in quiet]
    return [(each.body, False) for each in node.handlers if isinstance(each.body[-1], ast.Return)]


def instrument(parent: ast.AST, index: int, must_hold: bool = True) -> None:
    for node in blocks(parent):
        is_watched = is_check(node)
        if not isinstance(node, ast.Assert):
            marks = marks_of(node, must_hold)
            instrument(node, index, must_hold and not expects_an_exception(node))
            for block, is_failure in marks:
                mark = beginning((index, block[0].lineno), is_failure)
                block.insert(0, ast.Expr(mark, lineno=mark.lineno, col_offset=0))
        if not is_watched:
            continue
        if isinstance(node, ast.Assert):
            # In `assert (x == 1, "why")` the tuple would always be true.
            if isinstance(node.test, ast.Tuple) and node.test.elts:
                node.test = node.test.elts[0]
            node.test = watched(node.test, "__end__", (index, node.lineno), must_hold)
        elif isinstance(node, ast.If):
            node.test = watched(node.test, "__end__", (index, node.lineno), False)
        elif isinstance(node, ast.Expr):
            node.value = watched(node.value, "__returned__", (index, node.lineno), must_hold)


def beginning(place: Any, must_hold: bool) -> ast.expr:
    at: Any = {"lineno": place[1], "col_offset": 0}
    arguments: list[ast.expr] = [ast.Constant(place, **at), ast.Constant(must_hold, **at)]
    return ast.Call(ast.Name("__begin__", **at), arguments, **at)


def watched(value: ast.expr, end: str, place: Place, must_hold: bool) -> ast.expr:
    at: Any = {"lineno": place[1], "col_offset": 0}
    return ast.Call(ast.Name(end, **at), [beginning(place, must_hold), value], **at)
