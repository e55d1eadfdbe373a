"""Does before a snapshot what would otherwise be paid for by every grade."""

import ast
import json
import re
import sys
import warnings
from contextlib import suppress

from . import plain_data, verdicts

_HEADROOM = 6 << 20

# Enough for the interpreter to specialise a function's bytecode.
_ROUNDS = 20

# For each function of `re`, how many arguments come before its flags.
_FLAGS_AT = {"compile": 1, "split": 3, "sub": 4, "subn": 4} | dict.fromkeys(
    ("findall", "finditer", "fullmatch", "match", "search"), 2
)

# sympy imports much of itself on first use.
_SYMPY_FIRST_USE = """
import sympy
x = sympy.Symbol("x")
sympy.simplify(sympy.sympify("(x**2 - 1)/(x - 1) + sqrt(8)/3 + sin(pi/4)") - (x + 1))
sympy.nsimplify(sympy.N(sympy.sqrt(2) / 2)).equals(sympy.Rational(1, 2))
str(sympy.solve(sympy.Eq(2 * x, 4)))
"""


def warm_runtime() -> None:
    """Fills the caches of the runtime's own code, and of the compiler."""
    results = [True, 0.5, 1, None, {"pass": True, "answer": "", "metrics": {"m": 1}}]
    values = (None, True, 1, 1.5, "", [1], (1,), {"": 1}, {1}, len)
    for _ in range(_ROUNDS):
        for result in results:
            verdicts.read(result, json.dumps(json.loads('{"": ["", 1]}')), "{}")
        plain_data.loads(plain_data.dumps(values, lambda _: 0), str)
        compile(ast.parse("def f(x): assert x == [1, '']"), "", "exec")


def leave_headroom() -> None:
    """The host can restore an instance only if its memory has not grown."""
    bytes(_HEADROOM)


def warm(sources: dict[str, bytes]) -> None:
    """A failure is left for the grade that meets it, which may be ready for it."""
    for path, source in sources.items():
        scope = {"__package__": path.rpartition("/")[0].replace("/", ".")}
        for node in _inside_functions(source):
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    exec(ast.unparse(node), scope)
                elif isinstance(node, ast.Call):
                    _compile_pattern(node)
    if "sympy" in sys.modules:
        with suppress(Exception):
            exec(_SYMPY_FIRST_USE, {})
    if latex := sys.modules.get("sympy.parsing.latex"):
        with suppress(Exception):
            latex.parse_latex(r"\frac{1}{2} + \sqrt{x^{2}} \cdot (3 - y)")


def _inside_functions(source: bytes) -> list[ast.AST]:
    if not any(sign in source for sign in (b" import ", b"\timport ", b"re.")):
        return []
    with suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse(source))
        kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
        return [node for outer in nodes if isinstance(outer, kinds) for node in ast.walk(outer)]
    return []


def _compile_pattern(call: ast.Call) -> None:
    """Puts the pattern of a call such as `re.search("a+", text, re.I)` in the cache of `re`."""
    match call:
        case ast.Call(ast.Attribute(ast.Name("re"), name), [ast.Constant(str(pattern)), *_]):
            flags = [keyword.value for keyword in call.keywords if keyword.arg == "flags"]
            names = [
                node.attr
                for given in flags + call.args[_FLAGS_AT[name] :]
                for node in ast.walk(given)
                if isinstance(node, ast.Attribute)
            ]
            re.compile(pattern, sum(re.RegexFlag[flag] for flag in set(names)))
