"""Which memories contradict or restate each other. Worked out as they are indexed, however they
were written, and from their words alone, so that every machine finds the same pairs."""

import re
from collections.abc import Callable

from hive_brain.dates import local_day
from hive_brain.index.analyzer import words
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import scope_of
from hive_brain.index.stores import Stores
from hive_brain.memory import vocabulary as english
from hive_brain.memory.claims import Claim, Verdict, compare, read_claim
from hive_brain.notes.memory import EVIDENCE_HEADING
from hive_brain.notes.model import Note, fold

_CANDIDATES = 8
_NOTES_PER_COMMIT = 500
FAR_APART_IN_CONFIDENCE = 0.45
_TELLING_IN_A_TITLE = re.compile(r"[^\W\d]{4,}|\d{4}-\d\d-\d\d")


def review(stores: Stores, should_stop: Callable[[], bool]) -> None:
    """Compare each new or changed memory with its nearest in the same project."""
    while not should_stop() and (notes := stores.catalog.unreviewed(_NOTES_PER_COMMIT)):
        pairs = [
            (
                min(stored.id, other.id),
                max(stored.id, other.id),
                verdict.is_conflict,
                verdict.reason,
            )
            for stored in stores.catalog.notes(notes)
            for other, verdict in related_memories(stores, stored.note)
        ]
        stores.record_pairs(notes, pairs)


def nearest_memories(stores: Stores, note: Note) -> list[Stored]:
    """Those of the note's project that share most with it, in force or not."""
    terms = dict.fromkeys(claim_of(note).terms, 1.0)
    return stores.catalog.notes(stores.passages.search(terms, _CANDIDATES, scope_of(note)))


def related_memories(stores: Stores, note: Note) -> list[tuple[Stored, Verdict]]:
    """The nearest memories that the note contradicts or restates."""
    claim = claim_of(note)
    others = (other for other in nearest_memories(stores, note) if other.note.path != note.path)
    verdicts = ((other, _judge(note, claim, other.note)) for other in others)
    return [(other, verdict) for other, verdict in verdicts if verdict]


def claim_text(note: Note) -> str:
    own = [p for p in note.passages if not p.is_properties and p.heading != EVIDENCE_HEADING]
    return "\n".join(passage.text for passage in own) or note.title


def claim_of(note: Note) -> Claim:
    return read_claim(claim_text(note))


def _judge(note: Note, claim: Claim, other: Note) -> Verdict | None:
    verdict = compare(claim, claim_of(other))
    if not verdict or not note.memory or not other.memory or _are_siblings(note, other):
        return None
    if verdict.is_conflict:
        return verdict
    if note.memory.literals != other.memory.literals:
        return None
    if note.memory.confidence is not None and other.memory.confidence is not None:
        low, high = sorted((note.memory.confidence, other.memory.confidence))
        if high - low >= FAR_APART_IN_CONFIDENCE:
            return Verdict(True, f"far apart in confidence: {low:g} and {high:g}")
    # The same thing can happen twice, and that it happened is no instruction.
    days = {local_day(n.created) for n in (note, other) if n.created}
    is_event = "event" in (note.memory.type, other.memory.type)
    return (
        None if is_event and (note.memory.type != other.memory.type or len(days) > 1) else verdict
    )


def _are_siblings(first: Note, second: Note) -> bool:
    """Titles like "Staging pool" and "Production pool" say what claims like "It holds 5" do not."""
    titles = [{fold(word) for word in words(note.title)} for note in (first, second)]
    own = [
        {
            w
            for w in mine - theirs
            if _TELLING_IN_A_TITLE.fullmatch(w) and w not in fold(claim_text(note))
        }
        - english.ORDINALS
        for note, mine, theirs in ((first, titles[0], titles[1]), (second, titles[1], titles[0]))
    ]
    return bool(titles[0] & titles[1]) and all(own)
