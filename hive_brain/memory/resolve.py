"""Settles a conflict, and records the decision as a note."""

import getpass

from ulid import ULID

from hive_brain.errors import NotFoundError, UsageError
from hive_brain.hive import Hive
from hive_brain.memory.describe import ids_of, list_conflicts
from hive_brain.memory.edits import changing_memories, prepare_edit, superseded_by, timestamp
from hive_brain.memory.graph import Graph
from hive_brain.memory.lifetimes import replacements
from hive_brain.memory.links import find_memory, link_to, memory_id
from hive_brain.memory.requests import Resolution, ResolveRequest
from hive_brain.notes.splice import Value, render_properties
from hive_brain.secrets import mask_fields
from hive_brain.status import NoFields
from hive_brain.vault.journal import Act

_EXPLANATION = (
    "Two memories disagreed. The winner holds; the loser is superseded and kept as history.\n"
)


def resolve(hive: Hive, request: ResolveRequest) -> Resolution:
    """Choose the winner. The loser is superseded, and what was built on it becomes stale."""
    request, masked = mask_fields(request)
    with changing_memories(hive):
        conflict = next(
            (c for c in list_conflicts(hive, NoFields()) if c.id == request.conflict), None
        )
        if not conflict:
            raise NotFoundError(
                f"no open conflict has the id {request.conflict!r}; see `conflicts`"
            )
        winner = find_memory(hive.catalog, request.winner)
        if (winner_id := memory_id(winner.note)) not in conflict.memories:
            raise UsageError(f"winner: it must be {' or '.join(conflict.memories)}")
        (loser_id,) = set(conflict.memories) - {winner_id}
        loser = find_memory(hive.catalog, loser_id)
        # Two machines may each settle the same conflict, so its id alone will not do.
        path = hive.writer.resolve(f"Conflicts/{conflict.id} {str(ULID())[-6:].lower()}.md")
        edits = [
            prepare_edit(hive, loser.note, superseded_by(winner.note) | {"lost": link_to(path)})
        ]
        if (winner.id, loser.id) in replacements(hive.stores):
            restored: dict[str, Value] = {"status": "active", "superseded_by": None, "lost": None}
            edits.append(prepare_edit(hive, winner.note, restored))
        record = render_properties(
            {
                "type": "conflict",
                "id": conflict.id,
                "status": "resolved",
                "winner": link_to(winner.note.path),
                "loser": link_to(loser.note.path),
                "reason": request.reason or None,
                "resolved_by": request.resolved_by or getpass.getuser(),
                "created": timestamp(),
            }
        )
        act = Act.new("resolve")
        with hive.writer.indexing_once():
            hive.writer.create(path, f"{record}# Conflict {conflict.id}\n\n{_EXPLANATION}", act)
            for old, text in edits:
                hive.writer.replace(old, text, act)
        stale = ids_of(hive, Graph.of(hive.stores).built_on([loser.id]))
    return Resolution(conflict.id, path, winner_id, loser_id, stale, masked)
