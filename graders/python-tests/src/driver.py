"""Runs the tests. The submission is in another sandbox, and only plain data comes from it.

The grader joins this file and the others of its folder into one program.
"""

import ast
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from checks import BrokenError, FailedError, instrument
    from names import Names
    from runners import runners_of
    from tables import printing_tests, returning_tests
    from written import WrittenTests, line_at


def drive(submission: Any, plan: dict[str, Any]) -> dict[str, Any]:
    try:
        if plan["sources"]:
            tests = WrittenTests(submission, plan).each()
        else:
            tests = (printing_tests if plan["pairs"] else returning_tests)(submission, plan)
    except Exception as error:
        return {"broken": f"{type(error).__name__}: {error}"}
    failures = []
    for test in tests:
        try:
            test()
        except BrokenError as error:
            return {"broken": str(error)}
        except submission.Stopped as stop:
            limit = f" (`limits.exec_{stop.cause}`)" if stop.cause in ("fuel", "memory") else ""
            failures.append(f"the code did not finish: {stop}{limit}")
        except BaseException as error:
            failures.append(explain(error, plan))
        if refusal := submission.take_refusal():
            return {"broken": refusal}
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
            where = line_at((int(index), step.tb_lineno), plan)
        step = step.tb_next
    if type(error) is AssertionError and where:
        return f"`{where}` fails"
    said = f"{type(error).__name__}: {error}"[:250] + (f", in `{where}`" if where else "")
    if isinstance(error, ModuleNotFoundError):
        return f"{said}. `grant.exec_packages` lists what may be imported"
    return said


def warm_up() -> None:
    """Has the interpreter specialise the code that reads tests, before the host's snapshot."""
    test = "def check(f):\n    assert f([1, -2], '') == (3,), ''\n    for n in f.a: assert f(n) < 1"
    for _ in range(20):
        tree = ast.parse(test)
        runners_of(tree, Names([tree]).used, "f")
        instrument(tree, 0)


warm_up()
