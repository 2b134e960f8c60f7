"""Ends a vault's daemon from another process."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from hive_brain.client import DAEMON_LOCK, find_daemon
from hive_brain.errors import HiveError
from hive_brain.locks import Lock
from hive_brain.place import Place

T = TypeVar("T")

_STOP_SECONDS = 20
_POLL_SECONDS = 0.02


def end_daemon(place: Place) -> bool:
    """By force if it hangs. False if none was running."""
    lock = Lock(place.file(DAEMON_LOCK))
    # One that is starting or stopping holds the lock but has no address.
    wait_for(lambda: find_daemon(place) or not lock.is_held_elsewhere(), _STOP_SECONDS)
    if daemon := find_daemon(place):
        for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
            with suppress(ProcessLookupError):
                for number in numbers:
                    os.kill(daemon.pid, number)
            if wait_for(lambda: not lock.is_held_elsewhere(), _STOP_SECONDS):
                break
    if lock.is_held_elsewhere():
        raise HiveError(f"the daemon does not stop: end the process that holds {place.state}")
    return daemon is not None


def wait_for(condition: Callable[[], T], seconds: float) -> T:
    """Its first true value, or its last."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return value
