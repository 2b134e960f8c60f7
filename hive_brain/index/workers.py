"""Worker processes for parsing many notes at once."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager


@contextmanager
def worker_pool(workers: int) -> Iterator[ProcessPoolExecutor]:
    """A pool of processes that end with this one."""
    # Forking is unsafe here: Tantivy and the daemon have threads running.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _prepare)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare() -> None:
    gc.set_threshold(100_000)  # Parsing makes many short-lived objects and few cycles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker when its parent ends: a killed parent cannot tell it to."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
