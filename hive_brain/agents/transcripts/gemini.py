"""Reads Gemini CLI's transcripts.

Gemini CLI appends a whole message again each time it changes. After compaction it writes the
summary as a prompt, an acknowledgement, and the last messages again under new ids.
"""

import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct, field

from hive_brain.agents.transcripts.folders import folder_mentioned, start_of
from hive_brain.agents.transcripts.prompts import answered, said, tagged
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
    decoded,
    seconds,
    stem_of,
    total,
)
from hive_brain.agents.transcripts.tools import edited, finished_edits, ran, stopped, text_in, todos

# A command that exits with an error is still a tool call that succeeded.
_FAILED = re.compile(
    r"^(?:Exit Code: -?[1-9]|Signal: \d|Command (?:exited with code -?[1-9]|was automatically))",
    re.M,
)
_CANCELLED = re.compile(r"^Command was cancelled by user", re.M)
_WRAPPING = re.compile(
    r"^</?untrusted_context>\n?|^(?:Output|Stdout|Stderr): |^\w[\w ]*: \((?:none|empty)\)\n?"
    r"|^(?:Command|Directory|Process Group PGID): .*\n?",
    re.M,
)
_ATTACHED = "--- Content from referenced files ---"
_ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
_NOT_TYPED = (
    "<session_context>",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
)
_NUDGES = ("Please continue.", "System: Please continue.")
_HINTS = ("User steering update:", "User hints:")
_SHELL_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\n.*?\n```\n(.*)\n```", re.S
)
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at", re.S)


class _Tokens(Struct):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class _Response(Struct):
    response: dict[str, Any] = {}


class _Part(Struct, rename="camel"):
    text: str | None = None
    thought: Any = None
    function_response: _Response | None = None


class _ToolCall(Struct, rename="camel"):
    id: str = ""
    name: str = ""
    args: dict[str, Any] = {}
    status: str = ""
    result: Raw = Raw()
    agent_id: str | None = None

    def output(self) -> str:
        parts = decoded(self.result, list[_Part]) or ()
        responses = (part.function_response.response for part in parts if part.function_response)
        return text_in(next(responses, None), "output", "error")


class _Line(Struct, rename="camel"):
    """A message, or a session's particulars, which may hold all its messages."""

    session_id: str | None = None
    kind: str | None = None
    messages: list[Raw] = []
    update: "_Line | None" = field(name="$set", default=None)
    patch: Raw = field(name="$patch", default=Raw())
    project_hash: str | None = None
    summary: str | None = None
    id: str = ""
    type: str = ""
    timestamp: Any = None
    model: str | None = None
    tokens: _Tokens | None = None
    content: Raw = Raw()
    display_content: Raw = Raw()
    tool_calls: list[_ToolCall] | None = None

    def text(self) -> str:
        content = decoded(self.display_content, str | list[_Part])
        content = content or decoded(self.content, str | list[_Part]) or ""
        if isinstance(content, str):
            return content
        return "\n".join(part.text for part in content if part.text and not part.thought)


class Gemini(LineReader[_Line]):
    record = _Line

    is_subagent: bool = False
    # The messages now being read were said before.
    is_repeating: bool = False
    project_hash: str = ""
    cwd: str = ""

    @staticmethod
    def may_hold(path: Path, conversation: str) -> bool:
        return stem_of(path).endswith(f"-{conversation[:8]}")

    def records(self, path: Path, conversation: str | None) -> Iterator[_Line]:
        has_looked = False
        for line in super().records(path, conversation):
            self.conversation = line.session_id or self.conversation
            self.project_hash = line.project_hash or self.project_hash
            self.is_subagent |= line.kind == "subagent"
            if not (self.cwd or has_looked):
                self.cwd, has_looked = self._find_folder(), True
            yield line
            replacing = line.update.messages if line.update else []
            self.is_repeating |= bool(replacing)
            yield from filter(None, (decoded(each, _Line) for each in replacing or line.messages))
            # A message that was not copied names its model.
            self.is_repeating &= not (replacing or line.patch or line.model)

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
        return iter(()) if self.is_subagent else self._told(record)

    def origin(self, record: _Line) -> Origin:
        at = seconds(record.timestamp)
        return Origin(conversation=self.conversation, key=record.id, at=at, cwd=self.cwd)

    def _told(self, record: _Line) -> Iterator[Talk]:
        if summary := (record.update or record).summary:
            yield Titled(summary)
        elif record.type == "user" and not self.is_repeating:
            yield from self._prompt(record)
        elif record.type == "gemini":
            text = record.text()
            self.is_repeating |= text == _ACKNOWLEDGEMENT
            if record.model or not self.is_repeating:
                yield Replied(text)
                for call in record.tool_calls or ():
                    yield from self._call(call)

    def _prompt(self, record: _Line) -> Iterator[Talk]:
        text = record.text()
        if not text or text in _NUDGES or text.startswith(_NOT_TYPED) or self._is_summary(text):
            return
        if shell := _SHELL_COMMAND.match(text):
            yield Ran(record.id, shell[1], is_aside=True)
            yield Ended(record.id, not _FAILED.search(shell[2]), shell[2])
        elif text.startswith(_HINTS):
            yield from said(tagged(text, "user_input"))
        else:
            yield from said(text.partition(_ATTACHED)[0])

    def _is_summary(self, text: str) -> bool:
        ahead = self.records_from(self.offset) if self.offset else ()
        following = next((line for line in ahead if line.type), None)
        return "</state_snapshot>" in text or bool(
            following and following.text() == _ACKNOWLEDGEMENT
        )

    def _call(self, call: _ToolCall) -> Iterator[Talk]:
        given, has_ended = call.args, call.status in ("success", "error", "cancelled")
        match call.name:
            case "run_shell_command":
                folder, is_aside = (
                    text_in(given, "dir_path", "directory"),
                    bool(given.get("is_background")),
                )
                yield ran(call.id, text_in(given, "command"), folder, self.cwd, is_aside=is_aside)
                if has_ended:
                    yield _end_of(call)
            case "write_file" | "replace":
                yield from edited(call.id, given)
                if has_ended:
                    is_ok = call.status == "success"
                    yield stopped(call.id) if call.status == "cancelled" else Ended(call.id, is_ok)
            case "write_todos":
                yield from todos(given.get("todos"))
            case "ask_user" if isinstance(questions := given.get("questions"), list):
                answers = (decoded(call.output(), dict[str, dict[str, str]]) or {}).get(
                    "answers", {}
                )
                yield from answered(
                    (text_in(each, "question"), answers.get(str(place)))
                    for place, each in enumerate(questions)
                )
            case "exit_plan_mode" if feedback := _PLAN_FEEDBACK.search(call.output()):
                yield from said(feedback[1])
            case _ if call.agent_id and has_ended:
                yield from self._edits_of(call.agent_id)

    def _edits_of(self, subagent: str) -> Iterator[Talk]:
        file = self.path.parent / self.conversation / f"{subagent}.jsonl"
        if not self.is_subagent and "/" not in subagent and os.path.isfile(file):
            reader = Gemini()
            lines = reader.records(file, None)
            yield from finished_edits(event for line in lines for event in reader._told(line))

    def _find_folder(self) -> str:
        """Newer versions write it down. Older ones give only its hash."""
        project = self.path.parent.parent
        if written := start_of(project / ".project_root").decode(errors="replace").strip():
            return written
        home = project.parent.parent
        return folder_mentioned(
            (home / "projects.json", home / "trustedFolders.json", self.path),
            lambda folder: sha256(folder.encode()).hexdigest() == self.project_hash,
        )


def _end_of(call: _ToolCall) -> Ended:
    output = call.output()
    has_failed = bool(_FAILED.search(output))
    if _CANCELLED.search(output) or (call.status != "success" and not has_failed):
        return stopped(call.id)
    is_running = call.args.get("is_background") or "Command moved to background" in output
    return Ended(call.id, None if is_running else not has_failed, _WRAPPING.sub("", output))
