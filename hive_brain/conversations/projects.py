"""Which of history's projects a folder or a typed name means."""

from hive_brain.conversations.store import HistoryStore
from hive_brain.projects.names import canonical_project, project_names, short_name


def projects_at(history: HistoryStore, folder: str) -> list[str]:
    """The names under which history has the work in this folder, and in no other project."""
    ours = set(map(canonical_project, project_names(folder) or (folder,)))
    return [name for name in history.projects() if canonical_project(name) in ours]


def projects_called(history: HistoryStore, typed: str) -> list[str]:
    """The projects in history that a person may mean by this name, whole or short."""
    wanted = canonical_project(typed)
    return [
        name
        for name in history.projects()
        if wanted in (canonical_project(name), canonical_project(short_name(name)))
    ]
