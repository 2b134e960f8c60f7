"""Reads Gemini CLI's transcripts.

Gemini CLI appends a whole message again each time it changes.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.prompts import said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Ended,
    LineReader,
    Ran,
    Talk,
    Text,
    decoded,
    seconds,
    text_of,
    total,
)

# A command that exits with an error is still a tool call that succeeded.
_FAILED = re.compile(r"Exit Code: -?[1-9]|Signal: \d|Command was (?:automatically )?cancelled")
_ATTACHED = "--- Content from referenced files ---"


class _Tokens(Struct):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class _ToolCall(Struct):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    status: str = ""
    result: Raw = Raw()


class _Line(Struct, rename="camel"):
    """A message, or a session's particulars, which may hold all its messages."""

    session_id: str | None = None
    kind: str | None = None
    messages: list[Raw] = []
    update: "_Line | None" = field(name="$set", default=None)
    id: str = ""
    type: str = ""
    timestamp: datetime | None = None
    model: str | None = None
    tokens: _Tokens | None = None
    content: Raw = Raw()
    display_content: Raw = Raw()
    tool_calls: list[_ToolCall] | None = None


class Gemini(LineReader[_Line]):
    record = _Line

    is_subagent: bool = False

    @staticmethod
    def may_hold(path: Path, conversation: str) -> bool:
        return path.name.partition(".")[0].endswith(f"-{conversation[:8]}")

    def records(self, path: Path, conversation: str | None) -> Iterator[_Line]:
        for line in super().records(path, conversation):
            self.conversation = line.session_id or self.conversation
            self.is_subagent |= line.kind == "subagent"
            held = (decoded(message, _Line) for message in (line.update or line).messages)
            yield from filter(None, (line, *held))

    def calls(self, record: _Line) -> Iterator[Call]:
        if used := record.tokens:
            yield Call(
                key=f"{self.conversation} {record.id}",
                conversation=self.conversation,
                model=record.model,
                at=seconds(record.timestamp),
                input=total(used.input, used.tool),
                cached=used.cached or 0,
                output=total(used.output, used.thoughts),
            )

    def events(self, record: _Line) -> Iterator[Talk]:
        if self.is_subagent:
            return
        if record.type == "user":
            content = decoded(record.display_content or record.content, str | list[Text])
            yield from said(text_of(content).partition(_ATTACHED)[0])
        for call in record.tool_calls or ():
            if call.name == "run_shell_command" and not call.args.get("is_background"):
                output = bytes(call.result).decode(errors="replace").replace("\\n", "\n")
                yield Ran(call.id, str(call.args.get("command", "")))
                yield Ended(
                    call.id, call.status == "success" and not _FAILED.search(output), output
                )
