"""Lists and reads a project's own files: those that git does not ignore.

In a repository git is asked. Elsewhere the `.gitignore` files are read as git would read them.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from hive_brain.core.git import git
from hive_brain.projects.names import repository_root
from hive_brain.vault.files import UnreadableError, read_file

_GENERATED = {"node_modules", "__pycache__", "site-packages", "venv", "dist", "target"}
# This setting names a program, and a repository that we only look into must not run one.
_RUN_NOTHING = ("-c", "core.fsmonitor=")

_PathTest = Callable[[Path], bool]


def is_clutter(path: Path) -> bool:
    """Whether it is hidden, a link, oddly named, or a folder of dependencies or build output."""
    name = path.name
    return name[0] == "." or name in _GENERATED or not name.isprintable() or os.path.islink(path)


def files_under(root: Path, skip: _PathTest = is_clutter) -> Iterator[Path]:
    """The files that are neither ignored nor skipped, by name, with those of inner repositories.

    The root itself counts as wanted. No link to a folder is followed."""
    yield from [root] if root.is_file() else _walk(root, _ignore_test(root), skip)


def listed_by_git(folder: str) -> list[str]:
    """The paths from a folder of a repository that are tracked or not ignored. Raises OSError."""
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return git(folder, *_RUN_NOTHING, "ls-files", *options).split("\0")[:-1]


def not_ignored(root: str, paths: list[str]) -> list[str]:
    """Those of these paths below the root that are the project's own. They need not exist."""
    ignored = {path for path in paths if os.path.basename(path) == ".git"}
    for repository, group in by_repository(paths).items():
        if repository:
            # A tracked file is never ignored, but asking the index about every path is slow.
            ignored.update(_git_ignores(repository, _git_ignores(repository, group, "--no-index")))
        else:
            rules = _IgnoreFiles(Path(root))
            for path in group:
                if any(is_clutter(each) or rules.ignore(each) for each in rules.way_to(Path(path))):
                    ignored.add(path)
    return [path for path in paths if path not in ignored]


def by_repository(paths: Iterable[str]) -> dict[str | None, list[str]]:
    """The paths by the root of their repository, or None."""
    groups = defaultdict(list)
    for path in paths:
        groups[repository_root(os.path.dirname(path))].append(path)
    return groups


def text_at(path: str | Path) -> str | None:
    """A file's text, to look at and never to write back. None if a link, gone or not text."""
    try:
        return read_file(*os.path.split(path)).data.decode("utf-8-sig", "replace")
    except UnreadableError:
        return None


class _IgnoreFiles:
    """The `.gitignore` files at and below a root, for where git cannot be asked."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # By folder: each pattern, and whether it is only for folders.
        self._patterns: dict[Path, list[tuple[GitIgnoreSpecPattern, bool]]] = {}

    def way_to(self, path: Path) -> list[Path]:
        """The path and its folders below the root, the deepest first."""
        return [path, *path.parents][: max(len(path.parts) - len(self._root.parts), 0)]

    def ignore(self, path: Path) -> bool:
        """Whether a path in a kept folder is ignored. The nearest file's last match decides."""
        name = ""
        for each in self.way_to(path):
            name = f"{each.name}/{name}" if name else each.name
            for pattern, is_for_folders in reversed(self._patterns_in(each.parent)):
                found = pattern.match_file(name)
                # A group matches if the pattern names only a folder on the way, not the path.
                if found and not found.match.lastgroup and (not is_for_folders or path.is_dir()):
                    return bool(pattern.include)
        return False

    def _patterns_in(self, folder: Path) -> list[tuple[GitIgnoreSpecPattern, bool]]:
        if folder not in self._patterns:
            patterns = self._patterns[folder] = []
            for line in (text_at(folder / ".gitignore") or "").splitlines():
                is_for_folders = line.rstrip().endswith("/")
                with suppress(ValueError):  # Git too passes over a faulty line.
                    pattern = GitIgnoreSpecPattern(line.rstrip()[:-1] if is_for_folders else line)
                    patterns.append((pattern, is_for_folders))
        return self._patterns[folder]


def _ignore_test(root: Path) -> _PathTest:
    listed: list[str] = []
    if repository_root(os.path.realpath(root)):
        with suppress(OSError):
            listed = listed_by_git(str(root))
    if not listed:  # No repository, no git, or a repository that ignores the root as a whole.
        return _IgnoreFiles(root).ignore
    kept = set()
    # On macOS git composes accents that the disk may keep apart.
    for name in (normalize("NFC", name.rstrip("/")) for name in listed):
        while name and name not in kept:
            kept.add(name)
            name = os.path.dirname(name)
    return lambda path: normalize("NFC", str(path.relative_to(root))) not in kept


def _walk(folder: Path, is_ignored: _PathTest, skip: _PathTest) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if skip(path := folder / entry.name) or is_ignored(path):
            continue
        if entry.is_dir(follow_symlinks=False):
            is_repository = os.path.exists(path / ".git")
            yield from _walk(path, _ignore_test(path) if is_repository else is_ignored, skip)
        elif os.path.isfile(path):
            yield path


def _git_ignores(repository: str, paths: list[str], *options: str) -> list[str]:
    if not paths:
        return []
    arguments = (*_RUN_NOTHING, "check-ignore", "-z", "--stdin", *options)
    # It exits with 1 when none is ignored.
    return git(repository, *arguments, given="\0".join(paths), check=False).split("\0")[:-1]
