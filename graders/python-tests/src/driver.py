"""Runs the tests. The submission is in another sandbox, and only plain data comes from it."""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

Scope = dict[str, Any]


class FailedError(Exception):
    pass


def drive(submission: Any, plan: dict[str, Any]) -> dict[str, Any]:
    try:
        tests = (
            printing_tests(submission, plan) if plan["pairs"] else calling_tests(submission, plan)
        )
    except Exception as error:
        return {"broken": f"{type(error).__name__}: {error}"}
    failures = []
    for test in tests:
        try:
            test()
        except submission.Stopped as stop:
            failures.append(f"the code did not finish: {stop}")
        except BaseException as error:
            failures.append(explain(error, plan))
        if failures and not plan["run_all"]:
            break
    first = failures[0][:500].encode(errors="replace").decode() if failures else None
    return {"passed": len(tests) - len(failures), "total": len(tests), "failure": first}


def explain(error: BaseException, plan: dict[str, Any]) -> str:
    if isinstance(error, FailedError):
        return str(error)
    where, step = "", error.__traceback__
    while step:
        kind, _, index = step.tb_frame.f_code.co_filename.partition(" ")
        if kind == "test":
            where = plan["sources"][int(index)].split("\n")[step.tb_lineno - 1].strip()[:200]
        step = step.tb_next
    if type(error) is AssertionError and where:
        return f"`{where}` fails"
    return f"{type(error).__name__}: {error}"[:250] + (f", in `{where}`" if where else "")


def printing_tests(submission: Any, plan: dict[str, Any]) -> list[Callable[[], None]]:
    def lines(text: str) -> list[str]:
        return [line.rstrip() for line in text.rstrip().splitlines()]

    def test(given: str, expected: str) -> None:
        submission.restart()
        printed = submission.run(given)
        if lines(printed) != lines(expected):
            raise FailedError(
                f"for {given!r:.100} it printed {printed!r:.100}, not {expected!r:.100}"
            )

    return [partial(test, *pair) for pair in plan["pairs"]]


def calling_tests(submission: Any, plan: dict[str, Any]) -> list[Callable[[], None]]:
    """All that can go wrong here is the suite's fault, since the submission has not yet run."""
    scope: Scope = {"__name__": "tests"}
    exec(compile(plan["helpers"], "prompt", "exec"), scope)
    setup = ast.parse(plan["setup"], "setup")
    trees = [ast.parse(source, f"test {index}") for index, source in enumerate(plan["sources"])]
    for tree in (setup, *trees):
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        exec(compile(ast.Module(list(imports), []), "imports", "exec"), scope)
    entry_point = plan["entry_point"]
    runners = [runner_of(tree, source) for tree, source in zip(trees, plan["sources"], strict=True)]
    if entry_point is None and ["check"] in runners:
        raise ValueError("`check` needs an `entry_point`, in `expected` or in the config")
    wanted = (
        [entry_point]
        if runners == [["check"]]
        else names_needed([setup, *trees], scope, entry_point)
    )
    codes = [compile(tree, f"test {index}", "exec") for index, tree in enumerate(trees)]
    offered: Scope = {}

    def test(index: int) -> None:
        if not offered:
            loaded = submission.load()
            if missing := [name for name in wanted if name not in loaded]:
                raise FailedError(f"the code does not define `{missing[0]}`")
            # It gives only these names, so it cannot replace what the tests rely on.
            offered.update({name: loaded[name] for name in wanted})
            scope.update(offered)
            exec(compile(setup, "setup", "exec"), scope)
        exec(codes[index], scope)
        for name in runners[index]:
            scope[name](*([offered[entry_point]] if name == "check" else []))

    return [partial(test, index) for index in range(len(trees))]


def runner_of(tree: ast.Module, source: str) -> list[str]:
    """The functions of a test that have to be called, if its asserts are not at the top level."""
    if "assert" not in source:
        raise ValueError(f"a test has no `assert`: {source!r:.100}")
    for node in statements(tree):
        is_test = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith(
            ("test", "check")
        )
        if is_test and (isinstance(node, ast.AsyncFunctionDef) or is_method(node, tree)):
            raise ValueError("a test that is `async` or in a class would not be run")
    names = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
    runners = ["check"] if "check" in names else [name for name in names if name.startswith("test")]
    inert = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom | ast.Assign
    if not runners and all(isinstance(node, inert) for node in tree.body):
        raise ValueError(f"nothing would run the asserts of this test: {source!r:.100}")
    return runners


def statements(parent: ast.AST) -> Iterator[ast.AST]:
    """At any depth. A test is mostly literals, which `ast.walk` would take long over."""
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for node in getattr(parent, block, ()):
            yield node
            yield from statements(node)


def is_method(function: ast.AST, tree: ast.Module) -> bool:
    return any(isinstance(node, ast.ClassDef) and function in node.body for node in tree.body)


def names_needed(trees: list[ast.Module], scope: Scope, entry_point: str | None) -> list[str]:
    """What the tests use and do not define. A standard module is imported instead."""
    used, bound, qualifiers = set(), set(scope), set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                used.add(name)
            case (
                ast.Name(id=name)
                | ast.arg(arg=name)
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.ExceptHandler(name=str(name))
            ):
                bound.add(name)
            case ast.alias():
                bound.add((node.asname or node.name).partition(".")[0])
            case ast.Attribute(value=ast.Name(id=name)):
                qualifiers.add(name)
    for name in sorted((qualifiers - bound) & sys.stdlib_module_names):
        scope[name] = __import__(name)
    free = used - bound - set(scope)
    needed = {name for name in free if not hasattr(builtins, name)} | (
        {entry_point} if entry_point else set()
    )
    # A task may ask for a function that has a built-in's name.
    if not needed and len(free) != 1:
        raise ValueError("it is not clear which function is under test; give an `entry_point`")
    return sorted(needed or free)
