"""Work that need not delay a reply: a worker for it, and pausing it while queries run."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

Job = Callable[[], object]

_MOST_WAITING = 200
# Under a constant stream of queries, background work still takes a step this often.
_LONGEST_PAUSE_SECONDS = 0.05

log = logging.getLogger(__name__)

# The queries that are running. They share the process's CPU, so this is the process's too.
_changed = threading.Condition()
_running: set[object] = set()


@contextmanager
def background_worker() -> Iterator[Callable[[Job], object]]:
    """Start a worker thread, and yield the function that hands it a job.

    Jobs run one at a time, in order. Those handed in are finished before it stops.
    """
    room = threading.Semaphore(_MOST_WAITING)

    def hand_in(job: Job) -> None:
        room.acquire()  # Callers that outrun the worker wait, or its queue would grow for ever.
        pool.submit(run_and_log_failure, job).add_done_callback(lambda _: room.release())

    with ThreadPoolExecutor(1, "later") as pool:
        yield hand_in


def run_and_log_failure(job: Job) -> None:
    """Run a job, and log any exception in place of raising it."""
    try:
        job()
    except Exception:
        log.exception("background work failed")


@contextmanager
def foreground() -> Iterator[None]:
    """Mark a query as running within the block, so that background work waits for it."""
    _running.add(query := object())
    try:
        yield
    finally:
        with _changed:
            _running.discard(query)
            _changed.notify_all()


def yield_to_queries() -> None:
    """Wait briefly while a query runs. Background work calls this between its steps."""
    with _changed:
        _changed.wait_for(lambda: not _running, _LONGEST_PAUSE_SECONDS)


def lower_thread_priority() -> None:
    """Give the calling thread the lowest CPU priority."""
    if sys.platform == "linux":  # Elsewhere a priority belongs to the whole process.
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)
