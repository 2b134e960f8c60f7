"""Works out the project of a conversation's folder, which may be gone.

A folder that is gone and names no remote is a guess: a project of its own, named by its path,
until there is evidence that it was a clone or worktree of another.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from msgspec.structs import replace

from hive_brain.conversations.model import Checkout, Visit, short_hash
from hive_brain.conversations.store import HistoryStore
from hive_brain.core.git import is_checkout
from hive_brain.projects.names import (
    canonical_project,
    created_at,
    project_names,
    project_of,
    repository_root,
    short_name,
    worktrees_of,
)
from hive_brain.projects.remotes import remote_name

# Where people and agents put the worktrees of the checkout in the first group.
_WORKTREE = re.compile(r"(.+?)(?:/\.(?:\w+/)?worktrees?|/\.trees|[._-]worktrees)/[^/]")
_ON_A_HOST = re.compile(r"(?!file:)(?:[\w+]+://|[^/]+:)")
_MOST_SIBLINGS = 300

# Unrelated projects share names that are made of such words.
_USUAL_WORDS = """
    src lib app apps pkg cmd internal package packages main master index init test tests spec doc
    docs api server client web core common shared util utils helper helpers config configs settings
    script scripts bin public static assets style styles global globals component components ui page
    pages layout route routes router routers controller controllers handler handlers service
    services model models schema schemas view views url urls type types middleware hook hooks store
    db database migration migrations auth login user users admin health error errors logger logging
    constants java kotlin resources application properties com org example github workflows workflow
    ci release deploy build docker dockerfile compose makefile readme changelog license contributing
    claude agents gemini cursor rules requirements pyproject setup cargo lock mod go tsconfig vite
    next tailwind eslint env gitignore local conftest prisma backend frontend cli button header
    footer home architecture plan plans todo notes feature feat fix bugfix hotfix chore refactor dev
    develop development staging production head trunk add update upgrade bump deps dependencies new
    wip bug issue patch initial
"""
_USUAL = frozenset(_USUAL_WORDS.split())


def checkout_root(folder: str) -> str | None:
    """The repository around a folder. A home under git does not make one project of all in it."""
    root = repository_root(folder)
    return None if root != folder and root == os.path.expanduser("~") else root


def visits_to(folders: Iterable[str], own: str) -> set[Visit]:
    """A conversation's visits to these folders. `own` is its checkout, which may be gone."""
    is_gone = bool(own) and not os.path.isdir(own)
    visits = set()
    for folder in map(os.path.normpath, filter(os.path.isabs, folders)):
        is_own = is_gone and f"{folder}/".startswith(f"{own}/")
        checkout = own if is_own else checkout_root(folder) or folder
        project = project_of(checkout) if is_checkout(checkout) else None
        visits.add(Visit(folder, checkout, project or ""))
    return visits


def dashed(folder: str) -> str:
    """A folder as Claude Code names it. Which folder that was cannot always be told."""
    return re.sub(r"[^A-Za-z0-9]", "-", folder)


def is_unusual(name: str) -> bool:
    """Whether a file's or a branch's name is one that an unrelated project is unlikely to have."""
    words = re.findall(r"[^\W\d_]{2,}", re.sub(r"\.\w+$", "", name).lower())
    return len(words) >= 3 and not _USUAL.issuperset(words) and not os.path.isabs(name)


def are_clones(is_named_alike: bool, branches: int, files: int) -> bool:
    """Whether so many unusual branches and files in common show two folders to be one project."""
    if is_named_alike:
        return files >= (1 if branches else 5)
    # One change to several repositories has the same branch in each, but not the same files.
    return min(branches, files) >= 1 and branches + files >= 4


class Checkouts:
    """The folders that history knows, for the length of one import."""

    def __init__(self, history: HistoryStore) -> None:
        self._history = history
        self._known = {checkout.folder: checkout for checkout in history.checkouts()}
        self._seen_on_disk: set[str] = set()

    def locate(self, cwd: str, remote: str, branch: str, started: float) -> Checkout:
        """The checkout in which a conversation began, with what else the conversation told."""
        named = remote_name(remote) if _ON_A_HOST.match(remote) else ""
        if not os.path.isabs(cwd):
            return Checkout(cwd, named or cwd, is_repository=bool(named))
        if not os.path.isdir(cwd := os.path.normpath(cwd)):
            is_repository = branch not in ("", "HEAD")
            return self._keep(Checkout(cwd, named)) if named else self._gone(cwd, is_repository)
        if not (found := self._on_disk(cwd)):
            return self._keep(Checkout(cwd, named or cwd, is_repository=bool(named)))
        # Its remote may have been renamed since, or the folder used for another repository.
        names = map(canonical_project, project_names(found.folder))
        is_same = not named or named in names or created_at(found.folder) < started
        return found if is_same else Checkout(found.folder, named)

    def note_work(self, project: str, branches: Iterable[str], files: Iterable[str]) -> str:
        """Note what a project's conversation worked on. Gives its name, which that may change."""
        marks = [(short_hash(f"branch {name}"), True) for name in branches if is_unusual(name)]
        marks += [(short_hash(name), False) for name in files if is_unusual(name)]
        if not self._history.add_marks(project, marks) or not (ours := self._of(project)):
            return project
        clones = [
            theirs[0]
            for other, *shared in self._history.shared_marks(project)
            if (theirs := self._of(other)) and are_clones(_are_named_alike(ours, theirs), *shared)
        ]
        group = [ours[0], *clones]
        certain = [each for each in group if not each.is_guess]
        if len(certain) > 1:  # Such as a fork and its upstream.
            return project
        chosen = certain[0] if certain else max(reversed(group), key=self._typicality)
        for each in group:
            self._merge(each, chosen)
        return chosen.project

    def folders(self) -> Iterable[str]:
        return self._known

    def _on_disk(self, cwd: str) -> Checkout | None:
        if not (root := checkout_root(cwd)) or not (names := project_names(root)):
            return None
        found = Checkout(root, names[0])
        if root not in self._seen_on_disk:
            self._seen_on_disk.add(root)
            for folder in (*worktrees_of(root), root):
                self._keep(replace(found, folder=folder))
        return found

    def _gone(self, cwd: str, is_repository: bool) -> Checkout:
        if cwd not in self._known:
            for sibling in _repositories_in(os.path.dirname(cwd)):
                if cwd in worktrees_of(sibling):
                    self._on_disk(sibling)
        known = self._known.get(cwd)
        if known and (known.is_repository or not is_repository):
            return known
        if (worktree := _WORKTREE.match(cwd)) and not _is_home(path := worktree[1]):
            main = self._on_disk(path) if os.path.isdir(path) else self._gone(path, False)
            if main:
                return self._keep(replace(main, folder=cwd, is_repository=True))
        for parent in map(str, PurePosixPath(cwd).parents):
            # A sandbox can leave an empty `.git` behind.
            if is_checkout(parent) and (above := self._on_disk(cwd)):
                return above
            if (above := self._known.get(parent)) and above.is_repository and not _is_home(parent):
                return above
        guess = known or Checkout(cwd, cwd, is_guess=True)
        return self._keep(replace(guess, is_repository=is_repository))

    def _keep(self, checkout: Checkout) -> Checkout:
        """Store a checkout. The guesses about it and the folders within it give way."""
        if self._known.get(checkout.folder) == checkout:
            return checkout
        if checkout.is_repository and not _is_home(checkout.folder):
            for folder in [f for f in self._known if f"{f}/".startswith(f"{checkout.folder}/")]:
                if (known := self._known[folder]).is_guess or known.project == checkout.folder:
                    self._merge(known, checkout)
        self._known[checkout.folder] = checkout
        self._history.save_checkout(checkout)
        return checkout

    def _merge(self, guess: Checkout, into: Checkout) -> None:
        if guess.project != into.project:
            self._history.merge_project(guess.project, into)
            self._known = {checkout.folder: checkout for checkout in self._history.checkouts()}

    def _of(self, project: str) -> list[Checkout]:
        return [each for each in self._known.values() if each.project == project]

    def _typicality(self, checkout: Checkout) -> int:
        """How many folders are called as its project is. Worktrees have names of their own."""
        name = short_name(checkout.project)
        return sum(os.path.basename(folder) == name for folder in self._known)


def _are_named_alike(ours: list[Checkout], theirs: list[Checkout]) -> bool:
    one, other = (
        {short_name(name).lower() for each in side for name in (each.folder, each.project)}
        for side in (ours, theirs)
    )
    return not one.isdisjoint(other)


def _is_home(folder: str) -> bool:
    return folder == os.path.expanduser("~") or bool(
        re.fullmatch(r"/|/(?:home|Users)/[^/]+", folder)
    )


def _repositories_in(folder: str) -> Iterator[str]:
    with suppress(OSError):
        for name in os.listdir(folder)[:_MOST_SIBLINGS]:
            if os.path.isdir(f"{folder}/{name}/.git/worktrees"):
                yield f"{folder}/{name}"
