"""Adds to a memory all that a restatement of it brings, so that nothing written is lost."""

from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.memory.bookkeeping import bookkeeping_on, total
from hive_brain.memory.describe import body_of
from hive_brain.memory.edits import NoteChange, PendingWrite, timestamp
from hive_brain.notes.edit_properties import Value
from hive_brain.notes.memory_body import Body, with_evidence
from hive_brain.notes.model import Note, all_values, fold, property_tags


def confirm(hive: Hive, same: Stored, restatement: list[Note], body: Body) -> list[PendingWrite]:
    """Prepare the writes that count a restatement, and add what is new in it to `same`.

    `restatement` is its note, then any bookkeeping about that. It need not be in the vault.
    """
    note, change, known = same.note, NoteChange(hive, same.note), body_of(hive, same)
    holders = [note, *bookkeeping_on(hive.stores, same.id)]
    confidence = restatement[0].first("confidence")
    who = " ".join(filter(None, [restatement[0].first("agent"), confidence and f"({confidence})"]))
    is_reworded = fold(body.claim).rstrip(".") != fold(known.claim).rstrip(".")
    tags = {tag for holder in holders for tag in holder.tags}
    additions = {
        "confirmed_by": [who] if who else [],
        "confirmed_from": _new(restatement, "source", holders),
        "restated_as": [" ".join(body.claim.split())] if is_reworded else [],
        "depends_on": _new(restatement, "depends_on", holders),
    }
    count = total([*change.own_lines, *restatement], "confirmations") + 1
    values: dict[str, Value] = {"confirmations": count, "confirmed": timestamp()}
    values |= {name: change.added(name, new) for name, new in additions.items() if new}
    if new := [t for n in restatement for t in property_tags(n.properties) if fold(t) not in tags]:
        values["tags"] = [
            t for own in change.own_lines for t in property_tags(own.properties)
        ] + new
    evidence = [item for item in body.evidence if item not in known.evidence]
    return change.edits({}, values, lambda text: with_evidence(text, evidence))


def _new(notes: list[Note], name: str, holders: list[Note]) -> list[str]:
    known = {value for holder in holders for value in all_values(holder.properties, name)}
    return [v for note in notes for v in all_values(note.properties, name) if v not in known]
