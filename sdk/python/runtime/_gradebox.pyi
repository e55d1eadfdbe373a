from collections.abc import Callable

def call_on_large_stack[*A, T](function: Callable[[*A], T], /, *args: *A) -> T:
    """Calls `function` with as much C stack as a thread has on Linux."""

def immortalize(objects: list[object], /) -> None:
    """Stops counting references to the code, classes and constants in or beside `objects`."""

def fill_heap_gaps() -> None:
    """Uses up the heap's small free runs, so that later allocations lie together."""
