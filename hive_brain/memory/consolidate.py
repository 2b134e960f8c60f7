"""Tidies the memories: merges those that say the same, and archives the stale and unused."""

import time

from msgspec import Struct

from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.memory.confirm import confirm
from hive_brain.memory.conflicts import duplicates
from hive_brain.memory.describe import confirmations
from hive_brain.memory.document import read_body
from hive_brain.memory.edits import archived, changing_memories, edit, read_note, superseded_by
from hive_brain.memory.graph import Graph
from hive_brain.memory.lifetimes import out_of_force
from hive_brain.memory.links import link_to, memory_id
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
            with hive.writer.indexing_once():
                for note, _ in archives:
                    edit(hive, note, archived(), act)
    return Consolidation(
        request.apply,
        [
            Proposal(
                memory_id(extra.note), extra.note.title, "says the same", memory_id(keeper.note)
            )
            for extra, keeper in merges
        ],
        [Proposal(memory_id(note), note.title, reason, None) for note, reason in archives],
    )


def _merges(hive: Hive) -> list[tuple[Stored, Stored]]:
    """(extra, keeper). The keeper is the sound, most confirmed, oldest one."""
    pairs, stale = set(duplicates(hive.stores)), Graph.of(hive.stores).stale
    notes = hive.catalog.notes(note for pair in pairs for note in pair)
    notes.sort(
        key=lambda s: (
            s.id in stale,
            not s.note.first("key"),
            -confirmations(s.note),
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
    """Not across keys, and not where one rests on the other."""
    is_keyed_apart = extra.note.first("key") not in (None, keeper.note.first("key"))
    graph = Graph.of(hive.stores)
    is_related = extra.id in graph.under([keeper.id]) or keeper.id in graph.under([extra.id])
    # The keeper takes over the other's grounds, and must not become stale by that.
    return not is_keyed_apart and not is_related and extra.id not in graph.stale


def _merge(hive: Hive, extra: Stored, keeper: Stored, act: Act) -> None:
    """What rested on the extra one now rests on the keeper, and so does not become stale."""
    graph = Graph.of(hive.stores)
    (kept,) = hive.catalog.notes([keeper.id])  # An earlier merge may have changed it.
    body = read_body(read_note(hive, extra.note).text.encode())
    with hive.writer.indexing_once():
        for dependent in hive.catalog.notes(graph.dependents.get(extra.id, [])):
            bases = [keeper.id if base == extra.id else base for base in graph.bases[dependent.id]]
            links = [link_to(base.note.path) for base in hive.catalog.notes(bases)]
            edit(
                hive,
                dependent.note,
                {"depends_on": links + graph.missing.get(dependent.id, [])},
                act,
            )
        edit(hive, extra.note, superseded_by(keeper.note), act)
        confirm(hive, kept, extra.note, body, act)


def _archives(hive: Hive, merging: set[int]) -> list[tuple[Note, str]]:
    now, graph, retired = time.time(), Graph.of(hive.stores), out_of_force(hive.stores)
    lately, this_half_year = (
        hive.usage.served_since(now - days * _DAY_SECONDS) for days in (UNUSED_DAYS, OLD_DAYS)
    )
    passing = set().union(*(hive.catalog.having(".type", kind) for kind in _PASSING_TYPES))
    old = passing & hive.catalog.dated(0, now - OLD_DAYS * _DAY_SECONDS)
    found = []
    for stored in hive.catalog.notes((graph.stale | old) - retired - merging):
        note = stored.note
        if stored.id in graph.stale and memory_id(note) not in lately:
            found.append((note, f"stale, and not recalled in {UNUSED_DAYS} days"))
        elif stored.id in old and memory_id(note) not in this_half_year:
            is_relied_on = confirmations(note) or set(graph.dependents.get(stored.id, [])) - retired
            found += [] if is_relied_on else [(note, f"not recalled in {OLD_DAYS} days")]
    return sorted(found, key=lambda item: item[0].path)
