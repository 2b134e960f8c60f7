"""Tells a full or read-only disk from other faults. Each library has its own words for one."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from hive_brain.core.errors import HiveError
from hive_brain.vault.problem import Problem

# A write that fails gives back what it had taken, so a full disk seldom shows zero.
_LEAST_ROOM_BYTES = 1 << 20
_NO_ROOM = re.compile("No space left|quota exceeded|disk is full")


class DiskFullError(HiveError):
    """There is no room for the indexes or the state."""

    def __init__(self, folder: str) -> None:
        super().__init__(f"the disk is full at {folder}; free some space")


def is_full(folder: str) -> bool:
    """Whether the disk that holds a folder has next to no room left."""
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    room = (disk.f_bavail if os.geteuid() else disk.f_bfree) * disk.f_frsize
    return disk.f_blocks > 0 and room < _LEAST_ROOM_BYTES  # Some network disks give no sizes.


def is_writable_folder(folder: str) -> bool:
    """Whether we may write to a folder, and its disk has room."""
    return os.access(folder, os.W_OK) and not is_full(folder)


def disk_problems(*folders: str) -> list[Problem]:
    """A problem for each of these folders whose disk is full."""
    return [Problem(".", str(DiskFullError(folder))) for folder in folders if is_full(folder)]


@contextmanager
def reporting_full_disk(folder: str) -> Iterator[None]:
    """Turns what fails for want of room in this folder into a DiskFullError."""
    try:
        yield
    except Exception as error:
        is_explained = isinstance(error, HiveError) and not isinstance(
            error.__cause__, sqlite3.Error
        )
        if not is_explained and (is_full(folder) or _NO_ROOM.search(str(error))):
            raise DiskFullError(folder) from error
        raise


@contextmanager
def reporting_unwritable(folder: str) -> Iterator[None]:
    """Turns what fails because the state folder may not be written into a HiveError."""
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        path = str(getattr(error, "filename", ""))
        if not path.startswith(f"{folder}/"):
            if isinstance(error, OSError):
                raise
            path = folder
        while not os.path.exists(path):
            path = os.path.dirname(path)
        if os.access(path, os.W_OK):
            raise
        fix = "make it yours and writable, or point HIVE_BRAIN_HOME elsewhere"
        raise HiveError(f"cannot keep state in {path}, which is read-only: {fix}") from error
