"""Locks between processes. The system frees them when their holder dies."""

import fcntl
import os
import time

_RETRY_SECONDS = 0.02


class Lock:
    """An exclusive lock on a file. Each instance stands for one holder."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor: int | None = None

    def acquire(self, timeout: float = 0) -> bool:
        """Take the lock, waiting up to `timeout` seconds. False if another holder has it."""
        deadline = time.monotonic() + timeout
        while not self._try(fcntl.LOCK_EX | fcntl.LOCK_NB):
            if time.monotonic() >= deadline:
                return False
            time.sleep(_RETRY_SECONDS)
        return True

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def is_held_elsewhere(self) -> bool:
        """Whether someone holds the lock. Not to be asked of an instance that holds it."""
        if not os.path.exists(self._path):
            return False
        # Shared, so that two processes that only look do not take each other for a holder.
        free = self._try(fcntl.LOCK_SH | fcntl.LOCK_NB)
        self.release()
        return not free

    def __enter__(self) -> None:
        self._try(fcntl.LOCK_EX)

    def __exit__(self, *_: object) -> None:
        self.release()

    def _try(self, mode: int) -> bool:
        descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, mode)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self._descriptor = descriptor
        return True
