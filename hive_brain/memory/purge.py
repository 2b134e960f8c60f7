"""Erases a memory from the vault, the indexes and the state."""

import shutil

from hive_brain.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.index.access import SPARE
from hive_brain.index.analyzer import analyze
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import reference_key
from hive_brain.locks import Lock
from hive_brain.memory.edits import prepare_edit, read_note
from hive_brain.memory.links import memory_id, name_ending
from hive_brain.memory.pairs import claim_text
from hive_brain.notes.inline import link_target
from hive_brain.notes.model import LINK_PROPERTIES, Note, stem_of
from hive_brain.notes.splice import Value
from hive_brain.semantic.purge import purge_vectors

_LINK_PROPERTIES = (*LINK_PROPERTIES, "winner", "loser", "memories")
_PURGED = "purged memory"
_QUOTE_CHARACTERS = 60


def purge(hive: Hive, stored: Stored) -> list[str]:
    """Returns the paths of the notes that still quote it."""
    if hive.indexer.is_spare:
        raise HiveError("a run or a daemon that is not asked holds the index; end it, then retry")
    note = stored.note
    old = read_note(hive, note)
    # Its file name holds its first words, so links to it go too. None of this is journalled.
    edits = [prepare_edit(hive, other, values) for other, values in _unlinked(hive, note)]
    with hive.writer.indexing_once():
        for snapshot, text in edits:
            hive.writer.replace(snapshot, text, None)
        hive.writer.put_back(old, None)
    claim = claim_text(note)
    phrases = [
        note.title.rstrip("…"),
        stem_of(note.path),
        claim.partition("\n")[0][:_QUOTE_CHARACTERS],
    ]
    hive.usage.forget(memory_id(note))
    hive.writer.journal.purge(note.path, name_ending(memory_id(note)), phrases)
    _scrub_indexes(hive, stored)
    hive.feed.clear()
    copies = [p.path for p in hive.indexer.problems() if p.path.startswith(note.path[:-3])]
    return _quoting(hive, phrases) + copies


def _unlinked(hive: Hive, note: Note) -> list[tuple[Note, dict[str, Value]]]:
    """The notes whose link properties name this one, with those properties' new values."""
    others = hive.catalog.having("name", reference_key(stem_of(note.path)))
    names = {reference_key(note.path)}
    if len(others) == 1:
        names.add(reference_key(stem_of(note.path)))
    linking = set().union(*(hive.catalog.with_facet(f".{name}") for name in _LINK_PROPERTIES))
    found = []
    for other in (stored.note for stored in hive.catalog.notes(linking) if stored.note != note):
        values: dict[str, Value] = {}
        for name in _LINK_PROPERTIES:
            links = other.properties.get(name, [])
            kept = [
                _PURGED if reference_key(link_target(link)) in names else link for link in links
            ]
            if kept != links:
                values[name] = kept
        found += [(other, values)] if values else []
    return found


def _scrub_indexes(hive: Hive, stored: Stored) -> None:
    # The engines keep deleted terms in their files until those are rewritten.
    hive.indexer.rebuild()
    hive.stores.scrub()
    with Lock(hive.place.file(f"{SPARE}.lock")):
        for name in (SPARE, f"{SPARE}.damaged", "index.damaged"):
            shutil.rmtree(hive.place.file(name), ignore_errors=True)
    purge_vectors(hive, stored)


def _quoting(hive: Hive, phrases: list[str]) -> list[str]:
    terms = dict.fromkeys(analyze(" ".join(phrases)), 1.0)
    candidates = hive.catalog.notes(hive.stores.passages.search(terms, 200)) if terms else []
    return sorted(
        stored.note.path
        for stored in candidates
        if any(phrase in passage.text for phrase in phrases for passage in stored.note.passages)
    )
