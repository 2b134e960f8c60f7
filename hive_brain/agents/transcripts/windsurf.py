"""Reads Windsurf's transcripts.

Cascade writes lines without counters. Devin, its successor, keeps a database.
"""

import sqlite3
from collections.abc import Iterator

from msgspec import Struct

from hive_brain.agents.transcripts.prompts import said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    LineReader,
    RowReader,
    Talk,
    Text,
    decoded,
    text_of,
    total,
)


class _Input(Struct):
    user_response: str


class _Line(Struct):
    user_input: _Input


class Cascade(LineReader[_Line]):
    record = _Line

    def events(self, record: _Line) -> Iterator[Talk]:
        return said(record.user_input.user_response)


class _Metrics(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_creation_tokens: Count = 0


class _Metadata(Struct):
    metrics: _Metrics | None = None
    generation_model: str | None = None
    is_user_input: bool | None = None


class _Message(Struct):
    message_id: str
    metadata: _Metadata
    content: str | list[Text] | None = None


_Node = tuple[_Message, sqlite3.Row]


class Devin(RowReader[_Node]):
    last_row: int = 0

    def rows(self, database: sqlite3.Connection, conversation: str | None) -> Iterator[_Node]:
        if self.last_row > (
            database.execute("SELECT max(rowid) FROM message_nodes").fetchone()[0] or 0
        ):
            self.last_row = 0  # The database was made anew.
        sql = """SELECT rowid, session_id, created_at, chat_message FROM message_nodes
            WHERE rowid > ?1 AND (?2 IS NULL OR session_id = ?2) ORDER BY rowid"""
        for row in database.execute(sql, (self.last_row, conversation)):
            self.last_row = row[0]
            if message := decoded(row["chat_message"], _Message):
                yield message, row

    def calls(self, record: _Node) -> Iterator[Call]:
        message, row = record
        if used := message.metadata.metrics:
            yield Call(
                key=message.message_id,
                conversation=row["session_id"],
                model=message.metadata.generation_model,
                at=row["created_at"],
                input=total(used.input_tokens, used.cache_read_tokens, used.cache_creation_tokens),
                cached=used.cache_read_tokens or 0,
                cache_written=used.cache_creation_tokens or 0,
                output=used.output_tokens or 0,
            )

    def events(self, record: _Node) -> Iterator[Talk]:
        message, _ = record
        if message.metadata.is_user_input:
            yield from said(text_of(message.content))
