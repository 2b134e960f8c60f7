"""The catalog's tables of which memories were compared with which, and what came of it."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from hive_brain.core.database import Database

# `sentences` has a row for each memory in force. One that `is_new` may displace others' nearest,
# and one that `is_due` needs its own found. In `nearest`, a pair with no verdict can both hold.
SCHEMA = """
CREATE TABLE sentences (
    note INTEGER PRIMARY KEY,
    scope TEXT NOT NULL,
    is_new INTEGER NOT NULL,
    is_due INTEGER NOT NULL,
    owners BLOB NOT NULL,
    sizes BLOB NOT NULL,
    bars BLOB NOT NULL,
    features BLOB NOT NULL
);
CREATE INDEX sentences_by_scope ON sentences (scope);
CREATE INDEX sentences_due ON sentences (scope) WHERE is_due;
CREATE TABLE nearest (
    note INTEGER, other INTEGER, is_conflict INTEGER, reason TEXT, PRIMARY KEY (note, other)
) WITHOUT ROWID;
CREATE INDEX nearest_by_other ON nearest (other);
CREATE INDEX nearest_with_verdicts ON nearest (is_conflict, reason) WHERE is_conflict NOT NULL
"""
_AMONG = "IN (SELECT value FROM json_each(?1))"

Pair = tuple[int, int]
StoredVerdict = tuple[bool | None, str | None]


class Sentences(NamedTuple):
    """The sentences of one memory or of many, as the arrays that `SentenceTable` compares."""

    # For each, as uint64: its memory, the number of its features, and the score that another must
    # beat to be among its nearest.
    owners: bytes
    sizes: bytes
    bars: bytes
    # Those of all of them in a row, as uint32.
    features: bytes


class PairStore:
    def __init__(self, db: Database) -> None:
        self._db = db

    def pairs(self, *, conflicts: bool) -> list[tuple[int, int, str]]:
        """The pairs that contradict or else restate each other, lower id first, with reasons."""
        sql = """SELECT DISTINCT min(note, other), max(note, other), reason
            FROM nearest WHERE is_conflict = ?"""
        return self._db.rows(sql, conflicts)

    def verdicts(self, notes: list[int]) -> dict[Pair, StoredVerdict]:
        """What is known of these memories' pairs, the lower id first."""
        sql = f"""SELECT min(note, other), max(note, other), is_conflict, reason
            FROM nearest WHERE note {_AMONG} OR other {_AMONG}"""
        return {row[:2]: row[2:] for row in self._db.rows(sql, json.dumps(notes))}

    def unlisted(self) -> set[int]:
        """The memories that have no row."""
        sql = "SELECT id FROM files WHERE is_memory AND id NOT IN (SELECT note FROM sentences)"
        return set(self._db.column(sql))

    def sentences(self, scopes: Iterable[str]) -> Sentences:
        """The sentences of these scopes. SQLite joins them faster than rows are fetched."""
        columns = ", ".join(f"group_concat(hex({name}), '')" for name in Sentences._fields)
        sql = f"SELECT {columns} FROM sentences WHERE scope {_AMONG}"
        (row,) = self._db.rows(sql, json.dumps(list(scopes)))
        return Sentences._make(bytes.fromhex(column or "") for column in row)

    def has_scope(self, scope: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM sentences WHERE scope = ? LIMIT 1", scope))

    def scopes_due(self) -> list[str]:
        return self._db.column("SELECT DISTINCT scope FROM sentences WHERE is_due")

    def due(self, scope: str, *, only_new: bool = False) -> list[int]:
        """The memories whose nearest are still to be found."""
        sql = "SELECT note FROM sentences WHERE scope = ? AND is_due AND is_new >= ?"
        return self._db.column(sql, scope, only_new)

    def add(self, memories: list[tuple[int, str, Sentences]]) -> None:
        """List these memories, each under its scope, as new and due."""
        with self._db.transaction() as connection:
            sql = "INSERT INTO sentences VALUES (?, ?, 1, 1, ?, ?, ?, ?)"
            connection.executemany(sql, [(note, scope, *own) for note, scope, own in memories])

    def remove(self, notes: set[int]) -> None:
        sql = f"SELECT note FROM sentences WHERE note {_AMONG}"
        if listed := self._db.column(sql, json.dumps(list(notes))):
            with self._db.transaction() as connection:
                remove_memories(connection, listed)

    def displace(self, scope: str, notes: set[int]) -> None:
        """Make these due, as the scope's new memories are among their nearest now."""
        with self._db.transaction() as connection:
            connection.executemany("UPDATE sentences SET is_due = 1 WHERE note = ?", zip(notes))
            sql = "UPDATE sentences SET is_new = 0 WHERE scope = ? AND is_due"
            connection.execute(sql, (scope,))

    def record(self, bars: dict[int, bytes], verdicts: dict[Pair, StoredVerdict]) -> None:
        """Store what was found for the memories in `bars`; each pair begins with one of them."""
        with self._db.transaction() as connection:
            sql = "UPDATE sentences SET is_due = 0, bars = ?2 WHERE note = ?1"
            connection.executemany(sql, bars.items())
            connection.executemany("DELETE FROM nearest WHERE note = ?", zip(bars))
            rows = [(*pair, *verdict) for pair, verdict in verdicts.items()]
            connection.executemany("INSERT INTO nearest VALUES (?, ?, ?, ?)", rows)


def remove_memories(connection: sqlite3.Connection, notes: Iterable[int]) -> None:
    """Drop these memories, and make due those that had one among their nearest."""
    ids, affected = (json.dumps(list(notes)),), f"SELECT note FROM nearest WHERE other {_AMONG}"
    connection.execute(f"UPDATE sentences SET is_due = 1 WHERE note IN ({affected})", ids)
    connection.execute(f"DELETE FROM nearest WHERE note {_AMONG} OR other {_AMONG}", ids)
    connection.execute(f"DELETE FROM sentences WHERE note {_AMONG}", ids)
