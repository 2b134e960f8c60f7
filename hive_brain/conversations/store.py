"""`history.db`: the conversations that were imported. It cannot be rebuilt, as agents clean up.

A migration's number is the format's version. To change a table, append one: none is ever edited.
"""

import json
import os
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from msgspec.structs import astuple

from hive_brain.conversations.model import Conversation, Turn
from hive_brain.core.database import AMONG, Database
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.locks import Lock

HISTORY_FILE = "history.db"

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
CREATE TABLE turns (
    conversation TEXT NOT NULL,
    number INTEGER NOT NULL,
    kind TEXT NOT NULL,
    at REAL NOT NULL,
    text TEXT NOT NULL,
    is_ok INTEGER,
    errors TEXT NOT NULL,
    PRIMARY KEY (conversation, number)
);
CREATE INDEX turns_that_edit ON turns (text, at) WHERE kind = 'edit';
CREATE TABLE revision AS SELECT 0 AS number
"""
MIGRATIONS = (_VERSION_1,)

_CONVERSATION = ", ".join(Conversation.__struct_fields__)


class HistoryStore:
    """All queries of `history.db`. The file is made by the first write; until then it is empty."""

    def __init__(self, dirs: VaultDirs) -> None:
        self._dirs = dirs

    @property
    def exists(self) -> bool:
        return os.path.exists(self._dirs.file(HISTORY_FILE))

    def revision(self) -> int:
        """A number that grows whenever a conversation is added, changed or removed."""
        return next((number for (number,) in self._rows("SELECT number FROM revision")), 0)

    def revisions(self) -> dict[str, int]:
        """Each conversation's id, with the revision at which it last changed."""
        return dict(self._rows("SELECT id, revision FROM conversations"))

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

    def turns(self, id: str) -> list[Turn]:
        sql = """SELECT number, kind, at, text, is_ok, errors FROM turns WHERE conversation = ?
            ORDER BY number"""
        return [
            Turn(number, kind, at, text, None if is_ok is None else bool(is_ok), errors)
            for number, kind, at, text, is_ok, errors in self._rows(sql, id)
        ]

    def save(self, changes: Iterable[tuple[Conversation, list[Turn]]]) -> None:
        """Store conversations, each with its new or changed turns, in one transaction."""
        with self._db.transaction() as connection:
            [(revision,)] = connection.execute(
                "UPDATE revision SET number = number + 1 RETURNING *"
            )
            for conversation, turns in changes:
                connection.execute(
                    "REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (*astuple(conversation), revision),
                )
                connection.executemany(
                    "REPLACE INTO turns VALUES (?, ?, ?, ?, ?, ?, ?)",
                    [(conversation.id, *astuple(turn)) for turn in turns],
                )

    def close(self) -> None:
        if "_db" in vars(self):
            self._db.close()

    @cached_property
    def _db(self) -> Database:
        # SQLite does not wait its turn when two processes switch a new file to WAL at once.
        with Lock(self._dirs.file("history.lock")):
            return Database(self._dirs.file(HISTORY_FILE), MIGRATIONS, durable=True)

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        return self._db.rows(sql, *parameters) if "_db" in vars(self) or self.exists else []


def _conversation(row: Any) -> Conversation:
    conversation = Conversation(*row)
    conversation.is_memory_file = bool(conversation.is_memory_file)
    return conversation
