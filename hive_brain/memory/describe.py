"""A memory as callers see it: its claim, its provenance and its standing."""

from collections.abc import Iterable
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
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
from hive_brain.recall.requests import (
    MAX_LIMIT,
    MAX_QUERY_CHARACTERS,
    Filters,
    Question,
    RecallRequest,
)
from hive_brain.recall.search import search
from hive_brain.recall.selection import select
from hive_brain.vault.files import UnreadableError, read_file

_MAX_CHAIN = 500

_MOST_FILTER_VALUES = 100
_MOST_MATCHES = 60


def why(hive: Hive, request: MemoryReference) -> Why:
    """A memory, with all that it was built on and its earlier versions."""
    hive.wait_until_current()
    stored = find_memory(hive.catalog, request.id)
    chain = Graph.of(hive.stores).under([stored.id])[:_MAX_CHAIN]
    before = predecessors(hive.stores)
    earlier = reachable([stored.id], lambda version: before.get(version, []))
    history = [version for version in earlier if version != stored.id][:_MAX_CHAIN]
    related = [[describe(hive, s) for s in hive.catalog.notes(ids)] for ids in (chain, history)]
    return Why(*msgspec.structs.astuple(describe(hive, stored)), *related)


def query_memories(hive: Hive, request: RecallRequest) -> list[Memory]:
    """The memories that match a query, best first, in full."""
    question = msgspec.structs.replace(request, scope="agent-memory")
    best = best_matches(hive, question, request.limit)
    hive.last_used.note(memory_id(hive.catalog, stored.note) for stored in best)
    return [describe(hive, stored) for stored in best]


def best_matches(
    hive: Hive, question: Question, count: int, *, with_retired: bool = False
) -> list[Stored]:
    if not (found := search(hive, question, count, with_retired=with_retired).found):
        return []
    return list(map(found.ranking.pool.note, found.ranking.best_of_each_note(count)))


def list_conflicts(hive: Hive, request: NoFields) -> list[Conflict]:
    """The open conflicts, each with its two memories, the older first."""
    hive.wait_until_current()
    return hive.stores.memo("described conflicts", lambda: _described_conflicts(hive))


def _described_conflicts(hive: Hive) -> list[Conflict]:
    conflicts = []
    for pair, reason in open_conflicts(hive.stores).items():
        sides = sorted(
            hive.catalog.notes(pair),
            key=lambda s: (s.note.created.end if s.note.created else 0, s.note.path),
        )
        if len(sides) == 2:
            first, second = (stored.note for stored in sides)
            ids, claims = (
                (memory_id(hive.catalog, first), memory_id(hive.catalog, second)),
                (claim_text(first), claim_text(second)),
            )
            conflicts.append(Conflict(_conflict_id(*ids), ids, claims, reason))
    return sorted(conflicts, key=lambda conflict: conflict.memories)


def describe(hive: Hive, stored: Stored) -> Memory:
    """A memory may rest on an ordinary note, which is described with no type and no claim."""
    note, memory, graph = stored.note, stored.note.memory, Graph.of(hive.stores)
    body = body_of(hive, stored) if memory else Body("", [])
    return Memory(
        id=memory_id(hive.catalog, note),
        path=note.path,
        title=note.title,
        type=memory.type if memory else None,
        status=_status(hive, stored),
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
        depends_on=ids_of(hive, graph.bases.get(stored.id, [])),
        missing=graph.missing.get(stored.id, []),
        dependents=ids_of(hive, graph.dependents.get(stored.id, [])),
        supersedes=ids_of(hive, predecessors(hive.stores).get(stored.id, [])),
        superseded_by=successor_ids(hive, stored.id),
        conflicts=conflict_ids(hive, stored.id),
    )


def describe_all(hive: Hive, identifiers: Iterable[str]) -> list[Memory]:
    return [describe(hive, find_memory(hive.catalog, name)) for name in identifiers]


def ids_of(hive: Hive, notes: list[int]) -> list[str]:
    found = hive.catalog.notes(notes) if notes else []
    return sorted(memory_id(hive.catalog, stored.note) for stored in found)


def successor_ids(hive: Hive, note: int) -> list[str]:
    return ids_of(hive, successors(hive.stores).get(note, []))


def conflict_ids(hive: Hive, note: int) -> list[str]:
    others = ids_of(hive, rivals(hive.stores, note))
    return [_conflict_id(*ids_of(hive, [note]), other) for other in others]


def confirmations(stores: Stores, stored: Stored) -> int:
    """How often it was said again, on any machine."""
    return total([stored.note, *bookkeeping_on(stores, stored.id)], "confirmations")


def _conflict_id(*memories: str) -> str:
    """The same on every machine."""
    return f"c{key_of(chr(10).join(sorted(memories))):016x}"[:13]


def _status(hive: Hive, stored: Stored) -> MemoryStatus:
    if stored.id not in out_of_force(hive.stores):
        return "active"
    is_archived = stored.note.memory and stored.note.memory.status == "archived"
    return "archived" if is_archived else "superseded"


def body_of(hive: Hive, stored: Stored) -> Body:
    """A memory's claim, and its evidence from every machine."""
    own, *others = (_body(hive, n) for n in [stored.note, *bookkeeping_on(hive.stores, stored.id)])
    evidence = dict.fromkeys(item for body in others for item in body.evidence)
    return Body(own.claim, own.evidence + [item for item in evidence if item not in own.evidence])


def _body(hive: Hive, note: Note) -> Body:
    try:
        return read_body(read_file(hive.dirs.vault, note.path).data)
    except UnreadableError:  # The vault is away, and the index still knows the words.
        return Body(claim_text(note), [])


class BrowseRequest(Filters, frozen=True, kw_only=True):
    # With a query, its best matches. Without, all that pass the filters, newest first.
    q: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)] = ""
    standing: Literal["active", "stale", "retired"] = "active"
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 20


class MemoryPage(Struct):
    total: int
    memories: list[Memory]
    # The commonest values to filter by.
    projects: list[str]
    tags: list[str]


def browse(hive: Hive, request: BrowseRequest) -> MemoryPage:
    """A page of the memories that pass the filters."""
    hive.wait_for_edits()
    stores, commonest = hive.stores, hive.catalog.commonest_in_memories
    is_retired, retired = request.standing == "retired", out_of_force(stores)
    only = select(stores, request, set(), with_retired=True).only
    if request.q.strip():
        filters = {name: getattr(request, name) for name in Filters.__struct_fields__}
        question = Question(q=request.q, scope="agent-memory", **filters)
        ids = [s.id for s in best_matches(hive, question, _MOST_MATCHES, with_retired=is_retired)]
    else:
        ids = stores.memo("newest memories", hive.catalog.newest_memories)
    ids = [n for n in ids if (n in retired) == is_retired and (only is None or n in only)]
    if request.standing == "stale":
        ids = list(filter(Graph.of(stores).stale.__contains__, ids))
    shown = hive.catalog.notes(ids[request.offset : request.offset + request.limit])
    projects, tags = stores.memo(
        "filters", lambda: [commonest(f, _MOST_FILTER_VALUES) for f in (".project", "tag")]
    )
    return MemoryPage(len(ids), [describe(hive, stored) for stored in shown], projects, tags)
