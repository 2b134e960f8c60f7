"""The catalog and both keyword engines as one whole, kept in step through crashes."""

import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from hive_brain.index.catalog import CATALOG_FILE, Catalog, VectorSlot
from hive_brain.index.engine import KeywordEngine
from hive_brain.index.entry import IndexedFile, key_of
from hive_brain.index.tantivy_engine import TantivyEngine
from hive_brain.index.whoosh_engine import WhooshEngine
from hive_brain.notes.model import LESSON_TYPE
from hive_brain.vault.disks import DiskFullError, is_full

T = TypeVar("T")

# Raise this whenever parsing, analysis or a schema changes: an index of another version is rebuilt.
INDEX_VERSION = "4"

log = logging.getLogger(__name__)


class DamagedError(Exception):
    """The stores cannot be opened, or do not agree with each other."""


class OutdatedError(DamagedError):
    """The stores are of another version, as after any upgrade that changes how notes are read."""


class Stores:
    """The catalog, and the keyword engines: `passages` (Tantivy) and `memories` (Whoosh)."""

    def __init__(self, folder: str, *, is_owner: bool = False) -> None:
        """Open existing stores. Raises DamagedError."""
        self.folder = folder
        try:
            self.catalog = _open_catalog(f"{folder}/{CATALOG_FILE}", is_owner=is_owner)
            if self.catalog.meta("version") != INDEX_VERSION:
                raise OutdatedError("it is of another version")
            # Read first: the engines then show this generation or a later one.
            self.generation = self.catalog.generation()
            self.passages = TantivyEngine(f"{folder}/tantivy")
            self.memories = WhooshEngine(f"{folder}/whoosh")
            self._whoosh_files = self.catalog.meta("whoosh files") or ""
            self._verify()
        except (KeyboardInterrupt, SystemExit, DamagedError):
            raise
        except BaseException as error:  # A panic in Rust is not an Exception.
            raise DamagedError(repr(error)) from error
        self._memos: dict[str, Any] = {}

    @classmethod
    def open_or_renew(cls, folder: str, *, discard: bool = False) -> "Stores":
        """Open the stores for writing. What cannot be used is set aside and made anew."""
        if discard:
            shutil.rmtree(folder, ignore_errors=True)
        if os.path.isdir(folder):
            try:
                return cls(folder, is_owner=True)
            except OutdatedError:
                shutil.rmtree(folder)  # It may hold what is now masked or hidden.
            except DamagedError as error:
                if is_full(folder):  # Then even a sound one does not open.
                    raise DiskFullError(folder) from error
                log.warning("rebuilding the keyword index: %s", error)
                set_aside(folder)
        _create(folder)
        return cls(folder)

    def renew_damaged_engines(self, *, thoroughly: bool) -> None:
        """Set aside an engine that was damaged while open or unsettled, to be filled again."""
        if not self.memories.is_as_left(self._whoosh_files):
            self._set_aside(self.memories, "whoosh", self.catalog.memory_paths())
            self._whoosh_files = ""
            self.catalog.set_meta("whoosh files", "")
        if thoroughly and not self.passages.is_whole():
            self._set_aside(self.passages, "tantivy", list(self.catalog.stamps()))
            self.passages = TantivyEngine(f"{self.folder}/tantivy")

    def apply(self, records: list[IndexedFile], removed: list[str]) -> set[VectorSlot]:
        """Store these files and drop those. Returns the vectors that they had before."""
        from concurrent.futures import ThreadPoolExecutor  # Not loaded while nothing changes.

        paths = [record.path for record in records] + removed
        notes = [key_of(path) for path in paths]
        slots = self.catalog.vector_slots(notes)
        self.catalog.unsettle(paths)
        try:
            for engine in self._engines:
                engine.remove(notes)
            for note, record in zip(notes, records, strict=False):
                self.passages.add(note, record)
                if record.is_memory:
                    self.memories.add(note, record)
            self.catalog.replace(notes, records)
            # Tantivy mostly waits for the disk, and Whoosh mostly computes.
            with ThreadPoolExecutor(1) as beside:
                committed = beside.submit(self.passages.commit)
                self.memories.commit()
                self._whoosh_files = self.memories.fingerprint()
                committed.result()
        except BaseException:
            self._close_engines()
            raise
        finally:
            self._memos = {}
        self.catalog.set_meta("whoosh files", self._whoosh_files)
        self.catalog.settle(paths)
        return slots

    def restamp(self, records: list[IndexedFile]) -> None:
        """Note that these files were touched but hold what they held."""
        self.catalog.restamp(records)
        self._memos = {}

    def mark_reviewed(self) -> None:
        """Note that the memories' pairs are those of the notes as they are now."""
        self.catalog.set_meta("reviewed", str(self.catalog.generation()))
        self._memos = {}

    def scrub(self) -> None:
        """Remove what still holds deleted text after a rebuild."""
        self.passages.close()
        self.catalog.scrub()
        for damaged in Path(self.folder).glob("*.damaged"):
            shutil.rmtree(damaged)

    def memo(self, name: str, compute: Callable[[], T]) -> T:
        """A value derived from the stores, computed once until they next change."""
        memos = self._memos
        if name not in memos:
            memos[name] = compute()
        value: T = memos[name]
        return value

    def close(self) -> None:
        self._close_engines()
        self.catalog.close()

    @property
    def _engines(self) -> tuple[KeywordEngine, ...]:
        return self.passages, self.memories

    def _set_aside(self, engine: KeywordEngine, name: str, paths: list[str]) -> None:
        log.warning("rebuilding the %s index: its files are not as they were left", name)
        self.catalog.unsettle(paths)
        engine.close()
        with suppress(FileNotFoundError):
            set_aside(f"{self.folder}/{name}")

    def _close_engines(self) -> None:
        for engine in self._engines:
            engine.close()

    def _verify(self) -> None:
        self.passages.verify()
        found = (self.passages.count_passages(), self.memories.fingerprint())
        expected = (self.catalog.count_passages(), self._whoosh_files)
        if found != expected and not self.catalog.unsettled():
            raise DamagedError("the engines do not hold what the catalog expects")


def _open_catalog(path: str, *, is_owner: bool) -> Catalog:
    """Open the catalog, or raise DamagedError.

    SQLite misses a cut within the last page, and any cut while a crash's log lies beside it.
    """
    has_log = os.path.exists(f"{path}-wal")
    catalog = Catalog(path)
    if catalog.is_damaged(thoroughly=is_owner and has_log):
        raise DamagedError("the catalog is damaged")
    return catalog


def _create(folder: str) -> None:
    """Make empty stores, aside and then moved into place, so that no reader meets half of them."""
    fresh = f"{folder}.new"
    shutil.rmtree(fresh, ignore_errors=True)
    os.makedirs(fresh)
    catalog = Catalog(f"{fresh}/{CATALOG_FILE}")
    catalog.set_meta("version", INDEX_VERSION)
    catalog.close()
    TantivyEngine(f"{fresh}/tantivy").close()
    os.rename(fresh, folder)


def set_aside(folder: str) -> None:
    """Move a store out of the way. Only the last one is kept."""
    shutil.rmtree(f"{folder}.damaged", ignore_errors=True)
    os.rename(folder, f"{folder}.damaged")


def notes_of_type(stores: Stores, kind: str) -> dict[int, str]:
    """The notes of a type, with the digest of each."""
    return stores.memo(f"digests of {kind}", lambda: stores.catalog.digests_of_type(kind))


def lesson_notes(stores: Stores) -> dict[int, str]:
    return notes_of_type(stores, LESSON_TYPE)
