"""The folders and files of a project that are worth watching."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from hive_brain.core.git import git
from hive_brain.projects.names import repository_root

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
        level = not_ignored(below)[: MOST_FOLDERS + 1 - len(folders)]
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


def not_ignored(paths: list[str]) -> list[str]:
    ignored = {path for path in paths if os.path.basename(path) == ".git"}
    for root, group in by_repository(paths).items():
        if root:
            # A tracked file is never ignored, but asking the index about every path is slow.
            ignored.update(_git_ignores(root, _git_ignores(root, group, "--no-index")))
        else:
            ignored.update(filter(_is_clutter, group))
    return [path for path in paths if path not in ignored]


def by_repository(paths: Iterable[str]) -> dict[str | None, list[str]]:
    groups = defaultdict(list)
    for path in paths:
        groups[repository_root(os.path.dirname(path))].append(path)
    return groups


def _git_ignores(root: str, paths: list[str], *options: str) -> list[str]:
    if not paths:
        return []
    # It exits with 1 when none is ignored.
    listed = git(
        root, "check-ignore", "-z", "--stdin", *options, given="\0".join(paths), check=False
    )
    return listed.split("\0")[:-1]


def _is_clutter(path: str) -> bool:
    """Where there is no git to ask."""
    name = os.path.basename(path)
    return name == "node_modules" or (name[0] == "." and os.path.isdir(path))


def _subfolders(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []
