"""Writes signed decisions into the lessons' notes."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.index.memory.bookkeeping import total
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import Decision, Lesson
from hive_brain.lessons.note import read_versions
from hive_brain.lessons.patterns import refuse_unusable
from hive_brain.lessons.signing import refuse_contradiction
from hive_brain.lessons.team import Owner
from hive_brain.lessons.writing import render_lesson, signature_properties, verdict_properties
from hive_brain.memory.edits import NoteChange, PendingWrite, changing_memories, write
from hive_brain.notes.edit_properties import UnmergedError, Value
from hive_brain.notes.model import MACHINE_ID
from hive_brain.rules.describe import LessonReference
from hive_brain.vault.journal import Act

# What a rewritten note keeps besides the signed rule.
_KEPT = ("file", "agent", "source", "created", "machine", MACHINE_ID)
_COUNTS = ("confirmations", "contradictions")


class DecideRequest(Struct, forbid_unknown_fields=True):
    decisions: Annotated[tuple[Decision, ...], Meta(max_length=1000)]


def decide(hive: Hive, request: DecideRequest) -> list[Lesson]:
    """Record decisions that an owner has signed. Without that signature nothing is approved."""
    with changing_memories(hive, for_lessons=True), hive.writer.indexing_once():
        book = Book.of(hive)
        checked = [(book.find(d.rule.id), d, _signer(book, d)) for d in request.decisions]
        for lesson, decision, _ in checked:
            # Signing covers what the person was shown, not what the note has become since.
            as_shown = replace(decision.rule, scope=lesson.scope, despite=lesson.despite)
            if as_shown != lesson.as_rule():
                raise HiveError(f"lesson {lesson.id} was edited meanwhile: look at it again")
        for lesson, decision, signer in checked:
            _write(hive, lesson, decision, signer)
    return [Book.of(hive).find(decision.rule.id) for decision in request.decisions]


def restore(hive: Hive, request: LessonReference) -> Lesson:
    """Return a lesson's note to what was last signed. `undo` takes that back."""
    with changing_memories(hive, for_lessons=True):
        book = Book.of(hive)
        lesson = book.find(request.id)
        last = book.decisions.last.get(lesson.id)
        if not last or not (signer := book.team.signer_of(last)):
            raise HiveError(f"no pinned owner has signed {lesson.id}, so nothing can be restored")
        if lesson.problem:
            _rewrite(hive, lesson, last, signer, Act.new("lesson restore"))
    return Book.of(hive).find(lesson.id)


def _signer(book: Book, decision: Decision) -> Owner:
    """The owner who signed a decision. Raises HiveError if the decision cannot be accepted."""
    rule, signer = decision.rule, book.team.signer_of(decision)
    if not signer or not book.decisions.admits(decision):
        owners = " or ".join(book.team.approvers(book.find(rule.id).scope)) or "an owner"
        raise HiveError(f"lesson {rule.id} needs a new signature by {owners}; see `team list`")
    if decision.verdict != "rejected":
        refuse_unusable(rule)
        refuse_contradiction(rule.id, [lock.id for lock in book.locks_against(rule)])
    if not book.may_overrule(signer, rule):
        raise HiveError(f"only an owner of the locked rule can let {rule.id} stand beside it")
    return signer


def _write(hive: Hive, lesson: Lesson, decision: Decision, signer: Owner) -> None:
    """Put a decision into the lesson's note, changing only its own lines where that can be done."""
    notes = [stored.note for stored in hive.catalog.notes([key_of(lesson.path)])]
    versions = [version for note in notes for version in read_versions(hive.catalog, note)]
    edits = None
    if lesson.as_rule() in (version.lesson.as_rule() for version in versions):
        change, signed = (
            NoteChange(hive, notes[0], lesson.id),
            signature_properties(decision, signer.name),
        )
        with suppress(UnmergedError):
            edits = change.edits(verdict_properties(decision), signed)
    if edits:
        write(hive.writer, edits, None)  # Not for `undo`: taking a decision back is a decision.
    else:
        _rewrite(hive, lesson, decision, signer, Act.new("lesson restore"))


def _rewrite(hive: Hive, lesson: Lesson, decision: Decision, signer: Owner, act: Act) -> None:
    """Write the lesson's whole note anew from what was signed."""
    if hive.indexer.excludes(lesson.path):
        raise HiveError(f"an exclusion hides {lesson.path}: lift that first")
    more: dict[str, Value] = {}
    for stored in hive.catalog.notes([key_of(lesson.path)]):
        more = {name: stored.note.first(name) for name in _KEPT}
        more |= {name: total([stored.note], name) or None for name in _COUNTS}
    more |= verdict_properties(decision) | signature_properties(decision, signer.name)
    text = render_lesson(decision.rule, more)
    write(hive.writer, [PendingWrite(lesson.path, hive.writer.read(lesson.path), text)], act)
