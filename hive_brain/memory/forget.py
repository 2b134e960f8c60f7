"""Archives a memory, or has it purged."""

from contextlib import nullcontext

from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_facet
from hive_brain.index.memory.duplicates import plain_copies
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import out_of_force, replacements
from hive_brain.index.memory.links import find_memory, memory_id
from hive_brain.index.stores import Stores
from hive_brain.memory.describe import ids_of
from hive_brain.memory.edits import changing_memories, prepare_edit, retire, status_of, write
from hive_brain.memory.purge.purge import between_runs, purge, refuse_partial_purge
from hive_brain.memory.requests import ForgetRequest, Forgotten
from hive_brain.notes.model import Note
from hive_brain.vault.journal import Act


def forget(hive: Hive, request: ForgetRequest) -> Forgotten:
    """Archive a memory, or with `purge` erase it from the vault, the indexes and the journal."""
    if request.purge:
        refuse_partial_purge(hive)
    with between_runs(hive.dirs) if request.purge else nullcontext(), changing_memories(hive):
        stored = find_memory(hive.catalog, request.id)
        note, identifier = stored.note, memory_id(hive.catalog, stored.note)
        stale = ids_of(hive.catalog, Graph.of(hive.stores).built_on([stored.id]))
        act, earlier = (
            None if request.purge else Act.new("forget"),
            _earlier_versions(hive.stores, stored),
        )
        # Some were retired by this one's existence alone, and must not come back when it goes.
        unmarked = [n for n in earlier if n.memory and n.memory.status == "active"]
        edits = [prepare_edit(hive.writer, n, status_of(n, "superseded")) for n in unmarked]
        for each in [stored] * (not request.purge) + plain_copies(hive.catalog, stored):
            if each.note.properties.get("status") != ["archived"]:
                edits += retire(hive, each, "archived", {})
        write(hive.writer, edits, act)
        if request.purge:
            left = {*purge(hive, stored), *(version.path for version in earlier)}
            return Forgotten(identifier, note.path, "purged", stale, sorted(left))
        return Forgotten(identifier, note.path, "archived", stale, [])


def _earlier_versions(stores: Stores, stored: Stored) -> list[Note]:
    note = stored.note
    versions = {old for old, new in replacements(stores) if new == stored.id}
    if key := note.first("key"):
        versions |= stores.catalog.having("key", key_facet(note.first("project"), key))
    retired = versions & out_of_force(stores) - {stored.id}
    return [version.note for version in stores.catalog.notes(sorted(retired))]
