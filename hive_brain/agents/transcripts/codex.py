"""Reads Codex's transcripts.

Codex writes running totals. A transcript that is not "paginated" begins a fork with a copy of the
parent's whole history, and has no items for commands.
"""

import re
import shlex
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.prompts import after, answered, said, tagged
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
    Said,
    Talk,
    Text,
    Titled,
    decoded,
    seconds,
    text_of,
)
from hive_brain.agents.transcripts.tools import digest, edited, ran, stopped, text_in, todos

_SHELLS = ("shell", "shell_command", "exec_command", "container.exec")
_EXIT = re.compile(r'(?:^Exit code: |^Process exited with code |"exit_code": ?)(-?\d+)', re.M)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.M)
_STOPPED = re.compile(r"\brejected\b|\baborted\b|\bblocked by\b", re.I)
# An editor puts its open files before this heading.
_REQUEST = "## My request for Codex:"
# What Codex sends in the person's name when they accept a plan.
_ACCEPTED = "Implement the plan."
_REPEATED_PLAN = re.compile(
    r"(?:PLEASE IMPLEMENT THIS PLAN:\n|A previous agent produced the plan below.*?\n\n)(.*)", re.S
)
# In code mode the model calls tools from JavaScript.
_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
_SCRIPTED_COMMAND = re.compile(
    rf"""tools\.(?:exec|shell)_command\(\s*\{{\s*"?(?:cmd|command)"?\s*:\s*({_STRING})\s*[,}}]"""
)
_SCRIPTED_STEP = re.compile(rf"""\bstep"?\s*:\s*({_STRING})\s*,\s*"?status"?\s*:\s*["'](\w+)""")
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
    id: str = ""
    content: Raw = Raw()
    text: Raw = Raw()
    status: Any = None
    command: Any = None
    cwd: Any = None
    source: Any = None
    exit_code: Any = None
    aggregated_output: Raw = Raw()
    changes: dict[str, Raw] | None = None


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
    input: Raw = Raw()
    output: Raw = Raw()
    action: Any = None
    role: str | None = None
    content: Raw = Raw()
    changes: dict[str, Raw] | None = None
    success: bool | None = None
    thread_name: str | None = None
    cwd: Any = None
    git: Any = None
    history_mode: Any = None


class _Line(Struct):
    type: str
    payload: _Payload
    timestamp: Any = None


class _Question(Struct):
    id: str
    question: str


class _Asked(Struct):
    questions: list[_Question]


class _Answers(Struct):
    answers: dict[str, dict[str, Any]]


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
    # The positions of the calls that ask the person something.
    questions: dict[str, int] = field(default_factory=dict)
    is_paginated: bool = False
    cwd: str = ""
    branch: str = ""
    remote: str = ""
    # The first conversation in the line of forks. Keys begin with it, as not all ids are unique.
    ancestor: str = ""
    # Of the latest record that had talk.
    key: str = ""

    def calls(self, record: _Line) -> Iterator[Call]:
        payload, at = record.payload, seconds(record.timestamp)
        if record.type == "session_meta" and not self.has_begun:
            self.has_begun, self.conversation = True, payload.id or self.conversation
            self.parent = payload.forked_from_id
            self.forked_at = (at or 0) if self.parent else 0
            self.is_subagent = isinstance(payload.source, dict) and not {
                "subagent",
                "internal",
            }.isdisjoint(payload.source)
            self.is_paginated = payload.history_mode == "paginated"
            self.branch = text_in(payload.git, "branch")
            self.remote = text_in(payload.git, "repository_url")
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
        if record.type == "session_meta":
            self.ancestor = payload.id or ""
        if record.type in ("session_meta", "turn_context") and isinstance(payload.cwd, str):
            self.cwd = payload.cwd
        is_copy = not self.is_paginated and at and at < self.forked_at + _COPYING_SECONDS
        if self.is_subagent or is_copy:
            return
        call = payload.call_id or (payload.item.id if payload.item else "")
        self.key = f"{self.ancestor or self.conversation} {call}"
        # Messages are taken from events: the model's own hold context and summaries too.
        match payload.type:
            case "user_message":
                yield from self._prompt(_text(payload.message))
            case "agent_message" if record.type == "event_msg":
                yield from self._reply(_text(payload.message))
            case "item_completed" if payload.item:
                yield from self._item(payload.item)
            case "function_call" | "local_shell_call" if call:
                arguments = decoded(_text(payload.arguments), dict) or payload.action
                yield from self._call(call, payload.name or "shell", arguments)
            case "custom_tool_call" if payload.name == "apply_patch":
                yield from edited(call, _text(payload.input))
            case "custom_tool_call" if payload.name == "exec":
                yield from self._script(call, _text(payload.input))
            case "function_call_output" | "custom_tool_call_output":
                yield from self._output(call, payload.output)
            case "patch_apply_end":
                yield from self._patched(call, payload.changes, bool(payload.success))
            case "message" if payload.role == "user" and not self.is_paginated:
                yield from self._shell_command(_text(payload.content))
            case "thread_name_updated":
                yield Titled(payload.thread_name or "")

    def origin(self, record: _Line) -> Origin:
        return Origin(
            conversation=self.conversation,
            key=self.key,
            at=seconds(record.timestamp),
            cwd=self.cwd,
            branch=self.branch,
            remote=self.remote,
        )

    def _prompt(self, text: str) -> Iterator[Talk]:
        self._key_by(text)
        if repeated := _REPEATED_PLAN.match(text):
            yield self._plan(repeated[1])
        elif text == _ACCEPTED:
            yield Said(text, is_verbatim=False)
        else:
            yield from said(after(_REQUEST, text))

    def _reply(self, text: str) -> Iterator[Replied]:
        self._key_by(text)
        if text != "Compact task completed":
            yield Replied(text)

    def _plan(self, text: str) -> Planned:
        self.key = digest(text.strip())  # So that it is kept once.
        return Planned(text)

    def _key_by(self, text: str) -> None:
        """Older messages have no id, and their copies get new times, but the same totals."""
        self.key += f" {self.totals} {digest(text)}"

    def _item(self, item: _Item) -> Iterator[Talk]:
        match item.type:
            case "UserMessage":
                yield from self._prompt(_text(item.content))
            case "AgentMessage":
                yield from self._reply(_text(item.content))
            case "Plan":
                yield self._plan(_text(item.text))
            case "FileChange":
                yield from self._patched(item.id, item.changes, item.status == "completed")
            case "CommandExecution":
                if item.id not in self.open_calls:  # A script ran it, or the person did.
                    folder = unquote(str(item.cwd or "").removeprefix("file://"))
                    is_aside = item.source == "user_shell"
                    yield ran(item.id, _command(item.command), folder, self.cwd, is_aside=is_aside)
                if item.status == "declined" or item.exit_code in (None, -1):
                    yield stopped(item.id)
                else:
                    yield Ended(item.id, item.exit_code == 0, _text(item.aggregated_output))

    def _call(self, call: str, tool: str, arguments: object) -> Iterator[Talk]:
        if not isinstance(arguments, dict):
            return
        if tool in _SHELLS:
            command = _command(arguments.get("cmd") or arguments.get("command"))
            if command.startswith(("apply_patch", "applypatch")):
                yield from edited(call, command)
            else:
                yield ran(call, command, text_in(arguments, "workdir"), self.cwd)
        elif tool == "apply_patch":
            yield from edited(call, arguments)
        elif tool == "update_plan":
            yield from todos(arguments.get("plan"))
        elif tool == "request_user_input":
            self.questions[call] = self.position
        elif slow := self.slow_calls.pop(str(arguments.get("session_id")), None):
            self.slow_calls[call] = slow

    def _script(self, call: str, code: str) -> Iterator[Talk]:
        """What a script of code mode does, as far as it is spelled out and has no item."""
        if "tools.update_plan(" in code and (steps := _SCRIPTED_STEP.findall(code)):
            yield from todos([{"step": _unquoted(step), "status": how} for step, how in steps])
        if not self.is_paginated and (commands := _SCRIPTED_COMMAND.findall(code)):
            yield Ran(f"{call} script", "\n".join(map(_unquoted, commands)))

    def _output(self, call: str, content: Raw) -> Iterator[Talk]:
        call = self.slow_calls.pop(call, call)
        if call in self.questions:
            yield from self._answers(self.questions.pop(call), _text(content))
        elif (script := f"{call} script") in self.open_calls:
            codes = set(_EXIT.findall(output := _text(content)))
            yield Ended(script, codes == {"0"} if codes else None, _printed(output))
        elif call in self.open_calls:
            output = _text(content)
            if running := _RUNNING.search(output.partition("\nOutput:")[0]):
                self.slow_calls[running[1]] = call
            elif code := _EXIT.search(output):
                yield Ended(call, code[1] == "0", _printed(output))
            elif _STOPPED.search(output[:200]):
                yield stopped(call)
            else:
                yield Ended(call, output.startswith("Success."), output)

    def _patched(self, call: str, files: dict[str, Raw] | None, is_ok: bool) -> Iterator[Talk]:
        if call not in self.open_calls:
            yield from (Edited(call, path) for path in files or ())
        yield Ended(call, is_ok)

    def _shell_command(self, text: str) -> Iterator[Talk]:
        """A command that the person ran with `!`."""
        if text.startswith("<user_shell_command>"):
            self._key_by(text)
            call, result = digest(self.key), tagged(text, "result")
            code = _EXIT.search(result)
            yield Ran(call, tagged(text, "command"), is_aside=True)
            yield Ended(call, code and code[1] == "0", _printed(result))

    def _answers(self, position: int, output: str) -> Iterator[Said]:
        line = self.record_at(position)
        asked = line and decoded(_text(line.payload.arguments), _Asked)
        if asked and (given := decoded(output, _Answers)):
            yield from answered(
                (each.question, answer.get("answers"))
                for each in asked.questions
                if (answer := given.answers.get(each.id))
            )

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


def _command(command: object) -> str:
    if not isinstance(command, list):
        return str(command or "")
    words = list(map(str, command))
    return words[2] if len(words) == 3 and words[1] in ("-lc", "-c") else shlex.join(words)


def _printed(output: str) -> str:
    """A command's own output, without the header or the JSON around it."""
    body = output.partition("\nOutput:\n")[2].lstrip("\n") or output
    wrapped = decoded(body, dict) if body.startswith("{") and '"exit_code"' in body else None
    return text_in(wrapped, "output") if wrapped and "output" in wrapped else body


def _unquoted(string: str) -> str:
    """The value of a string in JavaScript."""
    return re.sub(r"\\(.)", lambda it: {"n": "\n", "t": "\t"}.get(it[1], it[1]), string[1:-1])
