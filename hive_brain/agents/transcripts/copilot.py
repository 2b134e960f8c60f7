"""Reads Copilot CLI's transcripts.

Copilot CLI records each call. Older versions give full counts only when a run ends, either
for that run or for all runs so far.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.folders import start_of
from hive_brain.agents.transcripts.prompts import answered, said
from hive_brain.agents.transcripts.reader import (
    Call,
    Count,
    Ended,
    LineReader,
    Origin,
    Ran,
    Replied,
    Talk,
    Titled,
    Todos,
    decoded,
    seconds,
    snapshot,
)
from hive_brain.agents.transcripts.tools import edited, stopped, text_in, todos
from hive_brain.vault.problem import printable

_SHELLS = ("bash", "powershell", "local_shell")
_EDITORS = ("create", "edit", "str_replace", "apply_patch", "str_replace_editor")
_EXIT = re.compile(r"\n?<[^<>\n]*exit code (-?\d+)>\s*\Z")
_RUNNING = re.compile(r"<command [^<>\n]*(?:shell|session)Id: ([\w-]+)[^<>]*>\s*\Z")
_ANSWER = re.compile(r"User (?:selected|responded): (.*)", re.S)
_FEEDBACK = re.compile(r"The user rejected this tool call\. User feedback: (.*)", re.S)
_CHANGES_TODOS = re.compile(r"\b(?:into|update|delete\s+from)\s+todos\b", re.I)
_CHECKBOX = re.compile(r"^\s*[-*] \[(.)\] (.+)", re.M)


class _Usage(Struct, rename="camel"):
    input_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    output_tokens: Count = 0
    model: str | None = None

    def counts(self, calls: int | None) -> list[int]:
        cache = (self.cache_read_tokens, self.cache_write_tokens)
        return [count or 0 for count in (self.input_tokens, *cache, self.output_tokens, calls)]


class _Requests(Struct):
    count: Count = 0


class _Metrics(Struct):
    usage: _Usage = field(default_factory=_Usage)
    requests: _Requests = field(default_factory=_Requests)

    def counts(self) -> list[int]:
        return self.usage.counts(self.requests.count)


class _Context(Struct, rename="camel"):
    cwd: str | None = None
    branch: str | None = None
    repository: str | None = None
    repository_host: str | None = None


class _Data(_Context):
    model: str | None = None
    new_model: str | None = None
    selected_model: str | None = None
    output_tokens: Count = 0
    usage: _Usage | None = None
    model_metrics: dict[str, _Metrics] | None = None
    content: Raw = Raw()
    source: str | None = None
    tool_call_id: str = ""
    tool_name: str = ""
    arguments: Any = None
    success: bool = False
    result: Raw = Raw()
    error: Any = None
    summary: Any = None
    is_autopilot_continuation: bool | None = None
    context: Raw = Raw()

    def output(self) -> str:
        return text_in(decoded(self.result, dict), "content") or text_in(self.error, "message")

    def changes_todos(self) -> bool:
        query = text_in(self.arguments, "query")
        return self.tool_name == "sql" and bool(_CHANGES_TODOS.search(query))


class _Line(Struct, rename="camel"):
    type: str
    data: _Data
    id: str | None = None
    timestamp: Any = None
    # Set for a subagent.
    agent_id: str | None = None


class Copilot(LineReader[_Line]):
    record = _Line

    model: str | None = None
    records_calls: bool = False
    run: int = 0
    # Of the run so far.
    replies: int = 0
    output: int = 0
    # By model, as the last run's end gave them.
    reported: dict[str, list[int]] = field(default_factory=dict)
    cwd: str = ""
    branch: str = ""
    remote: str = ""
    # A slow command's exit comes in a later poll: its call, by the shell and by each poll.
    slow_calls: dict[str, str] = field(default_factory=dict)
    # The positions of the first prompt, and of calls that ask the person or change the task list.
    first_prompt: int | None = None
    awaited: dict[str, int] = field(default_factory=dict)

    @staticmethod
    def may_hold(path: Path, conversation: str) -> bool:
        return path.parent.name == conversation

    def named_by(self, path: Path) -> str:
        return printable(path.parent.name)

    def calls(self, record: _Line) -> Iterator[Call]:
        data, run = record.data, f"{self.conversation} {self.run}"
        self.model = data.model or data.new_model or data.selected_model or self.model
        if record.type == "session.usage_record" and data.usage:
            self.records_calls = True
            key = record.id or f"{self.conversation} at {self.offset}"
            yield self._call(record, key, data.usage.model, data.usage.counts(1))
        elif self.records_calls:
            return
        elif record.type == "assistant.message":
            self.replies += 1
            self.output += data.output_tokens or 0
            # It stands for a run that never ends, and gives way to the first of the full counts.
            yield self._call(record, f"{run} 0", self.model, [0, 0, 0, self.output, self.replies])
        elif record.type == "session.shutdown" and data.model_metrics:
            used = self._of_this_run({name: m.counts() for name, m in data.model_metrics.items()})
            for place, model in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
                yield self._call(record, f"{run} {place}", model, used[model])
            self.run, self.replies, self.output = self.run + 1, 0, 0

    def events(self, record: _Line) -> Iterator[Talk]:
        data = record.data
        if record.type == "tool.execution_complete":
            yield from self._result(data)
        elif record.type == "tool.execution_start" and data.tool_name in _EDITORS:
            if text_in(data.arguments, "command") != "view":
                yield from edited(data.tool_call_id, data.arguments)
        elif record.agent_id:
            return
        elif record.type in ("session.start", "session.resume"):
            self._move_to(decoded(data.context, _Context))
        elif record.type == "session.context_changed":
            self._move_to(data)
        elif record.type == "user.message":
            if data.source in (None, "user") and not data.is_autopilot_continuation:
                self.first_prompt = (
                    self.position if self.first_prompt is None else self.first_prompt
                )
                yield from said(decoded(data.content, str))
        elif record.type == "assistant.message":
            yield Replied(decoded(data.content, str) or "")
        elif record.type == "session.task_complete" and isinstance(data.summary, str):
            yield Replied(data.summary)
        elif record.type == "tool.user_requested":
            yield Ran(data.tool_call_id, text_in(data.arguments, "command"), is_aside=True)
        elif record.type == "tool.execution_start":
            yield from self._use(data)
        elif record.type == "session.shutdown":
            yield from self._title()

    def origin(self, record: _Line) -> Origin:
        return Origin(
            conversation=self.conversation,
            key=record.id or f"{self.conversation} {self.offset}",
            at=seconds(record.timestamp),
            cwd=self.cwd,
            branch=self.branch,
            remote=self.remote,
        )

    def _move_to(self, context: _Context | None) -> None:
        if context and context.cwd:
            self.cwd, self.branch = context.cwd, context.branch or ""
            host = context.repository_host or "github.com"
            self.remote = f"https://{host}/{context.repository}" if context.repository else ""

    def _use(self, data: _Data) -> Iterator[Talk]:
        call, given = data.tool_call_id, data.arguments
        if data.tool_name in _SHELLS and call not in self.open_calls:
            yield Ran(
                call, text_in(given, "command"), text_in(given, "mode") in ("async", "detached")
            )
        elif data.tool_name == "update_todo":
            boxes = _CHECKBOX.findall(text_in(given, "todos"))
            yield Todos(tuple((task, mark in "xX") for mark, task in boxes))
        elif data.tool_name == "ask_user" or data.changes_todos():
            self.awaited[call] = self.position
        elif slow := self.slow_calls.pop(f"shell {text_in(given, 'shellId', 'sessionId')}", None):
            self.slow_calls[call] = slow

    def _result(self, data: _Data) -> Iterator[Talk]:
        call = self.slow_calls.pop(data.tool_call_id, data.tool_call_id)
        position = self.awaited.pop(call, None)
        if text_in(data.error, "code") in ("denied", "rejected", "aborted"):
            yield stopped(call)
            if feedback := _FEEDBACK.match(data.output()):
                yield from said(feedback[1])
        elif position is not None and (start := self.record_at(position)):
            if start.data.changes_todos():
                yield from self._todos()
            elif answer := _ANSWER.match(data.output()):
                question = text_in(start.data.arguments, "question", "message")
                yield from answered([(question, answer[1])])
        elif call in self.open_calls:
            output = data.output()
            if code := _EXIT.search(output):
                yield Ended(call, data.success and code[1] == "0", output[: code.start()])
            elif running := _RUNNING.search(output):
                self.slow_calls[f"shell {running[1]}"] = call
            else:
                # An edit has no exit code. A command without one may have gone either way.
                is_edit = not self.open_calls[call]
                yield Ended(call, data.success and (is_edit or None), output)

    def _todos(self) -> Iterator[Todos]:
        """The list is in a database, which has it only as it stands after the last change."""
        if any(line.data.changes_todos() for line in self.records_from(self.offset)):
            return
        with suppress(sqlite3.Error), snapshot(self.path.with_name("session.db")) as database:
            rows = database.execute("SELECT title, status FROM todos ORDER BY rowid")
            yield from todos(list(map(dict, rows)))

    def _title(self) -> Iterator[Titled]:
        """Until it has a better name, a conversation is called by the start of its first prompt."""
        first = None if self.first_prompt is None else self.record_at(self.first_prompt)
        prompt = "".join(((first and decoded(first.data.content, str)) or "").split())
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            about = yaml.safe_load(start_of(self.path.with_name("workspace.yaml")))
            name = text_in(about, "name", "summary")
            if not prompt.startswith("".join(name.split())[:20]):
                yield Titled(name)

    def _of_this_run(self, now: dict[str, list[int]]) -> dict[str, list[int]]:
        """Counts are running totals if none fell, and their growth fits this run's replies."""
        before, self.reported = self.reported, now
        growth = {
            model: [a - b for a, b in zip(counts, before.get(model, [0] * 5), strict=True)]
            for model, counts in now.items()
        }
        if before.keys() - now.keys() or any(min(counts) < 0 for counts in growth.values()):
            return now

        def misfit(used: dict[str, list[int]]) -> int:
            *_, output, calls = map(sum, zip(*used.values(), strict=True))
            return abs(output - self.output) if self.output else abs(calls - self.replies)

        return min(growth, now, key=misfit) if self.replies else growth

    def _call(self, record: _Line, key: str, model: str | None, counts: list[int]) -> Call:
        return Call(
            key=key,
            conversation=self.conversation,
            model=model,
            at=seconds(record.timestamp),
            input=counts[0],
            cached=counts[1],
            cache_written=counts[2],
            output=counts[3],
            calls=counts[4] or 1,
        )
