"""The catalog: every file that was read, what it held, and what it can be looked up by."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec
from cachetools import LRUCache
from msgspec.structs import astuple

from hive_brain.core.database import Database
from hive_brain.core.dates import PRECISIONS, Date, bounds
from hive_brain.index import pair_store
from hive_brain.index.entry import Entry, IndexedFile, key_of
from hive_brain.index.pair_store import PairStore, remove_memories
from hive_brain.notes.model import LESSON_TYPE, Note, fold
from hive_brain.vault.files import UNSURE, Stamp
from hive_brain.vault.problem import Problem

# `unsettled` names the files whose last update may have reached only some of the indexes.
_SCHEMA = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    digest TEXT NOT NULL,
    modified REAL NOT NULL,
    created REAL,
    precision TEXT NOT NULL,
    is_memory INTEGER NOT NULL,
    passages INTEGER NOT NULL,
    problems TEXT,
    date REAL AS (coalesce(created, modified))
);
CREATE INDEX files_by_path ON files (path, stamp);
CREATE INDEX files_by_date ON files (precision, date);
CREATE INDEX files_with_problems ON files (path) WHERE problems IS NOT NULL;
CREATE INDEX files_that_are_memories ON files (id) WHERE is_memory;
CREATE TABLE entries (note INTEGER PRIMARY KEY, entry BLOB NOT NULL);
CREATE TABLE facets (
    facet TEXT, value TEXT, note INTEGER, PRIMARY KEY (facet, value, note)
) WITHOUT ROWID;
CREATE INDEX facets_by_note ON facets (note);
CREATE TABLE vectors (
    note INTEGER, key INTEGER, is_memory INTEGER NOT NULL, PRIMARY KEY (note, key)
) WITHOUT ROWID;
CREATE INDEX vectors_by_key ON vectors (key, is_memory);
CREATE TABLE unsettled (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID
"""
AMONG = "IN (SELECT value FROM json_each(?))"
_IDS = "FROM facets JOIN files ON id = note WHERE facet = '.id'"
_CACHED_TERM_BYTES = 4_000_000
_decode_entry = msgspec.msgpack.Decoder(Entry).decode


class Stored(NamedTuple):
    """A note as the catalog has it."""

    id: int
    digest: str
    modified: float
    entry: Entry

    @property
    def date(self) -> float:
        """When it was created or, failing that, last changed. A bare day counts from its end."""
        created = self.entry.note.created
        return created.end if created else self.modified

    @property
    def note(self) -> Note:
        return self.entry.note


class VectorSlot(NamedTuple):
    """A vector's place in the store: memories and other notes have a collection each."""

    is_memory: bool
    key: int


class Catalog:
    def __init__(self, path: str) -> None:
        self.db = Database(path, [f"{_SCHEMA};{pair_store.SCHEMA}"])
        self.pair_store = PairStore(self.db)
        self._cache: LRUCache[tuple[int, str], Entry] = LRUCache(
            _CACHED_TERM_BYTES, getsizeof=lambda entry: min(len(entry.body.terms), 10**6) + 500
        )
        self._caching = threading.Lock()

    def stamps(self, paths: Collection[str] | None = None) -> dict[str, Stamp]:
        """The known files at or below these paths, or all of them."""
        if paths is None:
            stamps = dict(self.db.rows("SELECT path, stamp FROM files"))
        else:
            sql = f"SELECT path, stamp FROM files WHERE {_at_or_below('path')}"
            stamps = dict(row for path in paths for row in self.db.rows(sql, path))
        return stamps | dict.fromkeys(self.unsettled(), UNSURE)

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        sql = f"SELECT path, digest FROM files WHERE path {AMONG} AND path NOT IN unsettled"
        return dict(self.db.rows(sql, json.dumps(list(paths))))

    def last_digests(self, paths: Iterable[str]) -> dict[str, str]:
        """Also of files that are being read again."""
        sql = f"SELECT path, digest FROM files WHERE path {AMONG}"
        return dict(self.db.rows(sql, json.dumps(list(paths))))

    def unsettled(self) -> list[str]:
        return self.db.column("SELECT path FROM unsettled")

    def notes(self, ids: Iterable[int]) -> list[Stored]:
        """These notes, in the order given. Ids that are not known are left out."""
        wanted = list(dict.fromkeys(ids))
        sql = f"SELECT id, digest, modified FROM files WHERE id {AMONG}"
        rows = self.db.rows(sql, json.dumps(wanted))
        with self._caching:
            found = {
                note: Stored(note, digest, modified, entry)
                for note, digest, modified in rows
                if (entry := self._cache.get((note, digest)))
            }
        if missing := [row[0] for row in rows if row[0] not in found]:
            found |= self._load(missing)
        return [found[note] for note in wanted if note in found]

    def sample(self, count: int) -> list[Stored]:
        """Ids are hashes, so the lowest are a fair and repeatable sample of the notes."""
        return self.notes(self.db.column("SELECT id FROM files ORDER BY id LIMIT ?", count))

    def having(self, facet: str, value: str) -> set[int]:
        sql = "SELECT note FROM facets WHERE facet = ? AND value = ?"
        return set(self.db.column(sql, facet, value))

    def with_facet(self, facet: str) -> set[int]:
        return set(self.db.column("SELECT note FROM facets WHERE facet = ?", facet))

    def having_tag(self, tag: str) -> set[int]:
        """Notes with this tag or one nested under it."""
        sql = f"SELECT note FROM facets WHERE facet = 'tag' AND {_at_or_below('value')}"
        return set(self.db.column(sql, tag))

    def memories(self) -> set[int]:
        return set(self.db.column("SELECT id FROM files WHERE is_memory"))

    def memory_paths(self) -> list[str]:
        return self.db.column("SELECT path FROM files WHERE is_memory")

    def newest_memories(self) -> list[int]:
        rows = self.db.rows("SELECT date, precision, id FROM files WHERE is_memory ORDER BY path")
        return [row[2] for row in sorted(rows, key=lambda row: -Date(row[0], row[1]).end)]

    def memories_with_id(self, identifier: str) -> list[str]:
        """Their paths. There are several if a note was copied."""
        return self.db.column(f"SELECT path {_IDS} AND is_memory AND value = ?", fold(identifier))

    def shared_ids(self) -> dict[str, list[str]]:
        """The ids that several memories or lessons have, each with their paths."""
        sql = f"""SELECT value, json_group_array(path) {_IDS} AND (is_memory OR id IN (
            SELECT note FROM facets WHERE facet = '.type' AND value = ?
        )) GROUP BY value HAVING count(*) > 1"""
        return {name: json.loads(paths) for name, paths in self.db.rows(sql, LESSON_TYPE)}

    def dated(self, start: float, end: float, *, or_undated: bool = False) -> set[int]:
        """The notes whose date falls in this period, wholly or in part."""
        sql = "SELECT id FROM files WHERE precision = ? AND date BETWEEN ? AND ?"
        found = {
            n for kind in PRECISIONS for n in self.db.column(sql, kind, *bounds(kind, start, end))
        }
        undated = self.db.column("SELECT id FROM files WHERE created IS NULL") if or_undated else ()
        return found.union(undated)

    def dates(self, notes: Iterable[int]) -> dict[int, Date]:
        sql = f"SELECT id, date, precision FROM files WHERE id {AMONG}"
        return {note: Date(*date) for note, *date in self.db.rows(sql, json.dumps(list(notes)))}

    def modified(self, note: int) -> float:
        return float(self.db.value("SELECT modified FROM files WHERE id = ?", note) or 0)

    def count_notes(self) -> int:
        return int(self.db.value("SELECT count(*) FROM files WHERE passages"))

    def has_files(self) -> bool:
        return bool(self.db.value("SELECT EXISTS (SELECT * FROM files)"))

    def count_memories(self) -> int:
        return int(self.db.value("SELECT count(*) FROM files WHERE is_memory"))

    def count_passages(self) -> int:
        return int(self.db.value("SELECT total(passages) FROM files"))

    def problems(self) -> list[Problem]:
        rows = self.db.rows("SELECT path, problems FROM files WHERE problems IS NOT NULL")
        return [Problem(*row) for row in rows]

    def vector_slots(self, notes: Iterable[int] | None = None) -> set[VectorSlot]:
        sql = "SELECT DISTINCT is_memory, key FROM vectors"
        if notes is None:
            rows = self.db.rows(sql)
        else:
            rows = self.db.rows(f"{sql} WHERE note {AMONG}", json.dumps(list(notes)))
        return {VectorSlot(bool(is_memory), key) for is_memory, key in rows}

    def unused(self, slots: set[VectorSlot]) -> set[VectorSlot]:
        """Those of the slots that no note holds."""
        sql = "SELECT EXISTS (SELECT * FROM vectors WHERE is_memory = ? AND key = ?)"
        return {slot for slot in slots if not self.db.value(sql, *slot)}

    def passage_counts(self, notes: Iterable[int] | None = None) -> dict[int, int]:
        """For these notes or for all, with memories and recent notes last."""
        sql = "SELECT id, passages FROM files"
        if notes is None:
            return dict(self.db.rows(f"{sql} ORDER BY is_memory, modified"))
        return dict(self.db.rows(f"{sql} WHERE id {AMONG}", json.dumps(list(notes))))

    def notes_with_vectors(self, keys: list[int], *, is_memory: bool, most: int) -> list[int]:
        """The notes that hold these vectors, in their order; at most `most` notes for each."""
        sql = """
            SELECT (SELECT group_concat(note) FROM (
                SELECT note FROM vectors WHERE key = wanted.value AND is_memory = ? LIMIT ?
            )) FROM json_each(?) AS wanted
        """
        groups = self.db.column(sql, is_memory, most, json.dumps(keys))
        return [int(note) for group in groups if group for note in group.split(",")]

    def needs_review(self) -> bool:
        """Whether the memories' pairs may lag behind: any note can put one out of force."""
        has_memories = self.db.value("SELECT EXISTS (SELECT * FROM files WHERE is_memory)")
        return bool(has_memories) and self.meta("reviewed") != str(self.generation())

    def meta(self, name: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM meta WHERE name = ?", name)
        return value

    def set_meta(self, name: str, value: str) -> None:
        if self.meta(name) != value:
            self.db.execute("REPLACE INTO meta VALUES (?, ?)", name, value)

    def unsettle(self, paths: Iterable[str]) -> None:
        with self.db.transaction() as connection:
            connection.executemany("REPLACE INTO unsettled VALUES (?)", zip(paths))

    def settle(self, paths: Iterable[str]) -> None:
        with self.db.transaction() as connection:
            connection.executemany("DELETE FROM unsettled WHERE path = ?", zip(paths))
            connection.execute(
                "INSERT INTO meta VALUES ('generation', 1) "
                "ON CONFLICT (name) DO UPDATE SET value = value + 1"
            )

    def generation(self) -> str | None:
        """Changes with every update, so a reader can tell that one passed while it looked."""
        return self.meta("generation")

    def restamp(self, records: list[IndexedFile]) -> None:
        with self.db.transaction() as connection:
            connection.executemany(
                "UPDATE files SET stamp = ?, modified = ? WHERE id = ?",
                [(record.stamp, record.modified, key_of(record.path)) for record in records],
            )

    def replace(self, stale: list[int], records: list[IndexedFile]) -> None:
        with self.db.transaction() as connection:
            ids = json.dumps(stale)
            connection.execute(f"DELETE FROM files WHERE id {AMONG}", (ids,))
            remove_memories(connection, stale)
            for table in ("entries", "facets", "vectors"):
                connection.execute(f"DELETE FROM {table} WHERE note {AMONG}", (ids,))
            for record in records:
                _insert(connection, record)

    def _load(self, ids: list[int]) -> dict[int, Stored]:
        sql = f"""
            SELECT id, digest, modified, entry
            FROM files JOIN entries ON note = id WHERE id {AMONG}
        """
        loaded = {
            note: Stored(note, digest, modified, _decode_entry(entry))
            for note, digest, modified, entry in self.db.rows(sql, json.dumps(ids))
        }
        with self._caching:
            self._cache.update({(s.id, s.digest): s.entry for s in loaded.values()})
        return loaded


def _at_or_below(column: str) -> str:
    """A condition that an index can serve: '0' is the character after '/'."""
    return f"{column} >= ?1 AND {column} < ?1 || '0' AND ({column} = ?1 OR {column} > ?1 || '/')"


def _insert(connection: sqlite3.Connection, record: IndexedFile) -> None:
    note = key_of(record.path)
    connection.execute(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(note, record.path, record.stamp, record.digest, record.modified),
            *(astuple(record.created) if record.created else (None, "instant")),
            *(record.is_memory, len(record.passage_terms), "; ".join(record.problems) or None),
        ),
    )
    if record.entry:
        connection.execute("INSERT INTO entries VALUES (?, ?)", (note, record.entry))
        connection.executemany(
            "INSERT INTO facets VALUES (?, ?, ?)", [(*facet, note) for facet in record.facets]
        )
        connection.executemany(
            "INSERT INTO vectors VALUES (?, ?, ?)",
            [(note, key, record.is_memory) for key in record.vector_keys],
        )
