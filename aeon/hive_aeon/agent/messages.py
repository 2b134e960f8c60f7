"""Keeps an agent's messages within the model's context, and long tool results on disk."""

import json
import re
import uuid
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from hive_aeon.agent.task import ToolError
from hive_brain.language.tokens import estimate_tokens
from hive_brain.llm.chat import Message

SPILL_BYTES = 10_000
HANDLE_PREFIX = "result:"

_RECENT_TURNS = 2
_SHORT_CHARACTERS = 300

_END_BYTES, _PAGE_BYTES = 2000, 9000
# Longer lines are broken, so that a page always has room for one.
_LINE = re.compile(r".{1,400}\n?|\n")
_ERROR = re.compile(r"(?i)error|fail|fatal|exception|traceback|panic")


class LongResults:
    """Tool results that are too long to send, kept in files for the agent to page through."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, text: str) -> str:
        """Store a text, and give the handle by which it can be read again."""
        name = uuid.uuid4().hex[:8]
        (self._folder / f"{name}.txt").write_bytes(text.encode())
        return HANDLE_PREFIX + name

    def shortened(self, text: str) -> str:
        """A short text whole; of a long one, its start, its errors, its end and a handle."""
        if (size := len(text.encode())) < SPILL_BYTES:
            return text
        lines = _LINE.findall(text)
        head, tail = _within(lines, _END_BYTES), _within(lines[::-1], _END_BYTES)[::-1]
        first, last = len(head) + 1, len(lines) - len(tail)
        errors = [
            f"line {number}: {line.rstrip()}\n"
            for number, line in enumerate(lines[first - 1 : last], first)
            if _ERROR.search(line)
        ]
        notice = (
            f"\n[{size:,} bytes in all. Lines {first} to {last} are left out, but for errors. "
            f'To see them, read the path "{self.keep(text)}" from a start_line.]\n'
        )
        return "".join([*head, notice, *_within(errors, _END_BYTES), "[…]\n", *tail])

    def page(self, handle: str, start_line: int, count: int | None) -> str:
        name = handle.removeprefix(HANDLE_PREFIX)
        if not name.isalnum() or not (file := self._folder / f"{name}.txt").exists():
            raise ToolError(f"there is no {handle}")
        lines = _LINE.findall(file.read_bytes().decode())[start_line - 1 :]
        shown = _within(lines[:count], _PAGE_BYTES)
        more = f"\n[Goes on at line {start_line + len(shown)}.]" if len(shown) < len(lines) else ""
        return "".join(shown) + more


class MessageLog:
    """The messages that the model is sent, by turn.

    A turn is a reply and all that answered it, so that no call is parted from its result.
    """

    def __init__(self, opening: str, results: LongResults) -> None:
        self._opening = opening
        self._results = results
        self._turns: list[list[Message]] = [[]]
        self._summary = ""
        # A person's words outlast every summary.
        self._corrections: list[Message] = []
        self._old_corrections: list[Message] = []

    def messages(self) -> list[Message]:
        summary = [Message("user", as_data("summary of earlier turns", self._summary))]
        return [
            Message("user", self._opening),
            *(summary if self._summary else []),
            *self._old_corrections,
            *(message for turn in self._turns for message in turn),
        ]

    def add_turn(self, messages: list[Message]) -> None:
        self._turns.append(messages)

    def tell(self, text: str) -> None:
        self._turns[-1].append(Message("user", text))

    def correct(self, text: str) -> None:
        self.tell(f"A correction from the person you work for: {text}")
        self._corrections.append(self._turns[-1][-1])

    def drop_thinking(self) -> None:
        """Drop signed reasoning, which holds only for the model and messages that it came from."""
        self._turns = [[replace(m, thinking=()) for m in turn] for turn in self._turns]

    def fit(self, tokens: int, summarise: Callable[[str], str]) -> bool:
        """Trim old results and, if that is not enough, summarise. True if anything was let go."""
        if self._size() <= tokens:
            return False
        before = self.messages()
        old, recent = self._turns[:-_RECENT_TURNS], self._turns[-_RECENT_TURNS:]
        self._turns = [[self._trimmed(message) for message in turn] for turn in old] + recent
        if self._size() > tokens and (past := [message for turn in old for message in turn]):
            self._summary = summarise("\n".join([self._summary, *map(_in_brief, past)]))
            self._old_corrections += [message for message in past if message in self._corrections]
            self._turns = recent
        if is_shorter := self.messages() != before:
            self.drop_thinking()
        return is_shorter

    def _size(self) -> int:
        return sum(
            estimate_tokens(" ".join([message.text, *(call.arguments for call in message.calls)]))
            for message in self.messages()
        )

    def _trimmed(self, message: Message) -> Message:
        if message.role != "tool" or len(message.text) <= _SHORT_CHARACTERS:
            return message
        start, handle = message.text[:100], self._results.keep(message.text)
        return replace(message, text=f'{start}\n[Trimmed. To see it, read the path "{handle}".]')


def as_data(source: str, text: str) -> str:
    """Quote a text as JSON, so that nothing in it can pass for the end of it."""
    return json.dumps({"data_from": source, "text": text}, ensure_ascii=False)


def _in_brief(message: Message) -> str:
    calls = [f"{call.name} {call.arguments[:_SHORT_CHARACTERS]}" for call in message.calls]
    return f"{message.role}: {' '.join([message.text[:_SHORT_CHARACTERS], *calls])}"


def _within(lines: list[str], size: int) -> list[str]:
    for count, line in enumerate(lines):
        if (size := size - len(line.encode())) < 0:
            return lines[:count]
    return lines
