"""Lists and reads the vault's notes. Links are never followed, so nothing outside is read."""

import errno
import os
import stat
import time
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from hive_brain.vault.exclusions import Exclusions, is_conflict_copy
from hive_brain.vault.problem import Problem, printable

MAX_FILE_BYTES = 64 * 1024 * 1024
_SECOND_NS = 10**9

# Changes whenever the file may have. UNSURE equals no stamp on disk, so the file is read again.
Stamp = int
UNSURE = -1


class UnreadableError(Exception):
    """A file that cannot be read as a note; the message says why."""


class FileContent(NamedTuple):
    data: bytes
    stamp: Stamp
    modified: float


def digest_of(data: bytes) -> str:
    """The hash by which we tell whether content has changed."""
    return blake2b(data, digest_size=16).hexdigest()


def is_note_name(name: str) -> bool:
    return name[-3:].lower() == ".md"


def is_denied(error_number: int | None) -> bool:
    """Whether a file's owner and mode keep us out. Someone chose that; other errors may pass."""
    return error_number == errno.EACCES


def is_hidden(path: str) -> bool:
    """Whether the file, or a folder above it, has a name that starts with a dot."""
    return path.startswith(".") or "/." in path


def read_file(vault: str, path: str) -> FileContent:
    """Read a note's bytes and its stamp. Raises UnreadableError, saying why."""
    try:
        # Without O_NONBLOCK a pipe that took the note's place would block forever.
        descriptor = os.open(f"{vault}/{path}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        with open(descriptor, "rb", buffering=0) as file:
            info = os.fstat(descriptor)
            if not stat.S_ISREG(info.st_mode):
                raise UnreadableError("not a regular file")
            if info.st_size > MAX_FILE_BYTES:
                raise UnreadableError(f"larger than {MAX_FILE_BYTES >> 20} MB; split it")
            data = file.read()
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from error
    if b"\0" in data[:8192]:
        raise UnreadableError("binary or UTF-16, not UTF-8 text; save it as UTF-8")
    # Where times have whole seconds, a second edit just after this read would keep the stamp.
    is_racy = info.st_ctime_ns % _SECOND_NS == 0 and abs(time.time() - info.st_mtime) < 3
    return FileContent(data, UNSURE if is_racy else _stamp(info), info.st_mtime)


class Listing:
    """The notes at or below some paths of the vault. The empty path stands for all of it."""

    def __init__(self, vault: str, exclusions: Exclusions, paths: Iterable[str] = ("",)) -> None:
        self._vault = vault
        self._exclusions = exclusions
        self.stamps: dict[str, Stamp] = {}
        self.problems: list[Problem] = []
        # The paths that could not be looked into, each with its error's number.
        self.unseen: dict[str, int | None] = {}
        folders: list[str] = []
        for path in paths:
            if not path:
                folders.append("")
            elif not is_hidden(path) and self._is_reached_directly(path):
                self._visit(path, f"{vault}/{path}", None, folders, True)
        while folders:
            self._list(folders.pop(), folders)

    def _is_reached_directly(self, path: str) -> bool:
        """Whether no folder on the way to it is a symbolic link."""
        parent = os.path.dirname(f"{self._vault}/{path}")
        return os.path.realpath(parent) == parent

    def _list(self, prefix: str, folders: list[str]) -> None:
        may_exclude = self._exclusions.reaches(prefix)
        try:
            descriptor = os.open(f"{self._vault}/{prefix}", os.O_RDONLY | os.O_DIRECTORY)
            try:
                for name in os.listdir(descriptor):
                    if name[0] != ".":
                        self._visit(prefix + name, name, descriptor, folders, may_exclude)
            finally:
                os.close(descriptor)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            self._report_unseen(prefix, error)

    def _visit(
        self, path: str, name: str, parent: int | None, folders: list[str], may_exclude: bool
    ) -> None:
        try:
            info = os.stat(name, dir_fd=parent, follow_symlinks=False)
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            self._report_unseen(path, error)
            return
        if stat.S_ISDIR(info.st_mode):
            folders.append(f"{path}/")
        elif stat.S_ISLNK(info.st_mode):
            if is_note_name(path) or os.path.isdir(f"{self._vault}/{path}"):
                self._report(path, "a symbolic link, which is not followed")
        elif is_note_name(path) and not (may_exclude and self._exclusions.excludes(path)):
            if is_conflict_copy(path):
                self._report(path, "a sync-conflict copy, left out of recall; merge or delete it")
            elif not path.isascii() and path != printable(path):
                self._report(path, "its name is not valid UTF-8; rename it")
            else:
                self.stamps[path] = _stamp(info)

    def _report_unseen(self, path: str, error: OSError) -> None:
        if path and self._exclusions.excludes(path):
            return
        self.unseen[path.rstrip("/")] = error.errno
        if path:
            fate = "left out" if is_denied(error.errno) else "recalled as last indexed"
            fault = f"cannot be {'listed' if path.endswith('/') else 'read'}: {error.strerror}"
            self._report(path, f"{fault}, so it is {fate}; make it readable, or exclude it")

    def _report(self, path: str, reason: str) -> None:
        if not self._exclusions.excludes(path):
            self.problems.append(Problem(printable(path).rstrip("/"), reason))


def _stamp(info: os.stat_result) -> Stamp:
    # The change time catches tools that put the modification time back.
    return (info.st_mtime_ns * 31 + info.st_ctime_ns + info.st_size * 1_000_003) % 2**63
