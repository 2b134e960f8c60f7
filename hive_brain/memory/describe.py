"""A memory as callers see it: its claim, where it came from and whether it holds."""

from collections.abc import Iterable

import msgspec

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.entry import key_of
from hive_brain.index.memory.bookkeeping import bookkeeping_on, total
from hive_brain.index.memory.conflicts import open_conflicts, rivals
from hive_brain.index.memory.duplicates import claim_text
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import out_of_force, predecessors, reachable, successors
from hive_brain.index.memory.links import find_memory, memory_id
from hive_brain.index.stores import Stores
from hive_brain.memory.requests import Conflict, Memory, MemoryReference, Why
from hive_brain.notes.memory_body import Body, read_body
from hive_brain.notes.model import MemoryStatus, Note
from hive_brain.vault.files import UnreadableError, read_file

_MAX_CHAIN = 500


def why(hive: Hive, request: MemoryReference) -> Why:
    """A memory, with all that it was built on and its earlier versions."""
    hive.wait_until_current()
    stored = find_memory(hive.catalog, request.id)
    chain = Graph.of(hive.stores).under([stored.id])[:_MAX_CHAIN]
    before = predecessors(hive.stores)
    earlier = reachable([stored.id], lambda version: before.get(version, []))
    versions = [version for version in earlier if version != stored.id][:_MAX_CHAIN]
    related = [[describe(hive, s) for s in hive.catalog.notes(ids)] for ids in (chain, versions)]
    return Why(*msgspec.structs.astuple(describe(hive, stored)), *related)


def list_conflicts(hive: Hive, request: NoFields) -> list[Conflict]:
    """The open conflicts, each with its two memories, the older first."""
    hive.wait_until_current()
    return hive.stores.memo("described conflicts", lambda: _described_conflicts(hive.stores))


def describe(hive: Hive, stored: Stored) -> Memory:
    """A memory in full. An ordinary note, which a memory may rest on, has no type and no claim."""
    note, memory, graph = stored.note, stored.note.memory, Graph.of(hive.stores)
    body = body_of(hive, stored) if memory else Body("", [])
    return Memory(
        id=memory_id(hive.catalog, note),
        path=note.path,
        title=note.title,
        type=memory.type if memory else None,
        status=_status(hive.stores, stored),
        stale=stored.id in graph.stale,
        claim=body.claim or note.title,
        evidence=body.evidence,
        confidence=memory.confidence if memory else None,
        confirmations=confirmations(hive.stores, stored),
        agent_id=note.first("agent"),
        source=note.first("source"),
        project=note.first("project"),
        machine=note.first("machine"),
        created=note.created.isoformat() if note.created else None,
        reason=note.first("reason"),
        depends_on=ids_of(hive.catalog, graph.bases.get(stored.id, [])),
        missing=graph.missing.get(stored.id, []),
        dependents=ids_of(hive.catalog, graph.dependents.get(stored.id, [])),
        supersedes=ids_of(hive.catalog, predecessors(hive.stores).get(stored.id, [])),
        superseded_by=successor_ids(hive.stores, stored.id),
        conflicts=conflict_ids(hive.stores, stored.id),
    )


def describe_all(hive: Hive, identifiers: Iterable[str]) -> list[Memory]:
    """The memories with these ids, in full."""
    return [describe(hive, find_memory(hive.catalog, name)) for name in identifiers]


def body_of(hive: Hive, stored: Stored) -> Body:
    """A memory's claim, and its evidence from every machine."""
    own, *others = (
        _body(hive.dirs, n) for n in [stored.note, *bookkeeping_on(hive.stores, stored.id)]
    )
    evidence = dict.fromkeys(item for body in others for item in body.evidence)
    return Body(own.claim, own.evidence + [item for item in evidence if item not in own.evidence])


def ids_of(catalog: Catalog, notes: list[int]) -> list[str]:
    """The sorted memory ids of these notes of the catalog."""
    found = catalog.notes(notes) if notes else []
    return sorted(memory_id(catalog, stored.note) for stored in found)


def successor_ids(stores: Stores, note: int) -> list[str]:
    """The ids of the memories that replaced this one."""
    return ids_of(stores.catalog, successors(stores).get(note, []))


def conflict_ids(stores: Stores, note: int) -> list[str]:
    """The ids of the open conflicts that this memory is in."""
    others = ids_of(stores.catalog, rivals(stores, note))
    return [_conflict_id(*ids_of(stores.catalog, [note]), other) for other in others]


def confirmations(stores: Stores, stored: Stored) -> int:
    """How often it was said again, on any machine."""
    return total([stored.note, *bookkeeping_on(stores, stored.id)], "confirmations")


def _described_conflicts(stores: Stores) -> list[Conflict]:
    conflicts = []
    for pair, reason in open_conflicts(stores).items():
        sides = sorted(
            stores.catalog.notes(pair),
            key=lambda s: (s.note.created.end if s.note.created else 0, s.note.path),
        )
        if len(sides) == 2:
            first, second = (stored.note for stored in sides)
            ids, claims = (
                (memory_id(stores.catalog, first), memory_id(stores.catalog, second)),
                (claim_text(first), claim_text(second)),
            )
            conflicts.append(Conflict(_conflict_id(*ids), ids, claims, reason))
    return sorted(conflicts, key=lambda conflict: conflict.memories)


def _conflict_id(*memories: str) -> str:
    """The id of the conflict between these memories, which is the same on every machine."""
    return f"c{key_of(chr(10).join(sorted(memories))):016x}"[:13]


def _status(stores: Stores, stored: Stored) -> MemoryStatus:
    if stored.id not in out_of_force(stores):
        return "active"
    is_archived = stored.note.memory and stored.note.memory.status == "archived"
    return "archived" if is_archived else "superseded"


def _body(dirs: VaultDirs, note: Note) -> Body:
    try:
        return read_body(read_file(dirs.vault, note.path).data)
    except UnreadableError:  # The vault is away, and the index still knows the words.
        return Body(claim_text(note), [])
