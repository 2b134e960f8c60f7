"""Puts a file in place whole and durably, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

_TEMPORARY = ".hive-{}.tmp"


def create_file(file: Path, data: bytes, *, mode: int = 0o666) -> None:
    """Make a file appear whole and durably. Raises FileExistsError rather than replace one."""
    for folder in reversed(file.parents):
        if not folder.is_dir():
            folder.mkdir()
            sync_folder(folder.parent)
    with temporary_beside(file, data, mode) as temporary:
        try:
            os.link(temporary, file)
        except (FileExistsError, FileNotFoundError):
            raise
        except OSError:  # FAT and some network disks have no hard links: claim the name first.
            file.touch(exist_ok=False)
            os.replace(temporary, file)


def replace_file(file: Path, data: bytes) -> None:
    """Replace a file that is no note, whole or not at all, keeping its mode."""
    with temporary_beside(file, data, 0o600) as temporary:
        shutil.copymode(file, temporary)
        os.replace(temporary, file)


def write_file(file: Path, data: bytes) -> None:
    """Create or replace a private file of our own, whole or not at all."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with temporary_beside(file, data, 0o600) as temporary:
        os.replace(temporary, file)


@contextmanager
def temporary_beside(file: Path, data: bytes, mode: int = 0o666) -> Iterator[Path]:
    """A hidden file with this content, to be moved into place within the block."""
    temporary = file.with_name(_TEMPORARY.format(uuid.uuid4().hex))
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as handle:
            handle.write(data)
            handle.flush()
            os.fsync(handle.fileno())
        yield temporary
    finally:
        with suppress(FileNotFoundError):
            temporary.unlink()
    sync_folder(file.parent)


def remove_temporaries(folder: Path) -> None:
    """Delete the temporary files that a killed process left in a folder."""
    with suppress(OSError):
        for temporary in folder.glob(_TEMPORARY.format("*")):
            temporary.unlink()


def sync_folder(folder: Path) -> None:
    """Flush a folder's entries to the disk, so that a new or renamed file survives a crash."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
