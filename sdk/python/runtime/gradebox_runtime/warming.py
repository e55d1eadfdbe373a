"""Does before the snapshot the imports that would otherwise be paid for by every grade."""

import ast
import sys
from contextlib import suppress

# sympy imports much of itself on first use.
_SYMPY_FIRST_USE = """
import sympy
x = sympy.Symbol("x")
sympy.simplify(sympy.sympify("(x**2 - 1)/(x - 1) + sqrt(8)/3 + sin(pi/4)") - (x + 1))
sympy.nsimplify(sympy.N(sympy.sqrt(2) / 2)).equals(sympy.Rational(1, 2))
str(sympy.solve(sympy.Eq(2 * x, 4)))
"""


def warm(sources: dict[str, bytes]) -> None:
    """A failure is left for the grade that meets it, which may be ready for it."""
    for path, source in sources.items():
        scope = {"__package__": path.rpartition("/")[0].replace("/", ".")}
        for statement in _deferred_imports(source):
            with suppress(Exception):
                exec(ast.unparse(statement), scope)
    if "sympy" in sys.modules:
        with suppress(Exception):
            exec(_SYMPY_FIRST_USE, {})
    if latex := sys.modules.get("sympy.parsing.latex"):
        with suppress(Exception):
            latex.parse_latex(r"\frac{1}{2} + \sqrt{x^{2}} \cdot (3 - y)")


def _deferred_imports(source: bytes) -> list[ast.stmt]:
    if b" import " not in source and b"\timport " not in source:
        return []
    nodes = ast.walk(ast.parse(source))
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    inner = (node for function in functions for node in ast.walk(function))
    return [node for node in inner if isinstance(node, ast.Import | ast.ImportFrom)]
