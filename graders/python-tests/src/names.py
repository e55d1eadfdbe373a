"""Works out which names the tests take from the submission. It can supply no others."""

import ast
import builtins
import importlib
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from checks import FailedError

Scope = dict[str, Any]

# Tests that are a file of their own import the submission under one of these names.
SUBMISSION_MODULES = ("solution", "submission")

# Tests that share a file with the code may rely on its imports. They get the real modules.
USUAL_MODULES = {"np": "numpy", "numpy": "numpy", "pytest": "pytest"}


def nodes_in_scope(parts: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Does not look inside functions, and leaves out the calls and literals that fill a test."""
    pending: list[Any] = list(parts)
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is ast.Constant:
            continue
        if kind is ast.Name or kind is ast.FunctionDef or kind is ast.AsyncFunctionDef:
            yield node
        elif kind is ast.List or kind is ast.Tuple or kind is ast.Set:
            pending += [item for item in node.elts if type(item) is not ast.Constant]
        elif kind is ast.Call:
            pending += (node.func, *node.args, *node.keywords)
        elif kind is ast.Compare:
            pending += (node.left, *node.comparators)
        elif kind is ast.Assert:
            pending += filter(None, (node.test, node.msg))
        elif kind is ast.UnaryOp:
            pending.append(node.operand)
        else:
            yield node
            pending += ast.iter_child_nodes(node)


def imports_submission(node: ast.AST) -> bool:
    if isinstance(node, ast.Import):
        return any(alias.name in SUBMISSION_MODULES for alias in node.names)
    return isinstance(node, ast.ImportFrom) and node.module in SUBMISSION_MODULES


def module_called(name: str) -> Any:
    """Returns the module that tests mean by this name, or None."""
    if name in sys.stdlib_module_names or name in USUAL_MODULES:
        return importlib.import_module(USUAL_MODULES.get(name, name))
    return None


class Names:
    """The names that some tests use, bind, and import from the submission."""

    def __init__(self, parts: Iterable[ast.AST]) -> None:
        self.used: set[str] = set()
        self.bound: set[str] = set()
        self.declared_global: set[str] = set()
        self.imported: set[str] = set()
        self.qualifiers: set[str] = set()
        self.assigned_attributes: list[ast.Attribute] = []
        for node in nodes_in_scope(parts):
            match node:
                case ast.Name(id=name, ctx=ast.Load()):
                    self.used.add(name)
                case ast.Attribute():
                    self.qualifiers.add(getattr(node.value, "id", ""))
                    if isinstance(node.ctx, ast.Store):
                        self.assigned_attributes.append(node)
                case (
                    ast.Name(id=name)
                    | ast.arg(arg=name)
                    | ast.ClassDef(name=name)
                    | ast.ExceptHandler(name=str(name))
                    | ast.MatchAs(name=str(name))
                ):
                    self.bound.add(name)
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self.bound.add(node.name)
                    self.add_function(Names(ast.iter_child_nodes(node)))
                case ast.Global():
                    self.declared_global.update(node.names)
                case ast.alias():
                    self.bound.add((node.asname or node.name).partition(".")[0])
                case ast.Import() | ast.ImportFrom() if imports_submission(node):
                    self.imported.update(alias.name for alias in node.names if alias.name != "*")

    def add_function(self, inner: "Names") -> None:
        """A local variable may have the name of the function under test."""
        self.used |= inner.used - (inner.bound - inner.declared_global)
        self.bound |= inner.declared_global & inner.bound
        self.declared_global |= inner.declared_global
        self.imported |= inner.imported
        self.qualifiers |= inner.qualifiers
        self.assigned_attributes += inner.assigned_attributes

    def free(self, scope: Scope) -> set[str]:
        """Returns what the tests use and do not define. A module is imported instead."""
        for name in sorted(self.qualifiers & self.used - self.bound - set(scope)):
            if module := module_called(name):
                scope[name] = module
        return self.used - self.bound - set(scope)


def names_needed(names: Names, scope: Scope, plan: dict[str, Any]) -> list[str]:
    free = names.free(scope)
    needed = {name for name in free if not hasattr(builtins, name)}
    if plan["entry_point"]:
        needed.add(plan["entry_point"])
    if needed or names.imported:
        return sorted(needed)
    # A task may ask for a function that has a built-in's name.
    if len(free) != 1 and plan["examples"]:
        free &= Names(map(ast.parse, plan["examples"])).used
    if len(free) != 1:
        raise ValueError("it is not clear which function is under test; give an `entry_point`")
    return sorted(free)


def load_entry_point(submission: Any, name: str, assume_imports: bool = False) -> Any:
    """Returns that method of a new `Solution`, as LeetCode has it, or else that function."""
    loaded = submission.load([name, "Solution"], assume_imports)
    function = loaded.get(name)
    solution = loaded.get("Solution")
    if type(solution) is submission.Remote and name != "Solution" and hasattr(solution, name):
        function = getattr(solution(), name)
    if type(function) is not submission.Remote:
        raise FailedError(f"the code does not define `{name}`")
    return function
