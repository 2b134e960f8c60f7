"""Reads OpenCode's transcripts.

OpenCode keeps all sessions in one database, and changes a message's row as it grows.
"""

import sqlite3
from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from hive_brain.agents.transcripts.prompts import said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Ended,
    LineReader,
    Ran,
    RowReader,
    Talk,
    Text,
    decoded,
    text_of,
    total,
)

_CHANGED = "FROM {} WHERE time_updated >= ?1 AND (?2 IS NULL OR session_id = ?2)"
# Rows are not committed strictly in the order of their times.
_OVERLAP_MILLISECONDS = 60_000


class _Cache(Struct):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = field(default_factory=_Cache)


class _Time(Struct):
    created: Count = None


class _Model(Struct):
    id: str | None = None


class _ToolState(Struct):
    status: str = ""
    input: Any = None
    output: str | None = None
    content: list[Text] = []
    metadata: dict[str, Any] = {}


class _Part(Struct):
    type: str = ""
    id: str = ""
    text: str | None = None
    synthetic: bool = False
    tool: str = ""
    name: str = ""
    state: _ToolState | None = None


class _Message(Struct, rename={"session": "sessionID", "model_name": "modelID"}):
    id: str = ""
    session: str = ""
    role: str = ""
    model_name: str | None = None
    model: _Model | None = None
    time: _Time = field(default_factory=_Time)
    tokens: _Tokens | None = None
    text: str | None = None
    content: list[_Part] = []


class OpenCode(RowReader[_Message]):
    since: int = 0

    def rows(self, database: sqlite3.Connection, conversation: str | None) -> Iterator[_Message]:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        wanted = (self.since - _OVERLAP_MILLISECONDS, conversation)
        sessions = {
            row["id"]: dict(row)
            for table in sorted(tables & {"session", "session_v2"})
            for row in database.execute(f"SELECT * FROM {table}")
        }
        # Version 2 copies the older rows under the same ids, so none counts twice.
        for table in sorted(tables & {"message", "session_message"}):
            sql = f"SELECT * {_CHANGED.format(table)} ORDER BY time_created"
            for row in map(dict, database.execute(sql, wanted)):
                self.since = max(self.since, row["time_updated"])
                session = sessions.get(row["session_id"], {})
                if not (message := decoded(row["data"], _Message)):
                    continue
                # A fork copies messages under new ids, but with their old times.
                if 0 < (message.time.created or 0) < session.get("time_created", 0):
                    continue
                message.id, message.session = row["id"], row["session_id"]
                message.role = row.get("type", message.role)
                if session.get("parent_id"):  # A subagent, whose prompts no person typed.
                    message.text, message.content = None, []
                elif conversation and table == "message":
                    message.content = list(_parts(database, message.id))
                yield message

    def calls(self, record: _Message) -> Iterator[Call]:
        return _calls(record)

    def events(self, record: _Message) -> Iterator[Talk]:
        if record.role == "user":
            yield from said(record.text)
        for part in record.content:
            if record.role == "user" and part.type == "text" and not part.synthetic:
                yield from said(part.text)
            elif {part.tool, part.name} & {"bash", "shell"} and part.state:
                yield from _run(part.id, part.state)


class OpenCodeFile(LineReader[_Message]):
    """Before the database, each message was a file."""

    record = _Message

    def calls(self, record: _Message) -> Iterator[Call]:
        return _calls(record)

    def events(self, record: _Message) -> Iterator[Talk]:
        return iter(())


def _parts(database: sqlite3.Connection, message: str) -> Iterator[_Part]:
    sql = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
    for name, data in database.execute(sql, (message,)):
        if part := decoded(data, _Part):
            part.id = name
            yield part


def _run(call: str, state: _ToolState) -> Iterator[Talk]:
    if isinstance(state.input, dict) and state.status in ("completed", "error"):
        yield Ran(call, str(state.input.get("command", "")))
        yield Ended(call, state.metadata.get("exit") == 0, state.output or text_of(state.content))


def _calls(message: _Message) -> Iterator[Call]:
    if used := message.tokens:
        yield Call(
            key=message.id,
            conversation=message.session,
            model=message.model_name or (message.model.id if message.model else None),
            at=message.time.created and message.time.created / 1000,
            input=total(used.input, used.cache.read, used.cache.write),
            cached=used.cache.read or 0,
            cache_written=used.cache.write or 0,
            output=total(used.output, used.reasoning),
        )
