"""Lets background work stand aside for queries. Threads share one interpreter, so the system's
own priorities are not enough."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Under a constant stream of queries, background work still takes a step this often.
_LONGEST_PAUSE_SECONDS = 0.05

_changed = threading.Condition()
_running: set[object] = set()


@contextmanager
def foreground() -> Iterator[None]:
    _running.add(query := object())
    try:
        yield
    finally:
        with _changed:
            _running.discard(query)
            _changed.notify_all()


def give_way() -> None:
    """Called by background work between its steps."""
    with _changed:
        _changed.wait_for(lambda: not _running, _LONGEST_PAUSE_SECONDS)


def lower_this_thread() -> None:
    if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
