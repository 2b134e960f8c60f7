"""The Feed tab: what has happened, the newest first."""

import time
from collections.abc import Iterable
from itertools import groupby, islice

from rich.console import RenderableType
from rich.text import Text

from hive_brain.core.feed import Event
from hive_brain.lessons.model import Lesson
from hive_cli.watch.text import BAD, columns, empty_state, one_line, plain

_MOST_LINES = 150
_LESSON_CHARACTERS = 100
_STYLES = {"denied": BAD, "lesson": "yellow", "memory": "green", "run": "cyan", "context": "dim"}


def render_feed(newest_first: Iterable[Event], lessons: dict[str, Lesson]) -> RenderableType:
    """A note that is saved again and again, as Obsidian does while one types, is one line."""
    repeats = groupby(newest_first, lambda event: (event.text, event.lesson))
    rows = [_row(list(events), lessons) for _, events in islice(repeats, _MOST_LINES)]
    advice = (
        "While the daemon runs, what agents, lessons, notes and workflows do shows here. "
        "`hive-brain connect` brings your agents in."
    )
    return columns(*rows) if rows else empty_state("Nothing has happened yet", advice)


def _row(same: list[Event], lessons: dict[str, Lesson]) -> tuple[Text, Text]:
    event = same[0]
    text = plain(one_line(event.text), _STYLES.get(event.kind, ""))
    if lesson := lessons.get(event.lesson or ""):
        words = plain(f": {one_line(lesson.text)}")
        words.truncate(_LESSON_CHARACTERS, overflow="ellipsis")
        text += words
    if len(same) > 1:
        text += plain(f" ×{len(same)}", "dim")
    return plain(time.strftime("%H:%M:%S", time.localtime(event.at)), "dim"), text
