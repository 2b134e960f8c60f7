"""`history.db`: the conversations that were imported. It cannot be rebuilt, as agents clean up.

A migration's number is the format's version. To change a table, append one: none is ever edited.
"""

import json
import os
import sqlite3
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec.structs import asdict, astuple

from hive_brain.conversations.model import (
    Checkout,
    Consent,
    Conversation,
    Sighting,
    TrackedTurn,
    Turn,
    Visit,
)
from hive_brain.core.database import AMONG, Database, NewerFormatError
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock

T = TypeVar("T", bound=Turn)

HISTORY_FILE = "history.db"
FIX_FOR_DAMAGE = "restore it, or move it away and run `hive-brain history import`"

_VERSION_1 = """
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    project TEXT NOT NULL,
    folder TEXT NOT NULL,
    branch TEXT NOT NULL,
    title TEXT NOT NULL,
    started REAL NOT NULL,
    ended REAL NOT NULL,
    is_memory_file INTEGER NOT NULL,
    revision INTEGER NOT NULL
);
CREATE INDEX conversations_by_project ON conversations (project, ended);
CREATE INDEX conversations_by_folder ON conversations (folder, started, project);
CREATE TABLE turns (
    conversation TEXT NOT NULL,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    at REAL NOT NULL,
    text TEXT NOT NULL,
    is_ok INTEGER,
    errors TEXT NOT NULL,
    key INTEGER,
    fingerprint INTEGER UNIQUE,
    call TEXT NOT NULL,
    PRIMARY KEY (conversation, number)
);
CREATE INDEX turns_that_edit ON turns (text, at) WHERE kind = 'edit';
CREATE TABLE revision AS SELECT 0 AS number;

CREATE TABLE consent AS SELECT '{}' AS json;
CREATE TABLE bookmarks (path BLOB PRIMARY KEY, signature TEXT NOT NULL, reader BLOB NOT NULL);
CREATE TABLE sightings (
    id TEXT PRIMARY KEY,
    agent TEXT NOT NULL,
    fate TEXT NOT NULL,
    project TEXT NOT NULL,
    folder TEXT NOT NULL,
    ended REAL NOT NULL,
    title TEXT NOT NULL,
    has_private_part INTEGER NOT NULL,
    visits TEXT NOT NULL,
    is_fork INTEGER NOT NULL
);
CREATE TABLE forgotten_turns (fingerprint INTEGER PRIMARY KEY);
CREATE TABLE purged_phrases (
    start INTEGER NOT NULL,
    words INTEGER NOT NULL,
    hash INTEGER PRIMARY KEY
);
CREATE TABLE checkouts (
    folder TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    is_guess INTEGER NOT NULL,
    is_repository INTEGER NOT NULL
);
-- Hashes of the unusual names of files and branches, by which clones are recognised.
CREATE TABLE marks (
    project TEXT NOT NULL,
    mark INTEGER NOT NULL,
    is_branch INTEGER NOT NULL,
    PRIMARY KEY (project, mark)
) WITHOUT ROWID;
CREATE INDEX marks_by_mark ON marks (mark);
-- Conversations that were removed, and may still have traces in other places.
CREATE TABLE erasures (id TEXT PRIMARY KEY, from_vault INTEGER NOT NULL)
"""
MIGRATIONS = (_VERSION_1,)

_CONVERSATION = ", ".join(Conversation.__struct_fields__)


class HistoryStore:
    """All queries of `history.db`. The file is made by the first write; until then it is empty."""

    def __init__(self, dirs: VaultDirs) -> None:
        self._dirs = dirs
        # Holds the connection of the transaction that a thread is in.
        self._thread = threading.local()

    @property
    def exists(self) -> bool:
        return os.path.exists(self._dirs.file(HISTORY_FILE))

    def damage(self) -> str | None:
        """Why the file cannot be opened. It then reads as empty, so that notes are still served."""
        try:
            if self.exists:
                self._db.version()
        except HiveError as error:
            return str(error)
        return None

    def revision(self) -> int:
        """A number that grows whenever a conversation is added, changed or removed."""
        return next((number for (number,) in self._rows("SELECT number FROM revision")), 0)

    def revisions(self) -> dict[str, int]:
        """Each conversation's id, with the revision at which it last changed."""
        return dict(self._rows("SELECT id, revision FROM conversations"))

    def revision_of(self, id: str) -> int | None:
        rows = self._rows("SELECT revision FROM conversations WHERE id = ?", id)
        return rows[0][0] if rows else None

    def get(self, id: str) -> Conversation | None:
        rows = self._rows(f"SELECT {_CONVERSATION} FROM conversations WHERE id = ?", id)
        return _conversation(rows[0]) if rows else None

    def projects(self) -> list[str]:
        return [name for (name,) in self._rows("SELECT DISTINCT project FROM conversations")]

    def newest(
        self, projects: Collection[str] | None = None, limit: int = -1
    ) -> list[Conversation]:
        """The conversations of these projects, or of all, the last to end first."""
        among = "" if projects is None else f"WHERE project {AMONG}"
        sql = f"SELECT {_CONVERSATION} FROM conversations {among} ORDER BY ended DESC LIMIT {limit}"
        rows = self._rows(sql) if projects is None else self._rows(sql, json.dumps(list(projects)))
        return list(map(_conversation, rows))

    def ids_starting(self, prefix: str) -> list[str]:
        """Of the conversations that are kept or were forgotten."""
        sql = """SELECT id FROM (SELECT id FROM conversations UNION SELECT id FROM sightings
            WHERE fate = 'forgotten') WHERE substr(id, 1, length(?1)) = ?1 ORDER BY id"""
        return [id for (id,) in self._rows(sql, prefix)]

    def count(self) -> int:
        return next((count for (count,) in self._rows("SELECT count(*) FROM conversations")), 0)

    def turns(self, id: str) -> list[Turn]:
        return self._turns(Turn, id)

    def tracked_turns(self, id: str) -> list[TrackedTurn]:
        return self._turns(TrackedTurn, id)

    def edited_files(self, ids: Collection[str]) -> dict[str, list[str]]:
        """The files that each of these conversations changed, in the order of their first edits."""
        sql = f"""SELECT conversation, text FROM turns WHERE kind = 'edit' AND conversation {AMONG}
            GROUP BY 1, 2 ORDER BY min(number)"""
        files: dict[str, list[str]] = {id: [] for id in ids}
        for id, path in self._rows(sql, json.dumps(list(ids))):
            files[id].append(path)
        return files

    def owners(self, fingerprints: Collection[int | None]) -> dict[int | None, str]:
        """The conversation that has each of these turns, if any does. Empty if it is forgotten."""
        sql = f"""SELECT fingerprint, conversation FROM turns WHERE fingerprint {AMONG}
            UNION ALL SELECT fingerprint, '' FROM forgotten_turns WHERE fingerprint {AMONG}"""
        return dict(self._rows(sql, *[json.dumps(list(fingerprints))] * 2))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Within the block, all of this thread's changes are one transaction, and it sees them."""
        with self._transaction():
            yield

    def save(self, changes: Iterable[tuple[Conversation, Sequence[Turn]]]) -> None:
        """Store conversations, each with its new or changed turns, in one transaction.

        A turn that another conversation had is taken from that one."""
        with self._transaction() as connection:
            revision = _next_revision(connection)
            for conversation, turns in changes:
                _replace(connection, "conversations", [(*astuple(conversation), revision)])
                tracked = (
                    t if isinstance(t, TrackedTurn) else TrackedTurn(*astuple(t)) for t in turns
                )
                _replace(connection, "turns", [(conversation.id, *astuple(t)) for t in tracked])

    def drop_turns(self, id: str, numbers: Collection[int]) -> None:
        """Take turns out of a conversation. `save` must follow."""
        sql = f"DELETE FROM turns WHERE conversation = ? AND number {AMONG}"
        self._execute(sql, id, json.dumps(list(numbers)))

    def remove(self, ids: Collection[str]) -> None:
        """Delete conversations. Their text stays in the file until `scrub`."""
        listed = json.dumps(list(ids))
        with self._transaction() as connection:
            _next_revision(connection)
            connection.execute(f"DELETE FROM turns WHERE conversation {AMONG}", (listed,))
            connection.execute(f"DELETE FROM conversations WHERE id {AMONG}", (listed,))
            sql = f"UPDATE sightings SET fate = 'left out', title = '' WHERE id {AMONG}"
            connection.execute(f"{sql} AND fate = 'kept'", (listed,))

    def forget(self, id: str, more_turns: Iterable[TrackedTurn] = ()) -> None:
        """Delete a conversation, and keep only what it takes to refuse it and its copies."""
        with self._transaction() as connection:
            turns = (*self.tracked_turns(id), *more_turns)
            refused = [(turn.fingerprint,) for turn in turns if turn.fingerprint]
            _replace(connection, "forgotten_turns", refused)
            connection.executemany("DELETE FROM turns WHERE fingerprint = ?", refused)
            if self.get(id):
                self.remove([id])
            self.save_sighting(Sighting(id, "", "forgotten"))

    def erasures(self) -> dict[str, bool]:
        """The conversations whose traces are yet to be erased, and whether from the vault too."""
        return dict(self._rows("SELECT * FROM erasures"))

    def add_erasures(self, erasures: dict[str, bool]) -> None:
        with self._transaction() as connection:
            _replace(connection, "erasures", [*erasures.items()])

    def drop_erasures(self, ids: Collection[str]) -> None:
        self._execute(f"DELETE FROM erasures WHERE id {AMONG}", json.dumps([*ids]))

    def scrub(self) -> None:
        """Erase what was deleted from the file and its log, and projects that are now empty."""
        with self._transaction() as connection:
            for table in ("checkouts", "marks"):
                connection.execute(
                    f"DELETE FROM {table} WHERE project NOT IN (SELECT project FROM sightings)"
                )
        self._db.scrub()

    def purged_phrases(self) -> list[tuple[int, int, int]]:
        """Of each: a hash of its first word, how many words it has, and a hash of all."""
        return self._rows("SELECT * FROM purged_phrases")

    def add_purged_phrases(self, phrases: Iterable[tuple[int, int, int]]) -> None:
        with self._transaction() as connection:
            _replace(connection, "purged_phrases", list(phrases))

    def consent(self) -> Consent:
        rows = self._rows("SELECT json FROM consent")
        return msgspec.json.decode(rows[0][0], type=Consent) if rows else Consent()

    def save_consent(self, consent: Consent) -> None:
        self._execute("UPDATE consent SET json = ?", msgspec.json.encode(consent))

    def signatures(self) -> dict[bytes, str]:
        """For each file that was read, how it stood then."""
        return dict(self._rows("SELECT path, signature FROM bookmarks"))

    def bookmark(self, path: bytes) -> tuple[str, bytes] | None:
        rows = self._rows("SELECT signature, reader FROM bookmarks WHERE path = ?", path)
        return rows[0] if rows else None

    def save_bookmark(self, path: bytes, bookmark: tuple[str, bytes]) -> None:
        self._execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", path, *bookmark)

    def drop_bookmark(self, path: bytes) -> None:
        self._execute("DELETE FROM bookmarks WHERE path = ?", path)

    def sighting(self, id: str) -> Sighting | None:
        rows = self._rows("SELECT * FROM sightings WHERE id = ?", id)
        return _sighting(rows[0]) if rows else None

    def left_out(self) -> list[Sighting]:
        rows = self._rows("SELECT * FROM sightings WHERE fate = 'left out'")
        return list(map(_sighting, rows))

    def sightings(self) -> list[Sighting]:
        """Of the conversations that are kept or were left out."""
        rows = self._rows("SELECT * FROM sightings WHERE fate != 'forgotten'")
        return list(map(_sighting, rows))

    def forks(self) -> list[str]:
        return [id for (id,) in self._rows("SELECT id FROM sightings WHERE is_fork")]

    def save_sighting(self, sighting: Sighting) -> None:
        with self._transaction() as connection:
            row = asdict(sighting) | {"visits": json.dumps(sorted(sighting.visits))}
            _replace(connection, "sightings", [tuple(row.values())])

    def checkouts(self, folders: Collection[str] | None = None) -> list[Checkout]:
        """Those in these folders, or all."""
        sql = f"SELECT * FROM checkouts WHERE ?1 IS NULL OR folder {AMONG.replace('?', '?1')}"
        rows = self._rows(sql, None if folders is None else json.dumps(list(folders)))
        return [Checkout(*row) for row in rows]

    def guessed_checkouts(self) -> list[Checkout]:
        return [Checkout(*row) for row in self._rows("SELECT * FROM checkouts WHERE is_guess")]

    def save_checkout(self, checkout: Checkout) -> None:
        with self._transaction() as connection:
            _replace(connection, "checkouts", [astuple(checkout)])

    def projects_in(self, folder: str, since: float) -> list[str]:
        """The projects of the conversations that began in a folder after a time."""
        sql = "SELECT DISTINCT project FROM conversations WHERE folder = ? AND started > ?"
        return [name for (name,) in self._rows(sql, folder, since)]

    def add_marks(self, project: str, marks: Iterable[tuple[int, bool]]) -> bool:
        """Note a project's marks, each with whether it is a branch's. True if any is new."""
        with self._transaction() as connection:
            sql = "INSERT OR IGNORE INTO marks VALUES (?, ?, ?)"
            return connection.executemany(sql, [(project, *mark) for mark in marks]).rowcount > 0

    def shared_marks(self, project: str) -> list[tuple[str, int, int]]:
        """The other projects that have marks of this one: how many branches, and how many files."""
        sql = """SELECT theirs.project, sum(is_branch), sum(NOT is_branch)
            FROM marks AS ours JOIN marks AS theirs USING (mark, is_branch)
            WHERE ours.project = ?1 AND theirs.project != ?1 GROUP BY 1"""
        return self._rows(sql, project)

    def merge_project(self, guessed: str, into: Checkout) -> None:
        """Give all that a project has to the project of a checkout."""
        names = (into.project, guessed)
        with self._transaction() as connection:
            connection.execute(
                "UPDATE conversations SET revision = ?, project = ? WHERE project = ?",
                (_next_revision(connection), *names),
            )
            connection.execute(
                "UPDATE checkouts SET is_guess = ?, project = ? WHERE project = ?",
                (into.is_guess, *names),
            )
            for table in ("sightings", "marks"):
                sql = f"UPDATE OR REPLACE {table} SET project = ? WHERE project = ?"
                connection.execute(sql, names)

    def edited_later(self, conversation: Conversation) -> dict[str, bool]:
        """The files that it edited within its project, and whether another did so after it."""
        sql = """SELECT file, EXISTS (
                SELECT * FROM turns JOIN conversations ON id = conversation
                WHERE kind = 'edit' AND text = file AND at > ? AND project = ?
            ) FROM (
                SELECT DISTINCT text AS file FROM turns
                WHERE conversation = ? AND +kind = 'edit' AND text NOT LIKE '/%'
            )"""
        rows = self._rows(sql, conversation.ended, conversation.project, conversation.id)
        return {file: bool(is_later) for file, is_later in rows}

    def close(self) -> None:
        if "_db" in vars(self):
            self._db.close()

    @cached_property
    def _db(self) -> Database:
        path = self._dirs.file(HISTORY_FILE)
        # SQLite does not wait its turn when two processes switch a new file to WAL at once.
        with Lock(self._dirs.file("history.lock")):
            if not self.exists:
                Path(path).touch(0o600)  # SQLite gives its logs the same mode.
            try:
                return Database(path, MIGRATIONS, durable=True)
            except NewerFormatError:
                raise
            except sqlite3.DatabaseError as error:
                raise HiveError(f"cannot open {path} ({error}): {FIX_FOR_DAMAGE}") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if connection := vars(self._thread).get("connection"):
            yield connection
            return
        with self._db.transaction() as self._thread.connection:
            try:
                yield self._thread.connection
            finally:
                del self._thread.connection

    def _execute(self, sql: str, *parameters: object) -> None:
        with self._transaction() as connection:
            connection.execute(sql, parameters)

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        if connection := vars(self._thread).get("connection"):
            return list(connection.execute(sql, parameters))
        is_open = "_db" in vars(self) or (self.exists and not self.damage())
        return self._db.rows(sql, *parameters) if is_open else []

    def _turns(self, kind: type[T], id: str) -> list[T]:
        columns = ", ".join(kind.__struct_fields__)
        sql = f"SELECT {columns} FROM turns WHERE conversation = ? ORDER BY number"
        turns = [kind(*row) for row in self._rows(sql, id)]
        for turn in turns:
            turn.is_ok = None if turn.is_ok is None else bool(turn.is_ok)
        return turns


def _next_revision(connection: sqlite3.Connection) -> int:
    [(revision,)] = connection.execute("UPDATE revision SET number = number + 1 RETURNING *")
    return int(revision)


def _replace(connection: sqlite3.Connection, table: str, rows: list[tuple[Any, ...]]) -> None:
    if rows:
        connection.executemany(f"REPLACE INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)


def _conversation(row: Any) -> Conversation:
    conversation = Conversation(*row)
    conversation.is_memory_file = bool(conversation.is_memory_file)
    return conversation


def _sighting(row: Any) -> Sighting:
    sighting = Sighting(*row)
    sighting.visits = {Visit(*visit) for visit in json.loads(row[-2])}
    return sighting
