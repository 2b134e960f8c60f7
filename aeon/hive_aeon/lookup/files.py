"""Reads files outside the vault. Nothing here writes."""

import os
from pathlib import Path

from hive_brain.notes.lesson import is_lesson_file
from hive_brain.projects.files import text_at
from hive_brain.projects.names import repository_root


def text_of(file: Path) -> str:
    """A file's text. Empty if it is missing, unreadable, not text, or a (maybe pending) lesson."""
    text = text_at(os.path.realpath(file)) or ""
    return "" if is_lesson_file(text) else text


def stamp_of(file: Path) -> tuple[int, int]:
    """When the file last changed, and its size. Zeros if it is missing."""
    try:
        info = file.stat()
    except OSError:
        return 0, 0
    return info.st_ctime_ns, info.st_size


def project_root(folder: str) -> Path:
    """The repository around a folder, or else the folder."""
    return Path(repository_root(folder) or folder)
