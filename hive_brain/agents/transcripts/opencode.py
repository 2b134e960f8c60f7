"""Reads OpenCode's transcripts.

OpenCode keeps all sessions in one database, and changes a message's row as it grows.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Raw, Struct, field
from msgspec.structs import replace

from hive_brain.agents.transcripts.prompts import answered, said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Ended,
    Origin,
    Ran,
    Reader,
    Replied,
    RowReader,
    Talk,
    Text,
    Titled,
    decoded,
    text_of,
    total,
)
from hive_brain.agents.transcripts.tools import edited, finished_edits, ran, stopped, text_in, todos

_SHELLS = ("bash", "shell")
_EDITORS = ("edit", "write", "multiedit", "patch", "apply_patch")
_FEEDBACK = re.compile(r"The user rejected .*? with the following feedback: (.*)", re.S)
_STOPPED = re.compile(r"rejected|aborted|interrupted|specified a rule|[Pp]ermission denied:")
_UNTITLED = "New session - "
# `opencode run` puts quotes around an argument that has spaces.
_QUOTED = re.compile(r'"((?:\\"|[^"])*)"\s*')
_CHANGED = "FROM {} WHERE time_updated >= ?1 AND (?2 IS NULL OR session_id = ?2)"
# Rows are not committed strictly in the order of their times.
_OVERLAP_MILLISECONDS = 60_000
_DEEPEST_SUBAGENT = 5


class _Cache(Struct):
    read: Count = 0
    write: Count = 0


class _Tokens(Struct):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: _Cache = field(default_factory=_Cache)


class _Time(Struct):
    created: Any = None

    def seconds(self) -> float | None:
        is_sound = isinstance(self.created, int | float) and 0 < self.created < 10**13
        return self.created / 1000 if is_sound else None


class _Model(Struct):
    id: str | None = None


class _ToolState(Struct):
    status: str = ""
    input: Any = None
    output: str | None = None
    content: list[Text] = []
    metadata: dict[str, Any] | None = None
    error: Any = None


class _Part(Struct, rename={"call": "callID"}):
    type: str = ""
    id: str = ""
    text: str | None = None
    call: str = ""
    synthetic: bool = False
    ignored: bool = False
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
    content: Raw = Raw()
    # It is `true` in what compaction wrote.
    summary: Raw = Raw()
    # Of a command that the person ran.
    command: Any = None
    exit: Any = None
    output: Any = None


class _Record(NamedTuple):
    message: _Message
    # The session to which its talk belongs, and whether a subagent of that session spoke.
    session: dict[str, Any]
    is_subagent: bool = False
    # The parts that are stored apart from the message. Counting tokens does not need them.
    stored_parts: Callable[[], Iterable[_Part]] = tuple


class _Messages(Reader[_Record]):
    """What a message tells, however it is stored."""

    def calls(self, record: _Record) -> Iterator[Call]:
        return _calls(record.message)

    def events(self, record: _Record) -> Iterator[Talk]:
        return finished_edits(_told(record)) if record.is_subagent else _told(record)

    def origin(self, record: _Record) -> Origin:
        return Origin(
            conversation=text_in(record.session, "id") or record.message.session,
            key=record.message.id,
            at=record.message.time.seconds(),
            cwd=text_in(record.session, "directory"),
        )


class OpenCode(_Messages, RowReader[_Record]):
    since: int = 0

    def rows(self, database: sqlite3.Connection, conversation: str | None) -> Iterator[_Record]:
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
                message = decoded(row["data"], _Message)
                if not message or _is_copy(message, session.get("time_created")):
                    continue
                message.id, message.session = row["id"], row["session_id"]
                message.role = row.get("type", message.role)
                parts = partial(_part_rows, database, message.id) if table == "message" else tuple
                top = _topmost(session, sessions)
                if not top.get("parent_id"):
                    yield _Record(message, top, top is not session, parts)
                else:
                    yield _Record(_counted_only(message), {})


class OpenCodeFile(_Messages):
    """Before the database, each session, message and part was a file.

    Tokens are counted from a message's file, and talk is read in order from its session's."""

    def records(self, path: Path, conversation: str | None) -> Iterator[_Record]:
        storage = path.parent.parent.parent
        if path.parent.parent.name != "session":
            yield from (_Record(_counted_only(message), {}) for message in _read([path], _Message))
            return
        for session in _read([path], dict):
            began = next(_read([path], _Message), _Message()).time.created
            messages = _read((storage / "message" / path.stem).glob("*.json"), _Message)
            for message in () if session.get("parentID") else messages:
                if not _is_copy(message, began):
                    files = (storage / "part" / message.id).glob("*.json")
                    yield _Record(message, session, stored_parts=partial(_read, files, _Part))


def _read(files: Iterable[Path], kind: Any) -> Iterator[Any]:
    """The values in JSON files, whose names sort by time."""
    return filter(None, (decoded(file.read_bytes(), kind) for file in sorted(files)))


def _part_rows(database: sqlite3.Connection, message: str) -> Iterator[_Part]:
    sql = "SELECT id, data FROM part WHERE message_id = ? ORDER BY id"
    for name, data in database.execute(sql, (message,)):
        if part := decoded(data, _Part):
            part.id = name
            yield part


def _is_copy(message: _Message, session_began: int | None) -> bool:
    """A fork copies messages under new ids, but with their old times."""
    return 0 < (message.time.seconds() or 0) < (_Time(session_began).seconds() or 0)


def _counted_only(message: _Message) -> _Message:
    return replace(message, role="")


def _topmost(session: dict[str, Any], sessions: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The session that a subagent works for."""
    for _ in range(_DEEPEST_SUBAGENT):
        session = sessions.get(session.get("parent_id") or "", session)
    return session


def _told(record: _Record) -> Iterator[Talk]:
    message = record.message
    if message.role == "shell":
        output = (
            message.output if isinstance(message.output, str) else text_in(message.output, "output")
        )
        yield Ran(message.id, str(message.command or ""), is_aside=True)
        yield Ended(message.id, None if message.exit is None else message.exit == 0, output)
    if message.role not in ("user", "assistant") or bytes(message.summary) == b"true":
        return
    parts = decoded(message.content, list[_Part]) or record.stored_parts()
    for part in (_Part("text", text=message.text), *parts):
        if part.state:
            yield from _tool(part, part.state, record)
        elif part.type != "text" or not part.text or part.synthetic or part.ignored:
            continue
        elif message.role == "assistant":
            yield Replied(part.text)
        else:
            quoted = _QUOTED.fullmatch(part.text)
            yield from said(quoted[1].replace('\\"', '"') if quoted else part.text)
    title = text_in(record.session, "title")
    if not title.startswith(_UNTITLED) and " (fork #" not in title:  # That is its original's.
        yield Titled(title)


def _tool(part: _Part, state: _ToolState, record: _Record) -> Iterator[Talk]:
    call, tool = f"{record.message.id} {part.call or part.id}", part.tool or part.name
    given = state.input if isinstance(state.input, dict) else {}
    metadata = state.metadata or {}
    error = state.error if isinstance(state.error, str) else text_in(state.error, "message")
    if tool in _SHELLS and (command := text_in(given, "command")):
        folder, cwd = text_in(given, "workdir"), text_in(record.session, "directory")
        yield ran(call, command, folder, cwd, is_aside=bool(given.get("background")))
        output, code = state.output or text_of(state.content), metadata.get("exit")
        if state.status == "error" or "User aborted the command" in output[-200:]:
            yield stopped(call)
        elif state.status == "completed":
            yield Ended(call, None if code is None else code == 0, output)
    elif tool in _EDITORS and state.status in ("completed", "error"):
        yield from edited(call, given)
        yield stopped(call) if _STOPPED.search(error) else Ended(call, state.status == "completed")
    elif tool == "todowrite":
        yield from todos(given.get("todos"))
    elif tool == "question":
        questions, answers = given.get("questions"), metadata.get("answers")
        if isinstance(questions, list) and isinstance(answers, list):
            yield from answered(
                zip((text_in(each, "question") for each in questions), answers, strict=False)
            )
    if feedback := _FEEDBACK.match(error):
        yield from said(feedback[1])


def _calls(message: _Message) -> Iterator[Call]:
    if used := message.tokens:
        yield Call(
            key=message.id,
            conversation=message.session,
            model=message.model_name or (message.model.id if message.model else None),
            at=message.time.seconds(),
            input=total(used.input, used.cache.read, used.cache.write),
            cached=used.cache.read or 0,
            cache_written=used.cache.write or 0,
            output=total(used.output, used.reasoning),
        )
