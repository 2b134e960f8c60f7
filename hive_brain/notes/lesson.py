"""Recognises a lesson's note, of which only the words that a signature covers are indexed."""

import re
import unicodedata
from functools import partial

from hive_brain.core.dates import Date
from hive_brain.notes.frontmatter import Frontmatter, head_before_code, read_frontmatter
from hive_brain.notes.merge_markers import MERGE_PROBLEM, merge_sides
from hive_brain.notes.model import (
    JOURNAL_TYPE,
    LESSON_TYPE,
    MEMORY_TYPES,
    NO_LINE,
    READINGS,
    REPORT_TYPE,
    RULE_TEXT,
    Note,
    Passage,
    Properties,
    fold,
)
from hive_brain.notes.passages import MAX_HEADING_CHARACTERS, cut_lines
from hive_brain.notes.sentences import as_title, sentences

_DECLARED = re.compile(rf"^[^\w`\n]*type\W+{LESSON_TYPE}\W*$", re.IGNORECASE | re.MULTILINE)
# Either set tells a lesson that has lost its type.
_OURS = ({"said_by", "scope", "status"}, {"said_by", "approvers", "confirmations"})
# Notes of these types may quote a lesson, but not as their frontmatter.
_MAY_QUOTE = (*MEMORY_TYPES, JOURNAL_TYPE, REPORT_TYPE)
_OUR_NAME = re.compile(r"(?i:lessons)/([^/]+) ([0-9a-hjkmnp-tv-z]{6})\.md")
_SURELY_CUT = 40
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"(?<!\S)(\w+):")
_OPENING_FENCE = re.compile(r"\A\s*(?:```|~~~)")


def is_lesson(front: Frontmatter, text: str) -> bool:
    """Whether a note is a lesson.

    Damage to its frontmatter does not turn a lesson into a note that anyone may be served.
    """
    kinds = set(map(fold, front.properties.get("type", ())))
    if LESSON_TYPE in kinds or front.is_newer or not _may_be_lesson(text):
        return LESSON_TYPE in kinds
    head = head_before_code(_OPENING_FENCE.sub("", text))
    if not kinds.isdisjoint(_MAY_QUOTE):
        has_two_blocks = front.body.lstrip().startswith("---")
        return bool(_DECLARED.search(head if has_two_blocks else text.removesuffix(front.body)))
    return bool(_DECLARED.search(head)) or any(
        map(set(_NAME.findall(head.lower())).issuperset, _OURS)
    )


def is_named_as_a_lesson(path: str, text: str) -> bool:
    """Whether the file has the name that we make of a rule, as a lesson with no frontmatter has."""
    if not (name := _OUR_NAME.fullmatch(path)) or name[2] in text:
        return False
    made, first = (
        _WORD.findall(part) for part in (name[1], text[slice(*sentences(f"{text}.")[0])])
    )
    return made == first or (len(name[1]) > _SURELY_CUT and made == first[: len(made)])


def is_lesson_file(text: str) -> bool:
    """Whether a file's text, as it is on disk, is a lesson."""
    return _may_be_lesson(text) and is_lesson(
        read_frontmatter(text), re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    )


def with_readings(note: Note, masked: str, written: str) -> Note:
    """A lesson's note, with each text that a signature may cover if there is more than one."""
    readings = merge_sides(masked)
    if readings and MERGE_PROBLEM not in note.problems:
        note.problems.append(MERGE_PROBLEM)
    # It may have been signed before masking knew one of its values for a credential.
    if written != masked and _claims_force(note.properties):
        readings = (readings or [masked]) + (merge_sides(written) or [written])
    if readings:
        note.properties[READINGS] = readings
    return note


def lesson_note(path: str, front: Frontmatter, created: Date | None, problems: list[str]) -> Note:
    """Build the note of a lesson.

    One whose frontmatter is damaged has no text, and so can be neither served nor signed.
    """
    if LESSON_TYPE not in map(fold, front.properties.get("type", ())):
        problems = problems or ["a lesson whose frontmatter is damaged; it must open with its type"]
        front = Frontmatter({}, "")
    # An editor may spell an accent either way, and that must not void a signature.
    composed = partial(unicodedata.normalize, "NFC")
    body = composed(front.body)
    text = "\n".join(map(str.rstrip, body.strip().split("\n")))
    properties = {name: list(map(composed, values)) for name, values in front.properties.items()}
    properties |= {"type": [LESSON_TYPE], RULE_TEXT: [text]}
    title, passages = "Lesson", []
    if text and _claims_force(properties):
        title = as_title(text, MAX_HEADING_CHARACTERS)
        line = front.body_line + body[: body.index(text[0])].count("\n")
        passages = [Passage(piece.text, piece.line) for piece in cut_lines(text, line)]
    passages = passages or [Passage(title, NO_LINE)]
    return Note(path, title, [], [], [], properties, passages, created, None, None, problems)


def _may_be_lesson(text: str) -> bool:
    lower = text.lower()
    return LESSON_TYPE in lower or "said_by" in lower


def _claims_force(properties: Properties) -> bool:
    return not {"approved", "locked"}.isdisjoint(map(fold, properties.get("status", ())))
