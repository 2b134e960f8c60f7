"""Starts and stops the background daemon from another process."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from hive_brain.client import DAEMON_LOCK, Daemon, find_daemon
from hive_brain.errors import HiveError
from hive_brain.locks import Lock
from hive_brain.place import Place

_START_SECONDS = 120
_STOP_SECONDS = 20
_POLL_SECONDS = 0.02


def start(place: Place) -> tuple[Daemon, bool]:
    """The daemon, once its API answers, and whether this call started it."""
    place.create_state()
    with Lock(place.file("start.lock")):
        if daemon := find_daemon(place):
            if not daemon.is_healthy():
                raise HiveError(f"daemon {daemon.pid} does not answer: run `hive-brain stop` first")
            return daemon, False
        output = Path(place.file("daemon.out"))
        with output.open("wb") as file:
            process = subprocess.Popen(
                # -P keeps the working folder off the import path.
                [sys.executable, "-P", "-m", "hive_daemon", place.vault],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        _wait(lambda: process.poll() is not None or _answering(place), _START_SECONDS)
        if daemon := _answering(place):
            return daemon, True
        process.terminate()
        last_line = output.read_text(errors="replace").strip().rpartition("\n")[2]
        raise HiveError(f"the daemon did not start: {last_line or f'see {output}'}")


def stop(place: Place) -> bool:
    """End the daemon, by force if it hangs. False if none was running."""
    lock = Lock(place.file(DAEMON_LOCK))
    # One that is starting or stopping holds the lock but has no address.
    _wait(lambda: find_daemon(place) or not lock.is_held_elsewhere(), _STOP_SECONDS)
    if daemon := find_daemon(place):
        for numbers in ((signal.SIGTERM, signal.SIGCONT), (signal.SIGKILL,)):
            with suppress(ProcessLookupError):
                for number in numbers:
                    os.kill(daemon.pid, number)
            if _wait(lambda: not lock.is_held_elsewhere(), _STOP_SECONDS):
                break
    if lock.is_held_elsewhere():
        raise HiveError(f"the daemon does not stop: end the process that holds {place.state}")
    return daemon is not None


def _answering(place: Place) -> Daemon | None:
    daemon = find_daemon(place)
    return daemon if daemon and daemon.is_healthy() else None


def _wait(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True
