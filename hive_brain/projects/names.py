"""Names a working folder's project, alike in every clone and worktree of its repository.

A repository is named after its remote, as in `github.com/acme/oak`. One with no remote is named
after its folder and the instant of its `git init`, as in `oak@3f9a1c07`. Its first commit would not
do: there may be none yet, and all projects that began from one template share it.
"""

import json
import os
import re
import threading
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from cachetools import TTLCache, cached

from hive_brain.core.dirs import home
from hive_brain.core.git import git, is_checkout
from hive_brain.notes.model import fold
from hive_brain.projects.remotes import Remote, as_written, read_remote, remote_name

# What tells an address from a name that a person chose, such as `Client: Acme`.
_IS_ADDRESS = re.compile(r"[\w+]+://|[^\s/:@]+@[\w.-]+:|[\w-]+(\.[\w-]+)+[:/]\S")
_LOCAL_NAME = re.compile(r"([^/]*)@[0-9a-f]{8}")


class Project(NamedTuple):
    # All that its memories may be stored under, the one for new memories first.
    names: tuple[str, ...] = ()
    # What a person may call it, such as `oak`. Other projects may be called the same.
    short_names: tuple[str, ...] = ()
    has_remote: bool = False


def project_of(folder: str | None) -> str | None:
    """The name to store with a new memory. None outside a repository."""
    return next(iter(project_names(folder)), None)


def project_names(folder: str | None) -> tuple[str, ...]:
    """Every name of the folder's project, the current one first. Compare by `canonical_project`."""
    return find_project(folder).names


@lru_cache(maxsize=1024)
def canonical_project(name: str) -> str:
    """One spelling for all names of one remote. Any other name is only folded."""
    name = fold(name.strip())
    return remote_name(name) if _IS_ADDRESS.match(name) else name


def short_name(name: str) -> str:
    """`oak` for `github.com/acme/oak` and for `oak@3f9a1c07`."""
    return folder_in(name) or name.rpartition("/")[2]


def folder_in(name: str) -> str | None:
    """The folder's name in the name of a project that has no remote."""
    return local[1] if (local := _LOCAL_NAME.fullmatch(name)) else None


def find_project(folder: str | None) -> Project:
    """The project around a folder. Outside a repository it has no names."""
    if not (root := repository_root(folder)):
        return Project()
    try:
        git_dir = _git_dir(root)
        return _project(git_dir, _birthmark(git_dir), _modified(f"{git_dir}/config"), home())
    except OSError:  # It went away, or is not ours to read.
        return Project()


def repository_root(folder: str | None) -> str | None:
    """The nearest folder, from this one upwards, that is the top of a checkout."""
    if not folder or not os.path.isabs(folder):
        return None
    while not is_checkout(folder):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def current_branch(folder: str | None) -> str:
    """The branch that is checked out around a folder. Empty if there is none."""
    with suppress(OSError):
        if root := repository_root(folder):
            head = _read(os.path.join(_own_git_dir(root), "HEAD"))
            branch = head.partition("ref: refs/heads/")[2]
            if branch == ".invalid":  # The repository keeps its refs in a table, for git to read.
                return git(root, "branch", "--show-current").strip()
            return branch
    return ""


def created_at(root: str) -> float:
    """When the repository of a checkout was made or cloned."""
    return _created(_git_dir(root)) / 1e9


def worktrees_of(root: str) -> list[str]:
    """The main checkout of a repository, and the worktrees that git has on record, gone or not."""
    folders = []
    with suppress(OSError):
        folders.append(_folder(git_dir := _git_dir(root)))
        for record in os.scandir(f"{git_dir}/worktrees"):
            pointer = os.path.join(record.path, _read(f"{record.path}/gitdir"))
            folders.append(_folder(os.path.normpath(pointer)))
    return folders


@cached(TTLCache(256, ttl=10), lock=threading.Lock())
def _project(git_dir: str, *_versions: object) -> Project:
    chain = _origins(git_dir)
    source, remote = [*chain.items()][-1]
    written = [as_written(each.written) for each in chain.values()]
    kept = {each: _kept_name(each) for each in reversed(chain)}
    folders = [as_written(_folder(each)) for each in chain]
    if remote.names:
        names = _distinct(*remote.names, *written, *kept.values())
        return Project(_distinct(*names, *folders), _distinct(*map(short_name, names)), True)
    name = kept[source] or _new_name(source, remote)
    for each in chain:
        _keep_name(each, kept[each] or name)
    names = _distinct(name, *kept.values(), *written, *folders)
    return Project(names, _distinct(*map(short_name, names)), bool(written[0]))


def _origins(git_dir: str) -> dict[str, Remote]:
    """A repository, the folder that it was cloned from, and so on. The last names them all."""
    chain: dict[str, Remote] = {}
    source: str | None = git_dir
    while source and source not in chain:
        chain[source] = remote = read_remote(source)
        source = _repository_at(remote.folder) if remote.folder else None
    if source:  # They lead to each other, so the oldest is the original.
        oldest = min([*chain][[*chain].index(source) :], key=_created)
        chain[oldest] = chain.pop(oldest)._replace(folder="")
    return chain


def _distinct(*names: str | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, names)))


def _own_git_dir(root: str) -> str:
    """The folder of git's for one worktree."""
    folder = os.path.join(root, ".git")
    if os.path.isfile(folder):
        own = os.path.join(root, _read(folder).removeprefix("gitdir: "))
        folder = own if os.path.isdir(own) else folder
    return folder


def _git_dir(root: str) -> str:
    """The folder of git's that all worktrees of a repository share."""
    folder = _own_git_dir(root)
    if os.path.isfile(pointer := os.path.join(folder, "commondir")):
        folder = os.path.join(folder, _read(pointer))
    return os.path.realpath(folder)


def _repository_at(path: str) -> str | None:
    if is_checkout(path):
        return _git_dir(path)
    bare = (each for each in (path, f"{path}.git") if os.path.isfile(f"{each}/HEAD"))
    return next(map(os.path.realpath, bare), None)


def _folder(git_dir: str) -> str:
    return git_dir.removesuffix("/.git")


def _created(git_dir: str) -> int:
    """`git init` writes this file and nothing changes it. A move keeps its time."""
    return _modified(f"{git_dir}/description")


def _birthmark(git_dir: str) -> str:
    created = _created(git_dir)
    # Whole seconds are too coarse to tell two repositories apart.
    mark = f"{created}" if created % 10**9 else f"{created} {os.stat(git_dir).st_ino}"
    return blake2b(mark.encode(), digest_size=4).hexdigest()


def _new_name(git_dir: str, remote: Remote) -> str:
    folder = _folder(git_dir)
    if remote.folder:  # Its origin is out of reach.
        return as_written(remote.folder)
    if git_dir.endswith(".git") and folder == git_dir:  # Bare, so a remote like any other.
        return as_written(folder)
    label = os.fsencode(os.path.basename(folder)).decode(errors="replace")
    return f"{' '.join(fold(label).split())}@{_birthmark(git_dir)}"


def _kept_name(git_dir: str) -> str | None:
    """The name that it was given here, or at a place that it has since left."""
    mark = _birthmark(git_dir)
    names = _kept_names(mark)
    left = (n for at, n in names.items() if not os.path.exists(at) or _birthmark(at) != mark)
    return names.get(git_dir) or next(left, None)


def _keep_name(git_dir: str, name: str) -> None:
    """Kept in our home folder, so that the name outlasts a rename and a new remote."""
    from hive_brain.core.atomic import write_file

    mark = _birthmark(git_dir)
    if git_dir not in (names := _kept_names(mark)):
        names = {at: n for at, n in names.items() if n != name or os.path.exists(at)}
        with suppress(OSError):  # It can be worked out again, as long as the folder stays.
            write_file(Path(home(), "projects", mark), json.dumps(names | {git_dir: name}).encode())


def _kept_names(birthmark: str) -> dict[str, str]:
    """By git folder: a copy has the birthmark of its original."""
    try:
        return dict(json.loads(Path(home(), "projects", birthmark).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _read(file: str) -> str:
    return os.fsdecode(Path(file).read_bytes()).rstrip("\r\n")


def _modified(file: str) -> int:
    try:
        return os.stat(file).st_mtime_ns
    except OSError:
        return 0
