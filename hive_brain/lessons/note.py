"""Reads a lesson from its note, and what the note claims was decided.

Writing one is in writing.py, whose YAML library recall should not wait for.
"""

import re
from typing import NamedTuple, cast, get_args

from hive_brain.core.dates import local_day
from hive_brain.index.catalog import Catalog
from hive_brain.index.entry import key_of
from hive_brain.index.memory.bookkeeping import bookkeeping_on_lesson, total
from hive_brain.lessons.model import (
    Decision,
    Lesson,
    Verdict,
    beta_mean,
    wilson_lower_bound,
)
from hive_brain.lessons.scopes import TEAM, normal_scope
from hive_brain.notes.model import READINGS, RULE_TEXT, Note, fold

_ID = re.compile(r"[0-9A-Za-z]{1,32}")
_SIGNATURE = re.compile(r"([0-9]{1,15}) (\S+)")


class LessonVersion(NamedTuple):
    """A lesson as one note has it, or one reading of that, such as a side of a merge."""

    note: Note
    # As pending, whatever the note claims.
    lesson: Lesson
    # The serial and the signature of each decision that it or any machine has recorded.
    signatures: list[tuple[int, str]]

    @property
    def verdict(self) -> Verdict | None:
        """The verdict that the note's `status` claims, if any."""
        status = fold(self.note.first("status") or "")
        return cast(Verdict, status) if status in get_args(Verdict) else None

    def decisions(self, verdict: Verdict | None) -> list[Decision]:
        """What its signatures would mean if they gave this verdict. They are not verified."""
        rule = self.lesson.as_rule()
        return [Decision(rule, verdict, *each) for each in self.signatures] if verdict else []


def read_versions(catalog: Catalog, note: Note) -> list[LessonVersion]:
    """Read a lesson's note: one version, or several if it can be read in several ways."""
    versions = []
    for side in _readings(note):
        holders = [side, *bookkeeping_on_lesson(catalog, _lesson_id(side))]
        signed = (_SIGNATURE.fullmatch(holder.first("signature") or "") for holder in holders)
        signatures = sorted((int(match[1]), match[2]) for match in signed if match)
        versions.append(LessonVersion(side, _read_lesson(side, holders[1:]), signatures))
    return versions


def _readings(note: Note) -> list[Note]:
    if READINGS not in note.properties:
        return [note]
    from hive_brain.notes.frontmatter import split_frontmatter
    from hive_brain.notes.lesson import lesson_note  # Recall does not wait for the parser.

    fronts = map(split_frontmatter, note.properties[READINGS])
    return [lesson_note(note.path, front, note.created, []) for front in fronts]


def _lesson_id(note: Note) -> str:
    """The note's id, or one made from its path, which it keeps for good once it is decided."""
    identifier = note.first("id") or ""
    return identifier if _ID.fullmatch(identifier) else f"{key_of(note.path):016X}"


def _read_lesson(note: Note, bookkeeping: list[Note]) -> Lesson:
    confirmations = max(total([note], "confirmations"), 1) + total(bookkeeping, "confirmations")
    contradictions = total([note, *bookkeeping], "contradictions")
    return Lesson(
        id=_lesson_id(note),
        text=note.first(RULE_TEXT) or "",
        scope=normal_scope(note.first("scope") or TEAM),
        files=tuple(note.properties.get("files", ())),
        pattern=note.first("pattern"),
        fix=note.first("fix"),
        said_by=note.first("said_by"),
        words=note.first("words"),
        despite=tuple(note.properties.get("despite", ())),
        path=note.path,
        status="pending",
        file=note.first("file"),
        agent=note.first("agent"),
        source=note.first("source"),
        created=local_day(note.created.start) if note.created else None,
        confirmations=confirmations,
        contradictions=contradictions,
        score=round(beta_mean(confirmations, contradictions), 4),
        rank=round(wilson_lower_bound(confirmations, contradictions), 4),
    )
