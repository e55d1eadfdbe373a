"""Finds the functions and classes of a test that have to be run, and runs them."""

import ast
import inspect
import unittest
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from checks import is_check, statements
    from fixtures import BUILT_IN_FIXTURES, Session, call_hook

Function = ast.FunctionDef | ast.AsyncFunctionDef
Runner = Function | ast.ClassDef

# Python 3.12 removed these names, and tests that were written before it use them.
OLD_ASSERTS = {
    "assertEquals": "assertEqual",
    "assertNotEquals": "assertNotEqual",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertRegexpMatches": "assertRegex",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRaisesRegexp": "assertRaisesRegex",
    "assert_": "assertTrue",
}


def is_main_guard(node: ast.AST) -> bool:
    return isinstance(node, ast.If) and any(
        isinstance(side, ast.Name) and side.id == "__name__" for side in ast.walk(node.test)
    )


def open_main_guards(tree: ast.Module) -> None:
    """Keeps what is under `if __name__ == "__main__"`, unless it only starts a test runner."""
    defined = {getattr(node, "name", None) for node in tree.body}
    body: list[ast.stmt] = []
    for node in tree.body:
        if not (isinstance(node, ast.If) and is_main_guard(node)):
            body.append(node)
        elif any(is_check(part) or getattr(part, "id", "") in defined for part in ast.walk(node)):
            is_for_main = "!=" not in ast.unparse(node.test)
            body += node.body if is_for_main else [node]
    tree.body = body


def required(function: Function) -> list[str]:
    names = [argument.arg for argument in function.args.posonlyargs + function.args.args]
    return names[: len(names) - len(function.args.defaults)]


def takes_the_function(node: Function, entry_point: str | None) -> bool:
    names = required(node)
    return len(names) == 1 and (node.name == "check" or names[0] in ("candidate", entry_point))


def is_fixture(node: ast.AST) -> bool:
    decorators = getattr(node, "decorator_list", ())
    called = (each.func if isinstance(each, ast.Call) else each for each in decorators)
    return any(ast.unparse(each).endswith("fixture") for each in called)


def fixture_names(tree: ast.Module) -> set[str]:
    names = set(BUILT_IN_FIXTURES)
    for node in statements(tree):
        if isinstance(node, Function) and is_fixture(node):
            options = (part for each in node.decorator_list for part in ast.walk(each))
            names.add(node.name)
            names.update(str(part.value) for part in options if isinstance(part, ast.Constant))
    return names


def lacks_arguments(node: Function, supplied: set[str]) -> bool:
    """A decorator such as `mock.patch` or `parametrize` may supply them."""
    return not (supplied.issuperset(required(node)) or node.decorator_list)


def runners_of(tree: ast.Module, used: set[str], entry_point: str | None) -> list[Runner]:
    """Raises an error for a test that nothing calls, and that cannot be called from here."""
    runners: list[Runner] = []
    fixtures = fixture_names(tree)
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            methods = [each for each in node.body if isinstance(each, Function) and is_test(each)]
            for method in methods:
                supplied = {*fixtures, *required(method)[:1]}
                if lacks_arguments(method, supplied) and not node.decorator_list:
                    raise ValueError(f"a test of `{node.name}` takes arguments")
            if methods or node.bases:
                runners.append(node)
        elif isinstance(node, Function) and not is_fixture(node):
            is_named = is_test(node) or node.name == "check"
            is_helper = node.name in used or node.name.startswith(("setup_", "teardown_"))
            if not is_named and (is_helper or not any(map(is_check, statements(node)))):
                continue
            takes_it = takes_the_function(node, entry_point)
            is_supplied = is_test(node) and not lacks_arguments(node, fixtures)
            if not required(node) or is_supplied or (takes_it and entry_point):
                runners.append(node)
            elif is_named and node.name not in used:
                raise ValueError(
                    f"`{node.name}` needs an `entry_point`, in `expected` or in the config"
                    if takes_it
                    else f"`{node.name}` takes arguments, and nothing calls it"
                )
    return runners


def is_test(node: Function) -> bool:
    return is_test_name(node.name) and not is_fixture(node)


def is_test_name(name: str) -> bool:
    return name.startswith("test") or name == "runTest"


def adapt_unittest() -> None:
    # Its runner would keep the results to itself, and exit.
    vars(unittest)["main"] = lambda *_, **__: None
    for old, new in OLD_ASSERTS.items():
        setattr(unittest.TestCase, old, getattr(unittest.TestCase, new))
    for name in ("assertLogs", "assertNoLogs"):
        setattr(unittest.TestCase, name, by_logger_name(getattr(unittest.TestCase, name)))


def by_logger_name(method: Any) -> Any:
    """A test may pass the code's own logger, which stays on the code's side."""

    def capture(case: Any, logger: Any = None, level: Any = None) -> Any:
        return method(case, getattr(logger, "name", logger), level)

    return capture


class FirstFailure(unittest.TestResult):
    """Keeps the exception itself, which `unittest` would turn into text."""

    error: BaseException | None = None

    def addError(self, test: object, err: Any) -> None:  # noqa: N802
        self.error = self.error or err[1]
        self.stop()

    addFailure = addError  # noqa: N815

    def addSubTest(self, test: object, subtest: object, err: Any) -> None:  # noqa: N802
        if err:
            self.addError(test, err)


def run_class(kind: Any, session: Session) -> None:
    """Runs a `unittest.TestCase`, or a plain class of tests as pytest would."""
    names = [name for name in dir(kind) if is_test_name(name) and callable(getattr(kind, name))]
    if issubclass(kind, unittest.TestCase):
        run_test_case(kind, names, session)
    # A class that another inherits its tests from is run as part of that one.
    elif names and not kind.__subclasses__():
        call_hook(getattr(kind, "setup_class", None), kind)
        # pytest keeps the order in which they are written.
        written = dict.fromkeys(name for base in kind.__mro__[::-1] for name in vars(base))
        for name in filter(names.__contains__, written):
            session.run(name, {}, kind)
        call_hook(getattr(kind, "teardown_class", None), kind)


def run_test_case(kind: Any, names: list[str], session: Session) -> None:
    suite, result = unittest.TestSuite(), FirstFailure()
    result.failfast = True
    for name in names:
        case = kind(name)
        method = getattr(case, name)
        if getattr(method, "__unittest_expecting_failure__", False):
            continue
        # `unittest` would count such a test as passed, without running it.
        is_awaited = isinstance(case, unittest.IsolatedAsyncioTestCase)
        if inspect.iscoroutinefunction(method) and not is_awaited:
            setattr(case, name, lambda method=method: session.finish(method()))
        suite.addTest(case)
    suite.run(result)
    if result.error:
        raise result.error
