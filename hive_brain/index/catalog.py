"""The catalog: every file that was read, what it held, and what it can be looked up by."""

import json
import os
import sqlite3
import threading
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec
from cachetools import LRUCache
from msgspec.structs import astuple

from hive_brain.core.database import AMONG, Database, read_only_rows
from hive_brain.core.dates import PRECISIONS, Date, seconds_in_period
from hive_brain.index import pair_store
from hive_brain.index.entry import Entry, IndexedFile, key_of
from hive_brain.index.pair_store import PairStore, remove_memories
from hive_brain.notes.model import LESSON_TYPE, Note, fold
from hive_brain.vault.files import UNSURE, Stamp
from hive_brain.vault.problem import Problem

CATALOG_FILE = "catalog.db"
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
    """A vector's place in Chroma: memories and other notes have a collection each."""

    is_memory: bool
    key: int


class LinkMatch(NamedTuple):
    """A link, and one of the notes that have the name in it."""

    note: int
    name: str
    path: str
    target: int
    target_path: str


class KeyedMemory(NamedTuple):
    """A memory that shares its `key` with another."""

    note: int
    created: Date
    has_id: bool


class Catalog:
    """All queries of `catalog.db`, but for those of `pair_store`.

    Notes are named by their ids. A facet is something to look a note up by: see `entry._facets`.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._db = Database(path, [f"{_SCHEMA};{pair_store.SCHEMA}"])
        self.pair_store = PairStore(self._db)
        self._cache: LRUCache[tuple[int, str], Entry] = LRUCache(
            _CACHED_TERM_BYTES, getsizeof=lambda entry: min(len(entry.body.terms), 10**6) + 500
        )
        self._caching = threading.Lock()

    def stamps(self, paths: Collection[str] | None = None) -> dict[str, Stamp]:
        """The known files at or below these paths, or all of them."""
        if paths is None:
            stamps = dict(self._db.rows("SELECT path, stamp FROM files"))
        else:
            sql = f"SELECT path, stamp FROM files WHERE {_at_or_below('path')}"
            stamps = dict(row for path in paths for row in self._db.rows(sql, path))
        return stamps | dict.fromkeys(self.unsettled(), UNSURE)

    def digests(self, paths: Iterable[str]) -> dict[str, str]:
        """The digests of those of these files that are wholly indexed."""
        sql = f"SELECT path, digest FROM files WHERE path {AMONG} AND path NOT IN unsettled"
        return dict(self._db.rows(sql, json.dumps(list(paths))))

    def last_digests(self, paths: Iterable[str]) -> dict[str, str]:
        """The digests of these files, also of those that are being read again."""
        sql = f"SELECT path, digest FROM files WHERE path {AMONG}"
        return dict(self._db.rows(sql, json.dumps(list(paths))))

    def unsettled(self) -> list[str]:
        """The files whose last update may have reached only some of the indexes."""
        return self._db.column("SELECT path FROM unsettled")

    def notes(self, ids: Iterable[int]) -> list[Stored]:
        """These notes, in the order given. Ids that are not known are left out."""
        wanted = list(dict.fromkeys(ids))
        sql = f"SELECT id, digest, modified FROM files WHERE id {AMONG}"
        rows = self._db.rows(sql, json.dumps(wanted))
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
        """A fair and repeatable sample of the notes: ids are hashes, so the lowest will do."""
        return self.notes(self._db.column("SELECT id FROM files ORDER BY id LIMIT ?", count))

    def having(self, facet: str, value: str) -> set[int]:
        """The notes that have this value of a facet."""
        sql = "SELECT note FROM facets WHERE facet = ? AND value = ?"
        return set(self._db.column(sql, facet, value))

    def having_any(self, facet: str, values: Iterable[str]) -> set[int]:
        sql = f"SELECT note FROM facets WHERE facet = ? AND value {AMONG}"
        return set(self._db.column(sql, facet, json.dumps(list(values))))

    def with_facet(self, facet: str) -> set[int]:
        """The notes that have any value of a facet."""
        return set(self._db.column("SELECT note FROM facets WHERE facet = ?", facet))

    def having_tag(self, tag: str) -> set[int]:
        """Notes with this tag or one nested under it."""
        sql = f"SELECT note FROM facets WHERE facet = 'tag' AND {_at_or_below('value')}"
        return set(self._db.column(sql, tag))

    def values_of(self, facet: str) -> list[str]:
        return self._db.column("SELECT DISTINCT value FROM facets WHERE facet = ?", facet)

    def paths(self) -> dict[int, str]:
        return dict(self._db.rows("SELECT id, path FROM files"))

    def digests_of_type(self, kind: str) -> dict[int, str]:
        """The notes of a type, with the digest of each."""
        sql = """SELECT id, digest FROM facets JOIN files ON id = note
            WHERE facet = '.type' AND value = ?"""
        return dict(self._db.rows(sql, kind))

    def link_matches(self, kind: str) -> list[LinkMatch]:
        """What each link in the property `kind` may lead to. One link's matches are in a row."""
        sql = """
            SELECT link.note, link.value, origin.path, named.note, target.path FROM facets AS link
            CROSS JOIN facets AS named ON named.facet = 'name' AND named.value = link.value
            JOIN files AS origin ON origin.id = link.note
            JOIN files AS target ON target.id = named.note
            WHERE link.facet = ? AND named.note != link.note
            ORDER BY link.value, link.note
        """
        return list(map(LinkMatch._make, self._db.rows(sql, kind)))

    def unmatched_links(self, kind: str) -> list[tuple[int, str]]:
        """(note, name) for each link in the property `kind` whose name no note has."""
        sql = """SELECT note, value FROM facets AS link WHERE facet = ? AND NOT EXISTS (
            SELECT * FROM facets WHERE facet = 'name' AND value = link.value
        )"""
        return self._db.rows(sql, kind)

    def memories(self) -> set[int]:
        return set(self._db.column("SELECT id FROM files WHERE is_memory"))

    def memory_paths(self) -> list[str]:
        return self._db.column("SELECT path FROM files WHERE is_memory")

    def newest_memories(self) -> list[int]:
        rows = self._db.rows("SELECT date, precision, id FROM files WHERE is_memory ORDER BY path")
        return [row[2] for row in sorted(rows, key=lambda row: -Date(row[0], row[1]).end)]

    def memories_with_id(self, identifier: str) -> list[str]:
        """The paths of the memories with this id. There are several if a note was copied."""
        return self._db.column(f"SELECT path {_IDS} AND is_memory AND value = ?", fold(identifier))

    def memories_by(self, facet: str) -> dict[str, list[int]]:
        """For each value of a facet, the memories that have it."""
        sql = """SELECT value, json_group_array(note) FROM facets JOIN files ON id = note
            WHERE facet = ? AND is_memory GROUP BY value"""
        return {value: json.loads(notes) for value, notes in self._db.rows(sql, facet)}

    def commonest_in_memories(self, facet: str, limit: int) -> list[str]:
        """The values of a facet that most memories have."""
        sql = """SELECT value FROM facets JOIN files ON id = note
            WHERE facet = ? AND is_memory GROUP BY value ORDER BY count(*) DESC LIMIT ?"""
        return self._db.column(sql, facet, limit)

    def sharing_a_key(self) -> list[set[int]]:
        """For each key that several memories have, those memories."""
        sql = """SELECT group_concat(note) FROM facets WHERE facet = 'key'
            GROUP BY value HAVING count(*) > 1"""
        return [set(map(int, notes.split(","))) for notes in self._db.column(sql)]

    def dated_sharing_a_key(self) -> list[list[KeyedMemory]]:
        """For each key that several memories have, those of them with a `created` date."""
        sql = """
            SELECT value, note, created, precision,
                EXISTS (SELECT * FROM facets WHERE facet = '.id' AND note = files.id)
            FROM facets JOIN files ON files.id = note
            WHERE facet = 'key' AND created IS NOT NULL AND value IN (
                SELECT value FROM facets WHERE facet = 'key' GROUP BY value HAVING count(*) > 1
            )
            ORDER BY value
        """
        by_key: dict[str, list[KeyedMemory]] = {}
        for key, note, *date, has_id in self._db.rows(sql):
            by_key.setdefault(key, []).append(KeyedMemory(note, Date(*date), bool(has_id)))
        return list(by_key.values())

    def shared_ids(self) -> dict[str, list[str]]:
        """The ids that several memories or lessons have, each with their paths."""
        sql = f"""SELECT value, json_group_array(path) {_IDS} AND (is_memory OR id IN (
            SELECT note FROM facets WHERE facet = '.type' AND value = ?
        )) GROUP BY value HAVING count(*) > 1"""
        return {name: json.loads(paths) for name, paths in self._db.rows(sql, LESSON_TYPE)}

    def dated(self, start: float, end: float, *, or_undated: bool = False) -> set[int]:
        """The notes whose date falls in this period, wholly or in part."""
        sql = "SELECT id FROM files WHERE precision = ? AND date BETWEEN ? AND ?"
        found = {
            n
            for kind in PRECISIONS
            for n in self._db.column(sql, kind, *seconds_in_period(kind, start, end))
        }
        undated = (
            self._db.column("SELECT id FROM files WHERE created IS NULL") if or_undated else ()
        )
        return found.union(undated)

    def dates(self, notes: Iterable[int]) -> dict[int, Date]:
        sql = f"SELECT id, date, precision FROM files WHERE id {AMONG}"
        return {note: Date(*date) for note, *date in self._db.rows(sql, json.dumps(list(notes)))}

    def modified(self, note: int) -> float:
        return float(self._db.value("SELECT modified FROM files WHERE id = ?", note) or 0)

    def count_notes(self) -> int:
        return int(self._db.value("SELECT count(*) FROM files WHERE passages"))

    def has_files(self) -> bool:
        return bool(self._db.value("SELECT EXISTS (SELECT * FROM files)"))

    def count_memories(self) -> int:
        return int(self._db.value("SELECT count(*) FROM files WHERE is_memory"))

    def count_passages(self) -> int:
        return int(self._db.value("SELECT total(passages) FROM files"))

    def problems(self) -> list[Problem]:
        rows = self._db.rows("SELECT path, problems FROM files WHERE problems IS NOT NULL")
        return [Problem(*row) for row in rows]

    def vector_slots(self, notes: Iterable[int] | None = None) -> set[VectorSlot]:
        """The vectors that these notes need, or that all do."""
        sql = "SELECT DISTINCT is_memory, key FROM vectors"
        if notes is None:
            rows = self._db.rows(sql)
        else:
            rows = self._db.rows(f"{sql} WHERE note {AMONG}", json.dumps(list(notes)))
        return {VectorSlot(bool(is_memory), key) for is_memory, key in rows}

    def vector_keys(self) -> set[int]:
        return set(self._db.column("SELECT DISTINCT key FROM vectors"))

    def unused(self, slots: set[VectorSlot]) -> set[VectorSlot]:
        """Those of the slots that no note holds."""
        sql = "SELECT EXISTS (SELECT * FROM vectors WHERE is_memory = ? AND key = ?)"
        return {slot for slot in slots if not self._db.value(sql, *slot)}

    def passage_counts(self, notes: Iterable[int] | None = None) -> dict[int, int]:
        """How many passages these notes have, or all, with memories and recent notes last."""
        sql = "SELECT id, passages FROM files"
        if notes is None:
            return dict(self._db.rows(f"{sql} ORDER BY is_memory, modified"))
        return dict(self._db.rows(f"{sql} WHERE id {AMONG}", json.dumps(list(notes))))

    def notes_with_vectors(self, keys: list[int], *, is_memory: bool, most: int) -> list[int]:
        """The notes that hold these vectors, in their order; at most `most` notes for each."""
        sql = """
            SELECT (SELECT group_concat(note) FROM (
                SELECT note FROM vectors WHERE key = wanted.value AND is_memory = ? LIMIT ?
            )) FROM json_each(?) AS wanted
        """
        groups = self._db.column(sql, is_memory, most, json.dumps(keys))
        return [int(note) for group in groups if group for note in group.split(",")]

    def needs_review(self) -> bool:
        """Whether the memories' pairs may lag behind: any note can put one out of force."""
        has_memories = self._db.value("SELECT EXISTS (SELECT * FROM files WHERE is_memory)")
        return bool(has_memories) and self.meta("reviewed") != str(self.generation())

    def meta(self, name: str) -> str | None:
        value: str | None = self._db.value("SELECT value FROM meta WHERE name = ?", name)
        return value

    def set_meta(self, name: str, value: str) -> None:
        if self.meta(name) != value:
            self._db.execute("REPLACE INTO meta VALUES (?, ?)", name, value)

    def unsettle(self, paths: Iterable[str]) -> None:
        """Mark these files as being updated, so that they are read again after a crash."""
        with self._db.transaction() as connection:
            connection.executemany("REPLACE INTO unsettled VALUES (?)", zip(paths))

    def settle(self, paths: Iterable[str]) -> None:
        """Mark these files as wholly indexed, and begin a new generation."""
        with self._db.transaction() as connection:
            connection.executemany("DELETE FROM unsettled WHERE path = ?", zip(paths))
            connection.execute(
                "INSERT INTO meta VALUES ('generation', 1) "
                "ON CONFLICT (name) DO UPDATE SET value = value + 1"
            )

    def generation(self) -> str | None:
        """A value that changes with every update, so a reader can tell that one has passed."""
        return self.meta("generation")

    def restamp(self, records: list[IndexedFile]) -> None:
        """Store new stamps for files that hold what they held."""
        with self._db.transaction() as connection:
            connection.executemany(
                "UPDATE files SET stamp = ?, modified = ? WHERE id = ?",
                [(record.stamp, record.modified, key_of(record.path)) for record in records],
            )

    def replace(self, stale: list[int], records: list[IndexedFile]) -> None:
        """Drop the notes in `stale` and store `records`, in one transaction."""
        with self._db.transaction() as connection:
            ids = json.dumps(stale)
            connection.execute(f"DELETE FROM files WHERE id {AMONG}", (ids,))
            remove_memories(connection, stale)
            for table in ("entries", "facets", "vectors"):
                connection.execute(f"DELETE FROM {table} WHERE note {AMONG}", (ids,))
            for record in records:
                _insert(connection, record)

    def is_damaged(self, *, thoroughly: bool) -> bool:
        """Whether the file ends within a page or, if `thoroughly`, fails SQLite's own check."""
        if os.path.getsize(self._path) % self._db.value("PRAGMA page_size"):
            return True
        return thoroughly and self._db.value("PRAGMA quick_check(1)") != "ok"

    def scrub(self) -> None:
        """Rewrite the file, so that nothing deleted lingers in it."""
        self._db.scrub()

    def close(self) -> None:
        self._db.close()

    def _load(self, ids: list[int]) -> dict[int, Stored]:
        sql = f"""
            SELECT id, digest, modified, entry
            FROM files JOIN entries ON note = id WHERE id {AMONG}
        """
        loaded = {
            note: Stored(note, digest, modified, _decode_entry(entry))
            for note, digest, modified, entry in self._db.rows(sql, json.dumps(ids))
        }
        with self._caching:
            self._cache.update({(s.id, s.digest): s.entry for s in loaded.values()})
        return loaded


def peek_at_files(path: str, limit: int = -1) -> list[tuple[str, str, Stamp, float]]:
    """(path, digest, stamp, modified) of the newest files in a catalog that is left as it is."""
    sql = "SELECT path, digest, stamp, modified FROM files WHERE digest != ''"
    return read_only_rows(path, f"{sql} ORDER BY modified DESC LIMIT {limit}")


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
