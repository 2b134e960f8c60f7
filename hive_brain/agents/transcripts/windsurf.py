"""Reads Windsurf's transcripts.

Cascade writes lines without counters, ids or times. Devin, its successor, keeps a database in which
a session is a tree: the conversation, copies of it, subagents, and what was undone.
"""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.prompts import said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Ended,
    LineReader,
    Origin,
    Planned,
    Replied,
    RowReader,
    Talk,
    Text,
    Titled,
    decoded,
    seconds,
    text_of,
    total,
)
from hive_brain.agents.transcripts.tools import edited, ran, stopped, text_in, todos
from hive_brain.core.git import is_checkout

_EDITORS = ("edit", "write", "apply_patch", "notebook_edit")
# The nodes from a session's head back to its start, past compactions, and those written since.
_CONVERSATION = """
    WITH RECURSIVE nodes AS MATERIALIZED (
        SELECT node_id AS id, parent_node_id AS parent,
            iif(json_valid(metadata), json_extract(metadata, '$.summarized_from'), NULL) AS old
        FROM message_nodes WHERE session_id = :id),
    earlier(id) AS (SELECT :head
        UNION SELECT parent FROM nodes JOIN earlier USING (id)
        UNION SELECT old FROM nodes JOIN earlier USING (id)),
    later(id) AS (SELECT :head UNION SELECT nodes.id FROM nodes JOIN later ON parent = later.id)
    SELECT id FROM nodes WHERE old IS NULL AND (id IN earlier OR id IN later)"""


class _Step(Struct):
    user_response: str = ""
    response: str = ""
    path: str = ""
    acknowledgement_type: str = ""
    command: str = ""
    cwd: str = ""
    exit_code: int | None = None
    output: str = ""
    user_rejected: bool = False


class _Line(Struct):
    status: str = ""
    user_input: _Step | None = None
    planner_response: _Step | None = None
    run_command: _Step | None = None
    code_action: _Step | None = None
    view_file: _Step | None = None


class Cascade(LineReader[_Line]):
    record = _Line

    cwd: str = ""
    step: int = 0
    # The size of the file when its folder was last sought.
    searched_bytes: int = 0

    def events(self, record: _Line) -> Iterator[Talk]:
        self.step += 1
        if not self.cwd and self.offset > self.searched_bytes:
            self.cwd, self.searched_bytes = self._find_folder(), self.path.stat().st_size
        call, is_stopped = str(self.step), record.status == "canceled"
        if step := record.user_input:
            yield from said(step.user_response)
        elif step := record.planner_response:
            yield Replied(step.response)
        elif step := record.run_command:
            yield ran(call, step.command, step.cwd, self.cwd)
            is_ok = None if step.exit_code is None else step.exit_code == 0
            is_stopped |= step.user_rejected or (record.status == "error" and bool(is_ok))
            yield stopped(call) if is_stopped else Ended(call, is_ok, step.output)
        elif step := record.code_action:
            yield from edited(call, {"path": _local(step.path)})
            is_stopped |= step.acknowledgement_type.endswith("REJECT")
            yield stopped(call) if is_stopped else Ended(call, record.status != "error")

    def origin(self, record: _Line) -> Origin:
        key = f"{self.conversation} {self.step}"
        return Origin(conversation=self.conversation, key=key, cwd=self.cwd)

    def _find_folder(self) -> str:
        """Where the first command ran, or else the repository of a file that was opened."""
        repository = ""
        for line in self.records_from(0):
            if line.run_command and line.run_command.cwd:
                return line.run_command.cwd
            if not repository and (step := line.code_action or line.view_file):
                above = (up for up in Path(_local(step.path)).parents if up.is_absolute())
                repository = next((str(up) for up in above if is_checkout(up)), "")
        return repository


def _local(path: str) -> str:
    return unquote(path.removeprefix("file://")) if path.startswith("file://") else path


class _Metrics(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_creation_tokens: Count = 0


class _Metadata(Struct):
    metrics: _Metrics | None = None
    generation_model: str | None = None
    is_user_input: bool | None = None
    created_at: Raw = Raw()
    extensions: Raw = Raw()


class _Exit(Struct):
    exit_code: int | None = None


class _Terminal(Struct):
    text: str | None = None
    exit: _Exit | None = None


class _Extensions(Struct):
    terminal: _Terminal | None = field(name="chisel/terminal_output", default=None)
    result: dict[str, Any] | None = field(name="chisel/tool_result_meta", default=None)
    failure: Any = field(name="chisel/tool_failure", default=None)
    # A prompt as it was typed, before a slash command gave way to its text.
    typed: list[Text] | None = field(name="chisel/acp-content-blocks", default=None)


class _ToolCall(Struct):
    id: str = ""
    name: str = ""
    arguments: Any = None


class _Message(Struct):
    message_id: str
    metadata: _Metadata | None = None
    role: str = ""
    content: str | list[Text] | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None


class _Session(NamedTuple):
    cwd: str = ""
    title: str = ""
    # The nodes that make up the conversation. None if the database does not tell.
    nodes: set[int] | None = None


class _Node(NamedTuple):
    message: _Message
    metadata: _Metadata
    row: dict[str, Any]
    # Counting tokens does not need it.
    session: Callable[[], _Session]


class Devin(RowReader[_Node]):
    last_row: int = 0

    def rows(self, database: sqlite3.Connection, conversation: str | None) -> Iterator[_Node]:
        if self.last_row > (
            database.execute("SELECT max(rowid) FROM message_nodes").fetchone()[0] or 0
        ):
            self.last_row = 0  # The database was made anew.
        session = cache(partial(_session, database))
        sql = """SELECT rowid AS number, * FROM message_nodes
            WHERE rowid > ?1 AND (?2 IS NULL OR session_id = ?2) ORDER BY rowid"""
        for row in map(dict, database.execute(sql, (self.last_row, conversation))):
            self.last_row = row["number"]
            if message := decoded(row["chat_message"], _Message):
                metadata = message.metadata or _Metadata()
                yield _Node(message, metadata, row, partial(session, row["session_id"]))

    def calls(self, record: _Node) -> Iterator[Call]:
        message, metadata, row, _ = record
        if used := metadata.metrics:
            yield Call(
                key=message.message_id,
                conversation=row["session_id"],
                model=metadata.generation_model,
                at=row["created_at"],
                input=total(used.input_tokens, used.cache_read_tokens, used.cache_creation_tokens),
                cached=used.cache_read_tokens or 0,
                cache_written=used.cache_creation_tokens or 0,
                output=used.output_tokens or 0,
            )

    def events(self, record: _Node) -> Iterator[Talk]:
        message, session = record.message, record.session()
        if session.nodes is not None and record.row.get("node_id") not in session.nodes:
            return
        extensions = decoded(record.metadata.extensions, _Extensions) or _Extensions()
        if record.metadata.is_user_input:
            typed = text_of(extensions.typed)
            yield from said(typed if typed.startswith("/") else text_of(message.content))
        elif message.role == "assistant":
            yield Titled(session.title)
            yield Replied(text_of(message.content))
            for call in message.tool_calls or ():
                yield from _use(call, session.cwd)
        elif message.tool_call_id:
            yield _end_of(message.tool_call_id, text_of(message.content), extensions)

    def origin(self, record: _Node) -> Origin:
        # The row's own time is that of the last save.
        at = seconds(decoded(record.metadata.created_at, str)) or record.row["created_at"]
        return Origin(
            conversation=record.row["session_id"],
            key=record.message.message_id,
            at=at if isinstance(at, int | float) else None,
            cwd=record.session().cwd,
        )


def _session(database: sqlite3.Connection, id: str) -> _Session:
    with suppress(sqlite3.OperationalError):  # An older layout.
        for row in map(dict, database.execute("SELECT * FROM sessions WHERE id = ?", (id,))):
            if row.get("hidden"):  # Devin's own, such as one that writes a summary.
                return _Session(nodes=set())
            nodes = None
            if (head := row.get("main_chain_id")) is not None:
                nodes = {
                    node for (node,) in database.execute(_CONVERSATION, {"id": id, "head": head})
                }
            return _Session(text_in(row, "working_directory"), text_in(row, "title"), nodes)
    return _Session()


def _use(call: _ToolCall, cwd: str) -> Iterator[Talk]:
    given = decoded(call.arguments, dict) if isinstance(call.arguments, str) else call.arguments
    if call.name == "exec":
        yield ran(call.id, text_in(given, "command"), text_in(given, "workdir"), cwd)
    elif call.name in _EDITORS:
        yield from edited(call.id, given)
    elif call.name == "todo_write" and isinstance(given, dict):
        yield from todos(given.get("todos"))
    elif call.name == "exit_plan_mode":
        yield Planned(text_in(given, "plan"))


def _end_of(call: str, output: str, extensions: _Extensions) -> Ended:
    if terminal := extensions.terminal:
        output = terminal.text or output
        if terminal.exit and terminal.exit.exit_code is not None:
            return Ended(call, terminal.exit.exit_code == 0, output)
    if re.search("cancel|reject|denied|block", str(extensions.failure), re.I):
        return stopped(call)
    has_failed = extensions.failure or (extensions.result or {}).get("success") is False
    return Ended(call, False if has_failed else None, output)
