"""Chooses the folders of a project to watch."""

import os
from contextlib import suppress
from typing import NamedTuple

from hive_brain.projects.files import not_ignored

MOST_FOLDERS = 8000
# Each costs a thread.
MOST_WATCHES = 1000


class Plan(NamedTuple):
    # Folders to watch, the shallowest first, and whether with all that is below them.
    watches: list[tuple[str, bool]]
    is_complete: bool


def plan_watches(root: str) -> Plan:
    """Few watches that cover the project and reach into no ignored tree, such as node_modules."""
    folders, level, skipped = [root], [root], set[str]()
    while level:
        below = [child for folder in level for child in _subfolders(folder)]
        level = not_ignored(root, below)[: MOST_FOLDERS + 1 - len(folders)]
        folders += level
        skipped |= set(below).difference(level)
    # Going around a lone folder, such as __pycache__, would cost more than watching it.
    is_cut = len(folders) > MOST_FOLDERS
    split = set[str]()
    for folder in skipped if is_cut else filter(_subfolders, skipped):
        while folder != root:
            split.add(folder := os.path.dirname(folder))
    watches = [
        (folder, folder not in split)
        for folder in folders
        if folder == root or os.path.dirname(folder) in split
    ]
    return Plan(watches[:MOST_WATCHES], not is_cut and len(watches) <= MOST_WATCHES)


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []
