"""Readies memory for a snapshot, from which the host starts and restores each call.

Restoring copies back every page that a call has written, so a call should write few.
"""

import gc

import _gradebox

_HEADROOM = 6 << 20


def prepare() -> None:
    gc.collect()
    # Counting a reference writes to the object's page.
    _gradebox.immortalize(gc.get_objects())
    # Otherwise the first full collection of every call would write to all of memory.
    gc.freeze()
    _gradebox.fill_heap_gaps()
    # The host can restore an instance only if its memory has not grown.
    bytes(_HEADROOM)
