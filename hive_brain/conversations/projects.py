"""Which of history's projects a folder or a typed name means."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from hive_brain.conversations.checkouts import are_clones, checkout_root, is_unusual
from hive_brain.conversations.store import HistoryStore
from hive_brain.projects.names import (
    canonical_project,
    created_at,
    current_branch,
    project_names,
    short_name,
    worktrees_of,
)

_CONVERSATIONS_COMPARED = 10
_HOLDS_PROJECTS = re.compile(
    r"(?i)desktop|documents|downloads|dropbox|code|src|dev(?:el|eloper|elopment)?|git(?:hub)?|repos"
    r"|projects|clients|sites|work|workspaces?|te?mp|t|scratch|opt|srv|mnt|www"
)


def projects_at(history: HistoryStore, folder: str) -> list[str]:
    """The names under which history has the work in this folder, and in no other project."""
    if not (projects := history.projects()):
        return []
    if root := checkout_root(folder):
        # Its remote may have been renamed since a conversation.
        names = [*project_names(root), *history.projects_in(root, created_at(root))]
        names += _guessed_to_be(history, root)
    else:
        known = history.checkouts([folder])
        names = [folder, *(it.project for it in known if it.is_guess or not os.path.isdir(folder))]
        names += _plain_project_around(history, folder, projects)
    ours = set(map(canonical_project, names))
    return [name for name in projects if canonical_project(name) in ours]


def projects_called(history: HistoryStore, typed: str) -> list[str]:
    """The projects that a person may mean by a name, or by a folder and all that is in it."""
    if not os.path.isabs(typed):
        return [name for name in history.projects() if is_called(name, typed)]
    folder = os.path.normpath(typed)
    within = (it.project for it in history.checkouts() if it.folder.startswith(f"{folder}/"))
    return list({*projects_at(history, folder), *within})


def is_called(project: str, typed: str) -> bool:
    """Whether a project has this name: `oak`, `acme/oak` or all of it. `*` stands for any text."""
    name, wanted = canonical_project(project), canonical_project(typed).replace("[", "[[]")
    return any(fnmatchcase(each, wanted) for each in (name, short_name(name))) or fnmatchcase(
        name, f"*/{wanted}"
    )


def _plain_project_around(history: HistoryStore, folder: str, projects: list[str]) -> list[str]:
    """The nearest folder above that has history, unless it is a place for many projects."""
    above = next((up for up in PurePosixPath(folder).parents if str(up) in projects), None)
    if not above or Path.home().is_relative_to(above) or _HOLDS_PROJECTS.fullmatch(above.name):
        return []
    within = (it for it in history.checkouts() if it.folder.startswith(f"{above}/"))
    return [] if any(it.is_repository for it in within) else [str(above)]


def _guessed_to_be(history: HistoryStore, root: str) -> set[str]:
    """The projects of folders that are gone, and were this repository's worktrees or clones."""
    guesses, worktrees = history.guessed_checkouts(), {root, *worktrees_of(root)}
    name = os.path.basename(root)
    namesakes = {it.project for it in guesses if os.path.basename(it.folder) == name}
    clones = {project for project in namesakes if _has_work_of(history, root, project)}
    return clones | {it.project for it in guesses if it.folder in worktrees}


def _has_work_of(history: HistoryStore, root: str, project: str) -> bool:
    """Whether a checkout has most of the unusual files that were last edited in a project."""
    latest = history.newest([project], _CONVERSATIONS_COMPARED)
    edited = history.edited_files([each.id for each in latest]).values()
    files = {file for each in edited for file in each if is_unusual(file)}
    found = sum(os.path.exists(os.path.join(root, file)) for file in files)
    branch = current_branch(root)
    branches = is_unusual(branch) and any(each.branch == branch for each in latest)
    return 2 * found > len(files) and are_clones(True, branches, found)
