"""Printing for people and for programs."""

import json
import os
import sys
from argparse import ArgumentParser

BOLD, DIM, MATCH, WARNING = "1", "2", "1;33", "33"

# A note must not be able to drive the terminal.
_CONTROLS = dict.fromkeys({*range(32), *range(127, 160)} - {ord("\n"), ord("\t")}, "\ufffd")


def add_json_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value")


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False))


def styled(text: str, style: str | None = None) -> str:
    """Text that is safe to print, in colour if a person is reading."""
    text = text.translate(_CONTROLS)
    return f"\x1b[{style}m{text}\x1b[0m" if style and _uses_colour() else text


def highlighted(text: str, spans: list[list[int]]) -> str:
    pieces = []
    position = 0
    for start, end in spans:
        pieces += [styled(text[position:start]), styled(text[start:end], MATCH)]
        position = end
    return "".join(pieces) + styled(text[position:])


def tell(message: str | None) -> None:
    """Say something that is not the command's result."""
    if message:
        print(styled(message), file=sys.stderr)


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def _uses_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()
