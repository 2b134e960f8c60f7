"""Adds to a memory all that a restatement of it brings, so that nothing written is lost."""

from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.memory.describe import confirmations
from hive_brain.memory.document import Body, read_body, with_evidence
from hive_brain.memory.edits import prepare_edit, read_note, timestamp
from hive_brain.notes.model import Note, fold, typed_tags
from hive_brain.notes.splice import Value
from hive_brain.vault.journal import Act


def confirm(hive: Hive, same: Stored, restatement: Note, body: Body, act: Act) -> None:
    """`body` is the restatement's. It need not be in the vault."""
    note = same.note
    own = read_body(read_note(hive, note).text.encode())
    confidence = restatement.first("confidence")
    who = " ".join(filter(None, [restatement.first("agent"), confidence and f"({confidence})"]))
    sources = set(restatement.properties.get("source", [])) - {note.first("source")}
    is_reworded = fold(body.claim).rstrip(".") != fold(own.claim).rstrip(".")
    known = note.properties | {"tags": typed_tags(note.properties)}
    additions = {
        "confirmed_by": [who] if who else [],
        "confirmed_from": sorted(sources),
        "restated_as": [" ".join(body.claim.split())] if is_reworded else [],
        "tags": [tag for tag in typed_tags(restatement.properties) if fold(tag) not in note.tags],
        "depends_on": restatement.properties.get("depends_on", []),
    }
    count = confirmations(note) + confirmations(restatement) + 1
    values: dict[str, Value] = {"confirmations": count, "confirmed": timestamp()}
    for name, new in additions.items():
        if set(new) - set(old := known.get(name, [])):
            values[name] = list(dict.fromkeys(old + new))
    evidence = [item for item in body.evidence if item not in own.evidence]
    hive.writer.replace(
        *prepare_edit(hive, note, values, lambda text: with_evidence(text, evidence)), act
    )
