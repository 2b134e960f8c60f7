"""Settles a conflict, and records the decision as a note."""

import getpass

from ulid import ULID

from hive_brain.core.errors import NotFoundError, UsageError
from hive_brain.core.fields import NoFields
from hive_brain.core.secrets import mask_fields
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.memory.duplicates import plain_copies
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import standoffs
from hive_brain.index.memory.links import find_memory, link_to, memory_id, name_ending
from hive_brain.memory.describe import ids_of, list_conflicts
from hive_brain.memory.edits import (
    NoteChange,
    PendingWrite,
    changing_memories,
    prepare_edit,
    retire,
    timestamp,
    write,
)
from hive_brain.memory.requests import Resolution, ResolveRequest
from hive_brain.notes.edit_properties import Value, render_properties
from hive_brain.vault.journal import Act

_ONE_WON = "Two memories disagreed. The winner holds; the loser is superseded and kept as history."
_BOTH_HOLD = "Two memories seemed to disagree. Both hold."


def resolve(hive: Hive, request: ResolveRequest) -> Resolution:
    """Choose the winner. The loser is superseded, and what was built on it becomes stale."""
    request, masked = mask_fields(request)
    with changing_memories(hive):
        first, second = _sides(hive, request)
        # Two machines may each settle the same conflict, so its id alone will not do.
        path = hive.writer.resolve(f"Conflicts/{request.conflict}{name_ending(str(ULID()))}")
        links = [link_to(side.note.path) for side in (first, second)]
        outcome: dict[str, Value]
        if request.keep_both:
            change = NoteChange(hive, second.note)
            edits = change.edits(
                {}, {"compatible_with": change.added("compatible_with", links[:1])}
            )
            outcome, explanation = {"memories": links}, _BOTH_HOLD
        else:
            copies = [copy for copy in plain_copies(hive.catalog, second) if copy.id != first.id]
            edits = [e for lost in [second, *copies] for e in _defeat(hive, first, lost, path)]
            if any(old == first.id for old, _ in standoffs(hive.stores)):  # Another machine chose.
                edits.append(prepare_edit(hive.writer, first.note, {"status": "active"}))
            outcome, explanation = {"winner": links[0], "loser": links[1]}, _ONE_WON
        header = render_properties(
            {"type": "conflict", "id": request.conflict, "status": "resolved"}
            | outcome
            | {
                "reason": request.reason or None,
                "resolved_by": request.resolved_by or getpass.getuser(),
                "created": timestamp(),
            }
        )
        write(
            hive.writer,
            [PendingWrite(path, None, f"{header}{explanation}\n"), *edits],
            Act.new("resolve"),
        )
        if request.keep_both:
            return Resolution(request.conflict, path, None, None, [], masked)
        stale = ids_of(hive.catalog, Graph.of(hive.stores).built_on([second.id]))
        winner, loser = (memory_id(hive.catalog, side.note) for side in (first, second))
        return Resolution(request.conflict, path, winner, loser, stale, masked)


def _sides(hive: Hive, request: ResolveRequest) -> list[Stored]:
    """The conflict's memories, the winner first."""
    if bool(request.winner) == request.keep_both:
        raise UsageError("give either `winner` or `keep_both`")
    conflict = next((c for c in list_conflicts(hive, NoFields()) if c.id == request.conflict), None)
    if not conflict:
        raise NotFoundError(f"no open conflict has the id {request.conflict!r}; see `conflicts`")
    chosen = request.winner and find_memory(hive.catalog, request.winner)
    winner = chosen and memory_id(hive.catalog, chosen.note)
    if winner and winner not in conflict.memories:
        raise UsageError(f"winner: it must be {' or '.join(conflict.memories)}")
    return [
        find_memory(hive.catalog, side)
        for side in sorted(conflict.memories, key=lambda side: side != winner)
    ]


def _defeat(hive: Hive, winner: Stored, loser: Stored, record: str) -> list[PendingWrite]:
    victors = NoteChange(hive, loser.note).added("superseded_by", [link_to(winner.note.path)])
    why: dict[str, Value] = {"superseded_by": victors if victors[1:] else victors[0]}
    return retire(hive, loser, "superseded", why | {"lost": link_to(record)})
