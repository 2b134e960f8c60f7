"""Tidies the memories: merges those that say the same, and archives the stale and unused."""

import time

from msgspec import Struct

from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.memory.bookkeeping import bookkeeping_on
from hive_brain.index.memory.conflicts import duplicates
from hive_brain.index.memory.duplicates import hides_a_difference
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.memory.links import is_our_id, link_to, memory_id
from hive_brain.memory.confirm import confirm
from hive_brain.memory.describe import body_of, confirmations
from hive_brain.memory.edits import changing_memories, read_note, retire, write
from hive_brain.notes.model import Note
from hive_brain.vault.journal import Act

UNUSED_DAYS = 30
OLD_DAYS = 180
# These describe a moment. The other types hold until something replaces them.
_PASSING_TYPES = ("context", "event", "observation", "action")
_DAY_SECONDS = 86_400


class ConsolidateRequest(Struct, forbid_unknown_fields=True):
    apply: bool = False


class Proposal(Struct):
    id: str
    title: str
    reason: str
    # The memory that it is merged into; None if it is to be archived.
    into: str | None


class Consolidation(Struct):
    applied: bool
    merges: list[Proposal]
    archives: list[Proposal]


def consolidate(hive: Hive, request: ConsolidateRequest, act: Act | None = None) -> Consolidation:
    """Propose merges and archiving. Changes nothing unless `apply` is set."""
    with changing_memories(hive):
        merges = _merges(hive)
        archives = _archives(hive, {stored.id for pair in merges for stored in pair})
        if request.apply:
            act = act or Act.new("consolidate")
            for extra, keeper in merges:
                _merge(hive, extra, keeper, act)
            write(
                hive.writer, [e for s, _ in archives for e in retire(hive, s, "archived", {})], act
            )
        return Consolidation(
            request.apply,
            [_proposal(hive.catalog, extra, "says the same", keeper) for extra, keeper in merges],
            [_proposal(hive.catalog, stored, reason, None) for stored, reason in archives],
        )


def _proposal(catalog: Catalog, stored: Stored, reason: str, keeper: Stored | None) -> Proposal:
    into = memory_id(catalog, keeper.note) if keeper else None
    return Proposal(memory_id(catalog, stored.note), stored.note.title, reason, into)


def _is_ours(catalog: Catalog, note: Note) -> bool:
    """Whether `remember` wrote it, and no person has given it a status or made it from a copy."""
    is_written = is_our_id(memory_id(catalog, note)) and "machine" in note.properties
    return is_written and note.properties.get("status") == ["active"] and not note.problems


def _merges(hive: Hive) -> list[tuple[Stored, Stored]]:
    """The memories to merge, as (extra, keeper).

    The keeper is the sound, oldest one, so that all machines pick the same.
    """
    pairs, stale = set(duplicates(hive.stores)), Graph.of(hive.stores).stale
    notes = hive.catalog.notes(note for pair in pairs for note in pair)
    notes.sort(
        key=lambda s: (
            s.id in stale,
            _is_ours(hive.catalog, s.note),
            not s.note.first("key"),
            s.date,
            s.note.path,
        )
    )
    merges, keepers = [], list[Stored]()
    for stored in notes:
        same = (k for k in keepers if (min(k.id, stored.id), max(k.id, stored.id)) in pairs)
        if keeper := next((k for k in same if _may_merge(hive, stored, k)), None):
            merges.append((stored, keeper))
        else:
            keepers.append(stored)
    return merges


def _may_merge(hive: Hive, extra: Stored, keeper: Stored) -> bool:
    """Whether two duplicates can be merged: not across keys, nor where one rests on the other."""
    is_keyed_apart = extra.note.first("key") not in (None, keeper.note.first("key"))
    graph = Graph.of(hive.stores)
    is_related = extra.id in graph.under([keeper.id]) or keeper.id in graph.under([extra.id])
    # The keeper takes over the other's grounds, and must not become stale by that.
    if (
        is_keyed_apart
        or is_related
        or extra.id in graph.stale
        or not _is_ours(hive.catalog, extra.note)
    ):
        return False
    return not hides_a_difference(*(read_note(hive.writer, s.note).text for s in (extra, keeper)))


def _merge(hive: Hive, extra: Stored, keeper: Stored, act: Act) -> None:
    (kept,) = hive.catalog.notes([keeper.id])  # An earlier merge may have changed it.
    restatement = [extra.note, *bookkeeping_on(hive.stores, extra.id)]
    edits = confirm(hive, kept, restatement, body_of(hive, extra))
    links = dict.fromkeys(("superseded_by", "merged_into"), link_to(keeper.note.path))
    write(hive.writer, edits + retire(hive, extra, "superseded", links), act)


def _archives(hive: Hive, merging: set[int]) -> list[tuple[Stored, str]]:
    """The memories to archive, each with the reason."""
    now, graph, retired = time.time(), Graph.of(hive.stores), out_of_force(hive.stores)
    in_force = hive.catalog.notes(hive.catalog.memories() - retired - merging)
    ours = {memory_id(hive.catalog, s.note): s for s in in_force if _is_ours(hive.catalog, s.note)}
    last_used = hive.last_used.last_served(ours)
    found = []
    for identifier, stored in ours.items():
        idle_days = (now - max(last_used[identifier], stored.date)) / _DAY_SECONDS
        is_passing = stored.note.memory and stored.note.memory.type in _PASSING_TYPES
        dependents = set(graph.dependents.get(stored.id, [])) - retired
        if stored.id in graph.stale and idle_days > UNUSED_DAYS:
            found.append((stored, f"stale, and not recalled in {UNUSED_DAYS} days"))
        elif is_passing and idle_days > OLD_DAYS:
            is_relied_on = dependents or confirmations(hive.stores, stored)
            found += [] if is_relied_on else [(stored, f"not recalled in {OLD_DAYS} days")]
    return sorted(found, key=lambda item: item[0].note.path)
