"""Reads Cursor's transcripts.

They hold no counters, no ids and no results of tools. Only prompts have a time, to the minute.
"""

import glob
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from hive_brain.agents.transcripts.folders import folder_mentioned, folder_on_disk
from hive_brain.agents.transcripts.prompts import after, said
from hive_brain.agents.transcripts.reader import Ended, LineReader, Origin, Planned, Replied, Talk
from hive_brain.agents.transcripts.tools import digest, edited, ran, text_in, todos
from hive_brain.core.secrets import private_tags

_EDITORS = ("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook", "ApplyPatch")
_TIMESTAMP = re.compile(r"^<timestamp>([^<\n]*)</timestamp>", re.M)
_AFTER_QUERY = re.compile(r"</user_query>.*?(?:<user_query>|\Z)", re.S)
_TIME = re.compile(r"\w+, (.+) \(UTC(?:([+-])(\d+)(?::(\d+))?)?\)")
# It stands where the model's reasoning was.
_REASONING = re.compile(r"^\[REDACTED\]$", re.M)
_NOT_TYPED = re.compile(
    r"\[Previous conversation summary\]|Your conversation was summarized"
    r"|Implement the plan as specified, it is attached"
    r"|^Briefly inform the user about the task result",
    re.M,
)


class _Block(Struct):
    type: str = "text"
    text: str | None = None
    name: str = ""
    input: Any = None


class _Message(Struct):
    content: str | list[_Block]


class _Line(Struct):
    role: str
    message: _Message

    def blocks(self) -> list[_Block]:
        content = self.message.content
        return [_Block(text=content)] if isinstance(content, str) else content


class Cursor(LineReader[_Line]):
    record = _Line

    cwd: str = ""
    at: float | None = None
    # A line is known by the last prompt that had a time, and by how many lines came since.
    prompt: str = ""
    step: int = 0
    # The positions of the lines that wrote the task list and changed it.
    task_lines: list[int] = field(default_factory=list)

    def events(self, record: _Line) -> Iterator[Talk]:
        if self.path.parent.name == "subagents":
            return
        self.step += 1
        self.cwd = self.cwd or _find_folder(self.path, self.conversation)
        if record.role == "user":
            texts = (block.text for block in record.blocks() if block.type == "text")
            yield from self._prompt("\n".join(filter(None, texts)))
        elif record.role == "assistant":
            for place, block in enumerate(record.blocks()):
                if block.type == "text":
                    yield Replied(_REASONING.sub("", block.text or ""))
                elif block.type == "tool_use":
                    call = f"{self.prompt} {self.step} {place}"
                    yield from self._use(call, block)
                    yield Ended(call, None)

    def origin(self, record: _Line) -> Origin:
        key = f"{self.prompt or self.conversation} {self.step}"
        return Origin(conversation=self.conversation, key=key, at=self.at, cwd=self.cwd)

    def _prompt(self, text: str) -> Iterator[Talk]:
        if stamp := _TIMESTAMP.search(text):
            self.at = _seconds(stamp[1]) or self.at
            if (prompt := digest(text)) != self.prompt:
                self.prompt, self.step = prompt, 0
        typed = after("<user_query>", _TIMESTAMP.sub("", text))
        for words in said(_AFTER_QUERY.sub(lambda added: f"\n{private_tags(added[0])}", typed)):
            if not _NOT_TYPED.search(words.text):
                yield words

    def _use(self, call: str, block: _Block) -> Iterator[Talk]:
        given = block.input
        if block.name == "Shell":
            folder = text_in(given, "working_directory")
            yield ran(call, text_in(given, "command"), folder, self.cwd)
        elif block.name in _EDITORS:
            yield from edited(call, given)
        elif block.name in ("CreatePlan", "TodoWrite") and isinstance(given, dict):
            yield Planned(text_in(given, "plan"))
            if given.get("todos"):
                self.task_lines = [*(self.task_lines if given.get("merge") else ()), self.position]
                yield from todos(self._tasks())

    def _tasks(self) -> list[dict[str, Any]]:
        """A change names a task by its id, and gives only what is new."""
        tasks: dict[str, dict[str, Any]] = {}
        for line in filter(None, map(self.record_at, self.task_lines)):
            for block in line.blocks():
                listed = block.input.get("todos") if isinstance(block.input, dict) else None
                for task in listed if isinstance(listed, list) else ():
                    if name := text_in(task, "id", "content"):
                        tasks.setdefault(name, {}).update(filter(itemgetter(1), task.items()))
        return list(tasks.values())


def _seconds(stamp: str) -> float | None:
    """Reads a time like `Sunday, Jul 26, 2026, 1:06 PM (UTC+3)`."""
    with suppress(ValueError):
        if time := _TIME.match(stamp):
            zone = f"{time[2] or '+'}{time[3] or '':0>2}{time[4] or '00'}"
            return datetime.strptime(f"{time[1]} {zone}", "%b %d, %Y, %I:%M %p %z").timestamp()
    return None


def _find_folder(transcript: Path, conversation: str) -> str:
    """The folder that the transcript's place names by a slug. If all fails, the slug."""
    project = next((up.parent for up in transcript.parents if up.name == "agent-transcripts"), None)
    if not project:
        return ""
    chats = (project.parent.parent / "chats").glob(f"*/{glob.escape(conversation)}/meta.json")
    files = (project / ".workspace-trusted", *chats, transcript)
    mentioned = folder_mentioned(files, lambda folder: _slug(folder) == project.name)
    return mentioned or folder_on_disk(project.name, _slug) or project.name


def _slug(folder: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")
