"""Does before a snapshot what would otherwise be paid for by every grade."""

import ast
import decimal
import importlib
import json
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from . import plain_data, refusals, verdicts
from .importer import SITE, PackageFinder

# Enough for the interpreter to specialise a function's bytecode.
ROUNDS = 20

# One of each kind of result that graders often return.
RESULTS = (True, 0.5, 1, None, {"pass": True, "answer": "", "metrics": {"m": 1}})

# For each function of `re`, how many arguments come before its flags.
_FLAGS_AT = {"compile": 1, "split": 3, "sub": 4, "subn": 4} | dict.fromkeys(
    ("findall", "finditer", "fullmatch", "match", "search"), 2
)

# The most source, in bytes, that is compiled in case a package imports it during a grade.
_MOST_PRECOMPILED = 1 << 20

_INDENTED_IMPORT = re.compile(rb"\n[ \t]++(?:from +(\.*)([\w.]*) +)?import +\(?\s*([\w., ]+)")

# Importing these modules of the standard library does more than define things.
_NOT_IMPORTED_EARLY = ("this", "site", "rlcompleter")

# These packages put off costly work until their first use. Each call here only fills a cache.
_FIRST_USES = {
    "sympy": """
import sympy
x = sympy.Symbol("x")
sympy.simplify(sympy.sympify("(x**2 - 1)/(x - 1) + sqrt(8)/3 + sin(pi/4)") - (x + 1))
sympy.nsimplify(sympy.N(sympy.sqrt(2) / 2)).equals(sympy.Rational(1, 2))
str(sympy.solve(sympy.Eq(2 * x, 4)))
""",
    "sympy.parsing.latex": r"""
from sympy.parsing.latex import parse_latex
parse_latex(r"\frac{1}{2} + \sqrt{x^{2}} \cdot (3 - y)")
""",
    "numpy": """
import numpy.fft, numpy.ma, numpy.random
repr(numpy.array([[0.5, 1]])), repr(numpy.arange(2))
""",
    "bs4": """
import bs4
soup = bs4.BeautifulSoup("<p class='a'>&amp; &eacute; &#233;<br></p>", "html.parser")
soup.find_all("p"), soup.get_text(), str(soup), soup.prettify(formatter="html")
soup.select("p.a > b#c, [d='e']:not(f):nth-child(2)")
""",
    "langdetect": """
import langdetect
langdetect.detector_factory.init_factory()
""",
}

# The packages' files whose late imports have been dealt with.
_searched: set[str] = set()


def warm_runtime() -> None:
    """Fills the caches of the runtime's own code, and of the compiler."""
    values = (None, True, 1, 1.5, "", [1], (1,), {"": 1}, {1}, len)
    for _ in range(ROUNDS):
        for result in RESULTS:
            verdicts.read(result, json.dumps(json.loads('{"": ["", 1]}')), "{}")
        plain_data.loads(plain_data.dumps(values, lambda _: 0), str)
        compile(ast.parse("def f(x): assert x == [1, '']"), "", "exec")


def warm_script(sources: dict[str, bytes], siblings: set[str]) -> None:
    """Makes the script's late imports of libraries, and compiles its patterns.

    A module of the script's own is not run early, since it may change what the others do.
    """
    for source in sources.values():
        nodes = _late_nodes(source)
        for node in nodes:
            if isinstance(node, ast.Call):
                with suppress(Exception), warnings.catch_warnings(action="ignore"):
                    _compile_pattern(node)
        for node in _late_imports(nodes, siblings):
            with _attempt():
                exec(ast.unparse(node), {})


def warm_packages(packages: PackageFinder, siblings: set[str]) -> None:
    """Does what the packages that were imported since the last call put off until they are used."""
    for module in [module for module in _FIRST_USES if module in sys.modules]:
        with _attempt():
            exec(_FIRST_USES.pop(module), {})
    _prepare_late_imports(packages, siblings)


def import_early(modules: list[str]) -> None:
    """Imports those of `modules` that can be imported."""
    for module in modules:
        with _attempt():
            importlib.import_module(module)


@contextmanager
def _attempt() -> Iterator[None]:
    """Leaves a failure for the grade that meets it, which may be ready for it."""
    before, settings = set(sys.modules), _settings()
    with refusals.ignored(), warnings.catch_warnings(action="ignore"):
        with suppress(Exception, SystemExit, refusals.UnsupportedError):
            yield
        was_refused = refusals.first is not None
    if was_refused or _settings() != settings:
        # A module may have caught the refusal and gone on, or changed what only the grades that
        # import it should see changed, so those have to import it afresh.
        _restore(*settings)
        for name in set(sys.modules) - before:
            del sys.modules[name]
            parent, _, last = name.rpartition(".")
            getattr(sys.modules.get(parent), "__dict__", {}).pop(last, None)


def _settings() -> tuple[int, int, str]:
    """Lists the settings of the interpreter that change what the same code computes."""
    context = decimal.getcontext()
    return sys.get_int_max_str_digits(), context.prec, context.rounding


def _restore(most_digits: int, precision: int, rounding: str) -> None:
    sys.set_int_max_str_digits(most_digits)
    decimal.getcontext().prec, decimal.getcontext().rounding = precision, rounding


def _prepare_late_imports(packages: PackageFinder, siblings: set[str]) -> None:
    """Imports the standard modules that packages may import later, and compiles the others.

    A package's module is not run, since that could change what other modules do.
    """
    # sympy would take the whole allowance, and its first use has already imported what is usual.
    new = (file for file in packages.executed if file not in _searched)
    files = sorted(new, key=lambda file: file.startswith(f"{SITE}sympy/"))
    allowance, names = _MOST_PRECOMPILED, set[str]()
    _searched.update(files)
    for file in files:
        for name in _indented_imports(file, packages.get_data(file)):
            if name in names or name in sys.modules:
                continue
            names.add(name)
            top = name.partition(".")[0]
            if top in sys.stdlib_module_names:
                if top not in siblings and top not in _NOT_IMPORTED_EARLY:
                    with _attempt():
                        importlib.import_module(name)
            elif (late := packages.module_file(SITE + name.replace(".", "/"))) and (
                late not in _searched
            ):
                _searched.add(late)
                if (size := len(packages.get_data(late))) <= allowance:
                    allowance -= size
                    with suppress(Exception), warnings.catch_warnings(action="ignore"):
                        packages.precompile(late)
                    files.append(late)
    _searched.update(packages.executed)


def _indented_imports(file: str, source: bytes) -> Iterator[str]:
    """Yields the name of each module that an indented `import` in a package's file may load."""
    folders = file.removeprefix(SITE).split("/")[:-1]
    for dots, origin, names in _INDENTED_IMPORT.findall(source):
        base = folders[: len(folders) + 1 - len(dots)] if dots else []
        for item in filter(None, map(str.split, names.decode().split(","))):
            parts = [*base, *filter(None, f"{origin.decode()}.{item[0]}".split("."))]
            yield from (".".join(parts[:end]) for end in range(1, len(parts) + 1))


def _late_nodes(source: bytes) -> list[ast.AST]:
    """Lists what is in the file's functions, and its statements, since it may be imported late."""
    if b"import " in source:
        with suppress(SyntaxError, ValueError):
            tree = ast.parse(source)
            kinds = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
            functions = (node for node in ast.walk(tree) if isinstance(node, kinds))
            return [*tree.body, *(node for function in functions for node in ast.walk(function))]
    return []


def _late_imports(nodes: list[ast.AST], siblings: set[str]) -> Iterator[ast.AST]:
    """Yields the imports of libraries, unless one may read a variable that a grade first sets."""
    if any(isinstance(node, ast.Subscript) and _sets_a_variable(node) for node in nodes):
        return
    for node in nodes:
        match node:
            case ast.Import():
                names = [each for each in node.names if each.name.split(".")[0] not in siblings]
                yield from (ast.Import([name]) for name in names)
            case ast.ImportFrom(str(module), level=0) if module.split(".")[0] not in siblings:
                yield node


def _sets_a_variable(node: ast.Subscript) -> bool:
    return isinstance(node.ctx, ast.Store) and ast.unparse(node.value).endswith("environ")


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
