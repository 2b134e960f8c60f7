"""The one writer. Every change to the vault is made here, or not at all."""

import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, NamedTuple, cast

import msgspec

from hive_brain.core.atomic import create_file, remove_temporaries, sync_folder, temporary_beside
from hive_brain.core.database import Database
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import WriteRefusedError
from hive_brain.core.locks import Lock
from hive_brain.core.secrets import mask_new_lines
from hive_brain.notes.edit_properties import refuse_newer_format
from hive_brain.notes.model import Parsed
from hive_brain.vault.disks import DiskFullError, reporting_full_disk
from hive_brain.vault.exclusions import is_exclusions_note
from hive_brain.vault.files import UnreadableError, digest_of, read_file
from hive_brain.vault.journal import Act, Journal, JournalRow
from hive_brain.vault.missing import VaultFolder
from hive_brain.vault.names import resolve_note_path

MAX_WRITE_BYTES = 2_000_000


class Snapshot(NamedTuple):
    """A note as it was read. Replacing a note takes one, as proof of what is being replaced."""

    path: str
    text: str

    @property
    def digest(self) -> str:
        return digest_of(self.text.encode())


class Written(NamedTuple):
    """What a write came to."""

    path: str
    outcome: Literal["created", "updated", "unchanged"]
    # The kinds of credential that were masked on the way.
    masked: list[str]


class Writer:
    """Writes notes atomically, with credentials masked, and has them indexed.

    A write is journalled under its `act`. With None it is not, and cannot be undone.
    """

    def __init__(
        self,
        dirs: VaultDirs,
        state: Database,
        before_write: Callable[[], None],
        after_write: Callable[[list[str], Collection[Parsed]], None],
    ) -> None:
        self._journal = Journal(state)
        self._guard = _CrashGuard(dirs, self._journal)
        self._dirs = dirs
        self._before_write = before_write
        self._after_write = after_write
        self._unindexed: ContextVar[list[str] | None] = ContextVar("unindexed", default=None)

    @property
    def journal(self) -> Journal:
        """The journal, completed if another process was killed in the middle of a write."""
        self.recover()
        return self._journal

    def recover(self) -> None:
        """Clear up after a writer that was killed. Only the vault can say how far it got."""
        if self._guard.is_left_over() and not VaultFolder(self._dirs).is_missing(has_notes=False):
            with self.lock():
                self._guard.clear_up()

    def lock(self) -> Lock:
        """The lock that is held from changing a file until that is in the journal."""
        return Lock(self._dirs.file("writer.lock"))

    def resolve(self, path: str, *, is_unique: bool = False) -> str:
        """Where a note would be written. `is_unique` vouches that no file has a name like it."""
        return resolve_note_path(self._dirs.vault, path, is_unique=is_unique)

    def exists(self, path: str) -> bool:
        return self._file(self.resolve(path)).exists()

    def read(self, path: str) -> Snapshot | None:
        """The note at `path`, or under a name that differs only in case. None if there is none."""
        path = self.resolve(path)
        return self._read(path) if self._file(path).exists() else None

    def create(self, path: str, text: str, act: Act | None, *, is_unique: bool = False) -> Written:
        """Write a new note. Never replaces one."""
        text, masked = mask_new_lines(text)
        data = _encode(text)
        with (
            self._writing(path, is_unique=is_unique) as path,
            self._journalled(act, path, None, text),
        ):
            create_file(self._file(path), data)
        return Written(path, "created", masked)

    def replace(self, old: Snapshot, text: str, act: Act | None) -> Written:
        """Change a note, unless it has changed since `old` was read."""
        text, masked = mask_new_lines(text, old.text)
        if text == old.text:
            return Written(old.path, "unchanged", masked)
        data = _encode(text)
        with (
            self._writing(old.path, is_unique=True),
            self._journalled(act, old.path, old.text, text),
        ):
            self._swap(old, data)
        return Written(old.path, "updated", masked)

    def save(
        self,
        path: str,
        old: Snapshot | None,
        text: str,
        act: Act | None,
        *,
        is_unique: bool = False,
    ) -> Written:
        """Replace the note that was read as `old`, or create one at `path` if there was none."""
        if old:
            return self.replace(old, text, act)
        return self.create(path, text, act, is_unique=is_unique)

    def put_back(self, old: Snapshot, text: str | None) -> None:
        """Return a note to an earlier text, byte for byte, or with None to not being there."""
        with self._writing(old.path, is_unique=True):
            if text is not None:
                with self._journalled(None, old.path, old.text, text):
                    self._swap(old, text.encode())
                return
            self._check_unchanged(old)
            self._file(old.path).unlink()
            self._was_written(old.path)
            sync_folder(self._file(old.path).parent)

    def check_writable(self, note: Snapshot) -> None:
        """Raise WriteRefusedError if a note is read-only or of a newer format."""
        refuse_newer_format(note.text)
        if not self._file(note.path).stat().st_mode & stat.S_IWUSR:
            raise WriteRefusedError(f"{note.path} is read-only, so it is left alone")

    @contextmanager
    def indexing_once(self, parsed: Collection[Parsed] = ()) -> Iterator[None]:
        """Index this thread's writes together at the end, so that no query sees only some."""
        outer, paths = self._unindexed.get(), list[str]()
        token = self._unindexed.set(paths if outer is None else outer)
        try:
            yield
        finally:
            self._unindexed.reset(token)
            if paths:
                self._index(paths, parsed)

    def _index(self, paths: list[str], parsed: Collection[Parsed]) -> None:
        try:
            self._after_write(paths, parsed)
        except DiskFullError as error:
            raise WriteRefusedError(f"{paths[0]} was written but not indexed: {error}") from error

    @contextmanager
    def _journalled(self, act: Act | None, path: str, old: str | None, new: str) -> Iterator[None]:
        row = act and self._journal.row_for(act, path, old, new)
        with self._guard.writing(self._file(path), row):
            yield
            self._was_written(path)

    def _was_written(self, path: str) -> None:
        cast(list[str], self._unindexed.get()).append(path)

    @contextmanager
    def _writing(self, path: str, *, is_unique: bool) -> Iterator[str]:
        self._before_write()
        with self.indexing_once(), self.lock():
            self._guard.clear_up()
            try:
                path = self.resolve(path, is_unique=is_unique)
                if is_exclusions_note(path):
                    raise WriteRefusedError(f"{path} is for a person to edit, so it is left alone")
                yield path
            except FileExistsError as error:
                raise WriteRefusedError(f"{path} exists already, and is left alone") from error
            except OSError as error:
                raise WriteRefusedError(f"cannot write {path}: {error.strerror}") from error

    def _swap(self, old: Snapshot, data: bytes) -> None:
        self.check_writable(old)
        with temporary_beside(file := self._file(old.path), data) as temporary:
            shutil.copymode(file, temporary)
            self._check_unchanged(old)  # As late as can be: editors do not take our lock.
            os.replace(temporary, file)

    def _check_unchanged(self, old: Snapshot) -> None:
        if self._read(old.path) != old:
            raise WriteRefusedError(f"{old.path} was edited meanwhile, so it is left alone")

    def _read(self, path: str) -> Snapshot:
        try:
            return Snapshot(path, read_file(self._dirs.vault, path).data.decode())
        except (UnreadableError, UnicodeDecodeError) as error:
            raise WriteRefusedError(f"{path} is left alone: {error}") from error

    def _file(self, path: str) -> Path:
        return Path(self._dirs.vault, path)


def _encode(text: str) -> bytes:
    if "\0" in text:
        raise WriteRefusedError("a note cannot hold a NUL character; remove it")
    if len(data := text.encode()) > MAX_WRITE_BYTES:
        raise WriteRefusedError(f"a written note may hold {MAX_WRITE_BYTES:,} bytes; shorten it")
    return data


class _CrashGuard:
    """Notes each write in a file before it is made, so that a crash cannot leave it unjournalled.

    To be used under the writer's lock.
    """

    def __init__(self, dirs: VaultDirs, journal: Journal) -> None:
        self._file = Path(dirs.file("write-in-hand"))
        self._state = dirs.state
        self._journal = journal

    @contextmanager
    def writing(self, note: Path, row: JournalRow | None) -> Iterator[None]:
        with reporting_full_disk(self._state):
            self._file.write_bytes(msgspec.msgpack.encode((os.fsencode(note), row)))
        try:
            yield
        except Exception:
            self._file.unlink()
            raise
        self._finish(row)

    def is_left_over(self) -> bool:
        """Whether a write was begun and has not ended."""
        return self._file.exists()

    def clear_up(self) -> None:
        """Journal the write that a killed process began, if it reached the disk."""
        try:
            name, row = msgspec.msgpack.decode(
                self._file.read_bytes(), type=tuple[bytes, JournalRow | None]
            )
        except (FileNotFoundError, msgspec.DecodeError):
            return  # Nothing was begun.
        note = Path(os.fsdecode(name))
        remove_temporaries(note.parent)
        try:
            digest = digest_of(read_file(str(note.parent), note.name).data)
        except UnreadableError:
            digest = None
        self._finish(row if row and row.digest == digest else None)

    def _finish(self, row: JournalRow | None) -> None:
        if row:
            with reporting_full_disk(self._state):
                self._journal.record(row)
        self._file.unlink()
