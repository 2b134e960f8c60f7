"""Reads Cursor's transcripts.

They hold no counters and no results of tools, only what was said.
"""

from collections.abc import Iterator

from msgspec import Struct

from hive_brain.agents.transcripts.prompts import said
from hive_brain.agents.transcripts.reader import LineReader, Talk, Text, text_of


class _Message(Struct):
    content: str | list[Text]


class _Line(Struct):
    role: str
    message: _Message


class Cursor(LineReader[_Line]):
    record = _Line

    def events(self, record: _Line) -> Iterator[Talk]:
        if record.role == "user":
            yield from said(text_of(record.message.content))
