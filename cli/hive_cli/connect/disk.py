"""Reads and writes settings files, which are not ours."""

import os
from pathlib import Path

from hive_brain.core.atomic import create_file, replace_file
from hive_brain.core.errors import HiveError


def read(file: Path) -> str | None:
    """The file's text, or None if it is not there. Raises ValueError if it is not UTF-8 text."""
    if not file.exists():
        return None
    if not file.is_file():
        raise ValueError("it is not a file")
    return file.read_bytes().decode()


def check_writable(file: Path) -> None:
    """Raises unless the file can be written or made."""
    folder = next(parent for parent in file.parents if parent.exists())
    if not folder.is_dir():
        raise HiveError(f"nothing was written: {folder} is not a folder; move it away")
    for path in (folder, file):
        if path.exists() and not os.access(path, os.W_OK):
            raise HiveError(f"nothing was written: {path} is read-only; allow writing to it")


def write(file: Path, data: bytes) -> None:
    if file.exists():
        replace_file(file, data)
    else:
        create_file(file, data, mode=0o600)  # Private, as agents add keys to it.
