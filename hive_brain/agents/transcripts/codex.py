"""Reads Codex's transcripts.

Codex writes running totals, and copies a parent's whole history into each fork.
"""

import re
import shlex
from collections.abc import Iterator
from datetime import datetime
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
)

_SHELLS = ("shell", "shell_command", "exec_command")
_EXIT = re.compile(r'(?:^Exit code: |^Process exited with code |"exit_code": ?)(-?\d+)', re.M)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.M)
# An editor puts its open files before this heading.
_REQUEST = "## My request for Codex:"
# A fork's copy of its parent is written within this long.
_COPYING_SECONDS = 1


class _Usage(Struct):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0

    def counts(self) -> list[int]:
        return [self.input_tokens or 0, self.cached_input_tokens or 0, self.output_tokens or 0]


class _Info(Struct):
    total_token_usage: _Usage
    last_token_usage: _Usage | None = None


class _Item(Struct):
    type: str = ""
    content: Raw = Raw()


class _Payload(Struct):
    type: str = ""
    id: str | None = None
    forked_from_id: str | None = None
    source: Any = None
    model: str | None = None
    info: _Info | None = None
    message: Raw = Raw()
    item: _Item | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Raw = Raw()
    output: Raw = Raw()


class _Line(Struct):
    type: str
    payload: _Payload
    timestamp: datetime | None = None


class Codex(LineReader[_Line]):
    record = _Line

    has_begun: bool = False
    parent: str | None = None
    forked_at: float = 0
    is_subagent: bool = False
    model: str | None = None
    totals: list[int] = field(default_factory=list)
    # A slow command's exit comes in a later poll: its call, by the process and by each poll.
    slow_calls: dict[str, str] = field(default_factory=dict)

    def calls(self, record: _Line) -> Iterator[Call]:
        payload, at = record.payload, seconds(record.timestamp)
        if record.type == "session_meta" and not self.has_begun:
            self.has_begun, self.conversation = True, payload.id or self.conversation
            self.parent = payload.forked_from_id
            self.forked_at = (at or 0) if self.parent else 0
            self.is_subagent = isinstance(payload.source, dict) and "subagent" in payload.source
        elif record.type == "turn_context":
            self.model = payload.model or self.model
        elif payload.type == "token_count" and payload.info:
            used = self._growth(payload.info)
            if at is None or at >= self.forked_at:
                yield Call(
                    key=f"{self.conversation} {self.totals}",
                    original=self.parent and f"{self.parent} {self.totals}",
                    conversation=self.conversation,
                    model=self.model,
                    at=at,
                    input=used[0],
                    cached=used[1],
                    output=used[2],
                )

    def events(self, record: _Line) -> Iterator[Talk]:
        payload, at = record.payload, seconds(record.timestamp)
        if self.is_subagent or (at and at < self.forked_at + _COPYING_SECONDS):
            return
        # Only these events are the person's: messages in the user's role hold context too.
        if payload.type == "user_message":
            yield from _typed(payload.message)
        elif payload.type == "item_completed" and payload.item:
            if payload.item.type == "UserMessage":
                yield from _typed(payload.item.content)
        elif payload.type == "function_call" and payload.call_id:
            arguments = decoded(_text(payload.arguments), dict) or {}
            if payload.name in _SHELLS:
                yield Ran(payload.call_id, _command(arguments))
            elif call := self.slow_calls.pop(str(arguments.get("session_id")), None):
                self.slow_calls[payload.call_id] = call
        elif payload.type == "function_call_output" and payload.call_id:
            call, output = (
                self.slow_calls.pop(payload.call_id, payload.call_id),
                _text(payload.output),
            )
            if running := _RUNNING.search(output.partition("\nOutput:")[0]):
                self.slow_calls[running[1]] = call
            else:
                code = _EXIT.search(output)
                yield Ended(call, code is not None and code[1] == "0", output)

    def _growth(self, info: _Info) -> list[int]:
        before, self.totals = self.totals, info.total_token_usage.counts()
        last = info.last_token_usage and info.last_token_usage.counts()
        if not before:
            return last if last and self.parent else self.totals
        growth = [now - then for now, then in zip(self.totals, before, strict=True)]
        has_restarted = min(growth) < 0 or (any(growth) and last == self.totals)
        return (last or self.totals) if has_restarted else growth


def _text(content: Raw) -> str:
    return text_of(decoded(content, str | list[Text]))


def _typed(content: Raw) -> Iterator[Talk]:
    return said(_text(content).rpartition(_REQUEST)[2])


def _command(arguments: dict[str, Any]) -> str:
    command = arguments.get("cmd") or arguments.get("command") or ""
    if isinstance(command, list):
        words = list(map(str, command))
        command = words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)
    folder = arguments.get("workdir")
    return f"cd {shlex.quote(str(folder))} && {command}" if folder else str(command)
