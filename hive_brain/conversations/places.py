"""Which conversations a person means by a project's name or a folder, to import or exclude."""

import os
import re
from fnmatch import fnmatchcase

from hive_brain.conversations.checkouts import checkout_root, dashed
from hive_brain.conversations.model import Sighting, Visit
from hive_brain.conversations.projects import is_called
from hive_brain.notes.model import fold
from hive_brain.projects.names import canonical_project, project_names

# Any conversation may leave a file there.
_SCRATCH = ("/tmp", "/private/tmp", "/var/tmp")
_HOME = re.compile(r"^\$(?:HOME|\{HOME\})(?=/|$)")
# These add nothing: a name is looked for at any depth, and a folder is meant with all in it.
_ANY_DEPTH, _ALL_WITHIN = re.compile(r"^(?:\./|\*\*/)+"), re.compile(r"(?<=.)(?:/\**)+$")


class Place:
    """A name or a folder, as typed. It looks at the disk once, so it is not to be kept for long."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self._name = _ANY_DEPTH.sub("", _HOME.sub("~", typed.strip()))
        self._path = os.path.normpath(os.path.expanduser(_ALL_WITHIN.sub("", self._name)))
        self._home = os.path.expanduser("~").rstrip("/")
        self._is_folder = os.path.isabs(self._path)
        self._spellings = {self._path, os.path.realpath(self._path)}
        # A folder in a repository is meant in all its clones and worktrees.
        self._root = checkout_root(self._path) if self._is_folder else None
        self._projects = set(map(canonical_project, project_names(self._root)))
        self._known: dict[Visit, bool] = {}

    @property
    def is_on_disk(self) -> bool:
        return self._is_folder and os.path.isdir(self._path)

    def is_project_of(self, it: Sighting) -> bool:
        """Whether a conversation began in this project or folder. A name means no folder above."""
        if it.folder.startswith("-"):  # Of a memory file whose folder is gone.
            return f"-{dashed(self._path).strip('-')}-".lower() in f"{it.folder}-".lower()
        if self._is_folder:
            return self._holds(Visit(it.folder, it.folder, it.project))
        return any(is_called(name, self._name.rstrip("/")) for name in (it.project, it.folder))

    def covers(self, it: Sighting) -> bool:
        """Whether a conversation began, worked or edited a file there, or anywhere below."""
        if self.is_project_of(it) or self._holds(Visit(it.folder, it.folder, it.project)):
            return True
        # Its own project may have been recognised or renamed since a visit.
        visits = (
            v._replace(project=it.project) if v.checkout == it.folder else v for v in it.visits
        )
        return self._path not in _SCRATCH and any(map(self._holds, visits))

    def _holds(self, visit: Visit) -> bool:
        if visit not in self._known:
            self._known[visit] = (self._is_in_folder if self._is_folder else self._has_name)(visit)
        return self._known[visit]

    def _is_in_folder(self, visit: Visit) -> bool:
        folders = [visit.folder, visit.project]
        if self._root and canonical_project(visit.project) in self._projects:
            folders.append(self._root + visit.folder.removeprefix(visit.checkout))
        return any(_is_within(folder, path) for folder in folders for path in self._spellings)

    def _has_name(self, visit: Visit) -> bool:
        """Whether its project is called so, or its checkout or a folder above that."""
        path = visit.checkout.removeprefix(f"{self._home}/")
        if not visit.project and (path == visit.checkout or "/." in f"/{path}"):
            return False  # Such as /etc/api or ~/.cache/api, which the person did not name.
        if is_called(visit.project, self._name.rstrip("/")):
            return True
        return path != self._home and _is_within(fold(f"/{path}"), fold(f"*/{self._path}"))


def _is_within(folder: str, pattern: str) -> bool:
    return fnmatchcase(f"{folder}/", f"{pattern.rstrip('/').replace('[', '[[]')}/*")
