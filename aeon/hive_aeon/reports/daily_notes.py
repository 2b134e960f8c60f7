"""What a person's daily notes say was done in a period, and what they leave open."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hive_brain.index.catalog import Catalog
from hive_brain.notes.model import NO_LINE, REPORT_TYPE, Note, fold, stem_of
from hive_brain.notes.sentences import sentences

_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)(?:(?:s|nes|rs|ur)?day)?"
_NAMED_FOR_A_DAY = re.compile(rf"\d{{4}}([-_.]?)\d\d\1\d\d(?:[-_, ]+\(?{_WEEKDAY}\)?)?")
_DAILY = re.compile(r"\bdail(?:y|ies)\b")
_ITEM = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+(?:\[(?P<box>.)\](?:[ \t]+|$))?)?")
_BLOCK_ID = re.compile(r" \^[\w-]+$")
# Without these, a line that only leads to other days or embeds something has no words left.
_NOT_PROSE = re.compile(r"!?\[\[.*?\]\]|`.*?`|<.*?>|\[!\w+\].*|^\|.*")
_LEAST_WORDS = 3
_MOST_OF_A_DAY = 3
_LONGEST_LINE = 300


class Day(NamedTuple):
    """One daily note. Its lines are as the person wrote them."""

    note: Note
    # Its ticked tasks, or else how it begins.
    done: list[str]
    # Its open tasks, but for those that a later day ticks or repeats.
    left_open: list[str]


class _Line(NamedTuple):
    text: str
    # What stands in a task's box. None if it is no task.
    box: str | None


def days_since(catalog: Catalog, since: float) -> list[Day]:
    """The daily notes from then until now, oldest first."""
    dated = catalog.dated(since, time.time()) - catalog.memories()
    daily = [s for s in catalog.notes(dated) if _is_daily(s.note)]
    daily.sort(key=lambda stored: (stored.date, stored.note.path))
    read = [(stored.note, list(dict.fromkeys(_lines(stored.note)))) for stored in daily]
    last_day = {line.text: note for note, lines in read for line in lines if line.box}
    days_with = Counter(line for _, lines in read for line in lines)
    days = []
    for note, lines in read:
        own = [line for line in lines if days_with[line] == 1]  # The rest is a template's.
        done = [line.text for line in own if line.box in ("x", "X")]
        prose = [line.text for line in own if not line.box and _is_prose(line.text)]
        waiting = [x.text for x in lines if x.box in (" ", "/") and last_day[x.text] is note]
        days.append(Day(note, (done or prose)[:_MOST_OF_A_DAY], waiting))
    return days


def _is_daily(note: Note) -> bool:
    """Whether it is named for a day, or is dated and filed as daily by a folder, tag or type."""
    if not note.created or note.first("type") == REPORT_TYPE:
        return False
    if _NAMED_FOR_A_DAY.fullmatch(fold(stem_of(note.path))):
        return True
    filed = [note.path.rpartition("/")[0], *note.tags, note.first("type") or ""]
    return bool(_DAILY.search(fold(" ".join(filed))))


def _lines(note: Note) -> Iterator[_Line]:
    """A note's tasks, each whole, and the sentences of its other text."""
    for passage in note.passages:
        is_code = "```" in passage.text or "~~~" in passage.text
        if passage.is_properties or passage.line == NO_LINE or is_code:
            continue
        for line in passage.text.splitlines():
            item = _ITEM.match(line)
            assert item
            text = _BLOCK_ID.sub("", line[item.end() :].rstrip())
            if text and item["box"]:
                yield _Line(text, item["box"])
            elif text:
                yield from (_Line(text[start:end], None) for start, end in sentences(text))


def _is_prose(text: str) -> bool:
    words = re.findall(r"[^\W\d]+", _NOT_PROSE.sub("", text))
    return len(words) >= _LEAST_WORDS and len(text) <= _LONGEST_LINE
