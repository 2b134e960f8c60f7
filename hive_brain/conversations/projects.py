"""Which of history's projects a folder or a typed name means."""

import os
from fnmatch import fnmatchcase

from hive_brain.conversations.store import HistoryStore
from hive_brain.projects.names import (
    canonical_project,
    created_at,
    project_names,
    repository_root,
    short_name,
    worktrees_of,
)


def projects_at(history: HistoryStore, folder: str) -> list[str]:
    """The names under which history has the work in this folder, and in no other project."""
    if not (projects := history.projects()):
        return []
    names = [*project_names(folder)]
    if names and (root := repository_root(folder)):
        names += history.projects_in(root, created_at(root))  # Its remote may have been renamed.
        worktrees = history.checkouts([root, *worktrees_of(root)])
        names += (each.project for each in worktrees if each.is_guess)
    else:
        names = [
            folder,
            *(
                each.project
                for each in history.checkouts([folder])
                if each.is_guess or not os.path.isdir(folder)
            ),
        ]
    ours = set(map(canonical_project, names))
    return [name for name in projects if canonical_project(name) in ours]


def projects_called(history: HistoryStore, typed: str) -> list[str]:
    """The projects in history that a person may mean by a name, whole or short, or by a folder."""
    if os.path.isabs(typed):
        return projects_at(history, os.path.normpath(typed))
    return [name for name in history.projects() if is_called(name, typed)]


def is_called(project: str, typed: str) -> bool:
    """Whether a project has this name: `oak`, `acme/oak` or all of it. `*` stands for any text."""
    name, wanted = canonical_project(project), canonical_project(typed).replace("[", "[[]")
    return any(fnmatchcase(each, wanted) for each in (name, short_name(name))) or fnmatchcase(
        name, f"*/{wanted}"
    )
