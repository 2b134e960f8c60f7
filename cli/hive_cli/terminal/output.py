"""Printing for people and for programs."""

import json
import os
import sys
from argparse import ArgumentParser

from hive_brain.core.text import split_at_spans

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


def highlighted(text: str, spans: list[tuple[int, int]]) -> str:
    """Text that is safe to print, with the spans coloured as matches."""
    return "".join(
        styled(piece, MATCH if hit else None) for piece, hit in split_at_spans(text, spans)
    )


def tell(message: str | None) -> None:
    """Prints to stderr something that is not the command's result. Does nothing with None."""
    if message:
        print(styled(message), file=sys.stderr)


def _uses_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or sys.stdout.isatty()
