"""Keeps long tool results on disk, so that the model is shown only what it needs of them."""

import re
import uuid
from pathlib import Path

from hive_aeon.agent.errors import ToolError

SPILL_BYTES = 10_000
HANDLE_PREFIX = "result:"

_END_BYTES, _PAGE_BYTES = 2000, 9000
# Longer lines are broken, so that a page always has room for one.
_LINE = re.compile(r".{1,400}\n?|\n")
_ERROR = re.compile(r"(?i)error|fail|fatal|exception|traceback|panic")


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, text: str) -> str:
        """The handle by which the text can be read again."""
        name = uuid.uuid4().hex[:8]
        (self._folder / f"{name}.txt").write_bytes(text.encode())
        return HANDLE_PREFIX + name

    def shortened(self, text: str) -> str:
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


def _within(lines: list[str], size: int) -> list[str]:
    for count, line in enumerate(lines):
        if (size := size - len(line.encode())) < 0:
            return lines[:count]
    return lines
