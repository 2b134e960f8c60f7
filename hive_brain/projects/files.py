"""Lists and reads a project's own files. It follows no link."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from hive_brain.vault.files import UnreadableError, read_file

_NEVER_OURS = {"node_modules", "__pycache__", "site-packages", "venv", "dist", "target"}


def files_under(root: Path) -> Iterator[Path]:
    """In a stable order, without hidden files, dependencies and what git ignores."""
    yield from [root] if root.is_file() else _walk(root, [])


def text_at(path: str | Path) -> str | None:
    """To be looked at, never written back. None for a link, and what is gone or not text."""
    try:
        return read_file(*os.path.split(path)).data.decode("utf-8-sig", "replace")
    except UnreadableError:
        return None


def _walk(folder: Path, ignores: list[tuple[Path, GitIgnoreSpec]]) -> Iterator[Path]:
    with suppress(ValueError):
        rules = (text_at(folder / ".gitignore") or "").splitlines()
        ignores = [*ignores, (folder, GitIgnoreSpec.from_lines(rules))] if rules else ignores
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name[0] == "." or entry.name in _NEVER_OURS or not entry.name.isprintable():
            continue
        is_folder = entry.is_dir(follow_symlinks=False)
        path = entry.path + "/" * is_folder
        if any(spec.match_file(path.removeprefix(f"{base}/")) for base, spec in ignores):
            continue
        if is_folder:
            yield from _walk(Path(entry.path), ignores)
        elif entry.is_file(follow_symlinks=False):
            yield Path(entry.path)
