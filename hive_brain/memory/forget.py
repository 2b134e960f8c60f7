"""Archives a memory, or purges every trace of it."""

from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_facet
from hive_brain.memory.describe import ids_of
from hive_brain.memory.edits import archived, changing_memories, edit
from hive_brain.memory.graph import Graph
from hive_brain.memory.lifetimes import out_of_force, replacements
from hive_brain.memory.links import find_memory, memory_id
from hive_brain.memory.purge import purge
from hive_brain.memory.requests import ForgetRequest, Forgotten
from hive_brain.notes.model import Note
from hive_brain.vault.journal import Act


def forget(hive: Hive, request: ForgetRequest) -> Forgotten:
    """Archive a memory, or with `purge` erase it from the vault, the indexes and the journal."""
    with changing_memories(hive):
        stored = find_memory(hive.catalog, request.id)
        note, stale = stored.note, ids_of(hive, Graph.of(hive.stores).built_on([stored.id]))
        act, earlier = None if request.purge else Act.new("forget"), _earlier_versions(hive, stored)
        # Some were retired by this one's existence alone, and must not come back when it goes.
        for version in earlier:
            if version.memory and version.memory.status == "active":
                edit(hive, version, {"status": "superseded"}, act)
        if request.purge:
            left = {*purge(hive, stored), *(version.path for version in earlier)}
            return Forgotten(memory_id(note), note.path, "purged", stale, sorted(left))
        if note.memory and note.memory.status != "archived":
            edit(hive, note, archived(), act)
        return Forgotten(memory_id(note), note.path, "archived", stale, [])


def _earlier_versions(hive: Hive, stored: Stored) -> list[Note]:
    note = stored.note
    versions = {old for old, new in replacements(hive.stores) if new == stored.id}
    if key := note.first("key"):
        versions |= hive.catalog.having("key", key_facet(note.first("project"), key))
    retired = versions & out_of_force(hive.stores) - {stored.id}
    return [version.note for version in hive.catalog.notes(sorted(retired))]
