"""Reads Claude Code's transcripts.

Claude Code writes a line for each block of a reply, and each repeats the reply's usage.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Edited,
    Ended,
    LineReader,
    Origin,
    Planned,
    Ran,
    Replied,
    Talk,
    Text,
    Todos,
    decoded,
    said,
    seconds,
    text_of,
    total,
)

_NOT_TYPED = ("[Request interrupted", "Stop hook feedback:")
# What the person gave as the reason for refusing a tool call follows this.
_REFUSAL = "To tell you how to proceed, the user said:\n"


class _CacheWrites(Struct):
    ephemeral_1h_input_tokens: Count = 0


class _Usage(Struct):
    input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_read_input_tokens: Count = 0
    output_tokens: Count = 0
    cache_creation: _CacheWrites | None = None


class _Message(Struct):
    id: str | None = None
    model: str | None = None
    usage: _Usage | None = None
    content: Raw = Raw()


class _Block(Struct):
    type: str = ""
    text: str | None = None
    id: str = ""
    name: str = ""
    input: dict[str, Any] = {}
    tool_use_id: str = ""
    is_error: bool | None = None
    content: str | list[Text] | None = None


class _Attachment(Struct, rename="camel"):
    # It is "prompt" for what the person typed while the agent was at work.
    command_mode: str | None = None
    prompt: str | list[Text] | None = None


class _Line(Struct, rename="camel"):
    type: str
    message: _Message = field(default_factory=_Message)
    attachment: _Attachment | None = None
    uuid: str | None = None
    session_id: str | None = None
    timestamp: datetime | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    forked_from: Any = None
    cwd: str | None = None
    git_branch: str | None = None


class ClaudeCode(LineReader[_Line]):
    record = _Line

    def calls(self, record: _Line) -> Iterator[Call]:
        if record.type != "assistant" or not (used := record.message.usage):
            return
        written, cached = used.cache_creation_input_tokens, used.cache_read_input_tokens
        lasting = used.cache_creation.ephemeral_1h_input_tokens if used.cache_creation else 0
        yield Call(
            key=record.message.id or record.uuid or f"{self.conversation} {self.offset}",
            conversation=record.session_id or self.conversation,
            model=record.message.model,
            at=seconds(record.timestamp),
            input=total(used.input_tokens, written, cached),
            cached=cached or 0,
            cache_written=written or 0,
            kept_an_hour=lasting or 0,
            output=used.output_tokens or 0,
        )

    def talk(self, record: _Line) -> Iterator[Talk]:
        if record.is_sidechain or record.is_meta or record.is_compact_summary or record.forked_from:
            return
        if record.attachment and record.attachment.command_mode == "prompt":
            yield from said(text_of(record.attachment.prompt))
        content = decoded(record.message.content, str | list[_Block]) or []
        for block in [_Block("text", content)] if isinstance(content, str) else content:
            if block.type == "text" and record.type == "user":
                if not (block.text or "").startswith(_NOT_TYPED):
                    yield from said(block.text)
            elif block.type == "text" and record.type == "assistant":
                if block.text and not record.is_api_error_message:
                    yield Replied(block.text)
            elif block.type == "tool_use":
                yield from _tool_use(block)
            elif block.type == "tool_result":
                output = text_of(block.content)
                yield Ended(block.tool_use_id, not block.is_error, output)
                if block.is_error and output.startswith("The user doesn't want to proceed"):
                    yield from said(output.partition(_REFUSAL)[2])

    def origin(self, record: _Line) -> Origin:
        return Origin(
            conversation=self.conversation,
            key=record.uuid or f"{self.conversation} {self.offset}",
            at=seconds(record.timestamp),
            cwd=record.cwd or "",
            branch=record.git_branch or "",
        )


def _tool_use(block: _Block) -> Iterator[Talk]:
    given = block.input
    if block.name == "Bash" and not given.get("run_in_background"):
        yield Ran(block.id, str(given.get("command", "")))
    elif block.name in ("Edit", "Write", "MultiEdit", "NotebookEdit"):
        if path := given.get("file_path") or given.get("notebook_path"):
            yield Edited(block.id, str(path))
    elif block.name == "ExitPlanMode" and given.get("plan"):
        yield Planned(str(given["plan"]))
    elif block.name == "TodoWrite" and isinstance(tasks := given.get("todos"), list):
        listed = [task for task in tasks if isinstance(task, dict)]
        yield Todos(tuple((str(t.get("content")), t.get("status") == "completed") for t in listed))
