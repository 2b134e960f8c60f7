"""Writes a new memory, or confirms the one that already says the same."""

import socket
from typing import TypeVar

import msgspec
from ulid import ULID

from hive_brain.errors import HiveError, UsageError
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_facet, key_of
from hive_brain.memory.confirm import confirm
from hive_brain.memory.describe import conflict_ids, successor_ids
from hive_brain.memory.document import Body, render_body, title_for
from hive_brain.memory.edits import changing_memories, prepare_edit, superseded_by, timestamp
from hive_brain.memory.graph import Graph
from hive_brain.memory.lifetimes import out_of_force
from hive_brain.memory.links import find_memory, link_to, memory_id, name_ending
from hive_brain.memory.pairs import related_memories
from hive_brain.memory.project import project_of
from hive_brain.memory.requests import Draft, EvolveRequest, Remembered, RememberRequest
from hive_brain.notes.model import Note, typed_tags
from hive_brain.notes.parse import parse_note
from hive_brain.notes.splice import Value, render_properties
from hive_brain.secrets import mask_fields
from hive_brain.vault.journal import Act
from hive_brain.vault.names import portable_name

FOLDER = "Memories"

D = TypeVar("D", bound=Draft)


def remember(hive: Hive, request: RememberRequest, act: Act | None = None) -> Remembered:
    """Write a memory. It is on disk and recallable when this returns."""
    request, masked = _masked(request)
    project = project_of(request.cwd) if request.project is None else request.project.strip()
    is_command, act = act is None, act or Act.new("remember")
    with changing_memories(hive):
        bases = [find_memory(hive.catalog, name) for name in request.depends_on]
        under_key = (
            hive.catalog.having("key", key_facet(project, request.key)) if request.key else set()
        )
        replaced = hive.catalog.notes(sorted(under_key - out_of_force(hive.stores)))
        filing = {"type": request.type, "key": request.key, "project": project}
        note, text = _compose(request, filing, bases, replaced)
        same = None if request.allow_duplicate else _restated(hive, note, replaced)
        if same and bases and same.id in Graph.of(hive.stores).stale:
            replaced = [same]  # Said again on new grounds, it is a new version.
            filing["key"] = same.note.first("key")
            note, text = _compose(request, filing, bases, replaced)
        elif same:
            _refuse_cycle(hive, bases, [same])
            confirm(hive, same, note, Body(request.content, list(request.evidence)), act)
            path, conflicts = same.note.path, conflict_ids(hive, same.id)
            return Remembered(memory_id(same.note), path, "duplicate", conflicts, [], masked)
        reply = _create(hive, note, text, bases, replaced, act, masked)
    # A workflow's step has no leave to spend money.
    return _checked_again(hive, reply, act) if is_command else reply


def evolve(hive: Hive, request: EvolveRequest) -> Remembered:
    """Replace a memory with a new version. The old one stays as history."""
    request, masked = _masked(request)
    with changing_memories(hive):
        old, retired = find_memory(hive.catalog, request.memory_id), out_of_force(hive.stores)
        if old.id in retired:
            successors = " or ".join(successor_ids(hive, old.id))
            mend = f"evolve {successors}, which replaced it" if successors else "remember it anew"
            raise HiveError(f"{request.memory_id} is no longer in force: {mend}")
        note, graph = old.note, Graph.of(hive.stores)
        bases = [find_memory(hive.catalog, name) for name in request.depends_on]
        # The new version rests on what the old one did, as far as that still holds.
        inherited = [b for b in graph.bases.get(old.id, []) if b not in retired | graph.stale]
        bases = bases or hive.catalog.notes(inherited)
        filing = {name: note.first(name) for name in ("key", "project")}
        filing |= {"type": note.memory.type if note.memory else None, "reason": request.reason}
        request = msgspec.structs.replace(
            request, tag=request.tag or tuple(typed_tags(note.properties))
        )
        new, text = _compose(request, filing, bases, [old])
        reply = _create(hive, new, text, bases, [old], act := Act.new("evolve"), masked)
    return _checked_again(hive, reply, act)


def _checked_again(hive: Hive, reply: Remembered, act: Act) -> Remembered:
    """After the write and outside the lock: a slow model loses nothing and holds nobody up."""
    if hive.settings.providers:
        from hive_brain.memory.second_check import check_again

        try:
            check_again(hive, key_of(reply.path), act)
        except HiveError as error:
            reply.notice = f"conflicts were not checked by the model: {error}"
        reply.conflicts = conflict_ids(hive, key_of(reply.path))
    return reply


def _masked(draft: D) -> tuple[D, list[str]]:
    """Masked before anything is made of it, since its first words become a file name."""
    draft.content = draft.content.replace("\r\n", "\n").replace("\r", "\n").strip()
    if not draft.content:
        raise UsageError("content: it is empty; say what is to be remembered")
    return mask_fields(draft)


def _compose(
    draft: Draft, filing: dict[str, str | None], bases: list[Stored], replaced: list[Stored]
) -> tuple[Note, str]:
    identifier = str(ULID())
    title = " ".join((draft.title or "").split()) or title_for(draft.content)
    properties: dict[str, Value] = {"type": None, "id": identifier, "status": "active"}
    properties |= {name: value or None for name, value in filing.items()}
    properties |= {
        "title": title if draft.title else None,
        "confidence": draft.confidence,
        "tags": _tags(draft),
        "created": timestamp(),
        "agent": draft.agent or None,
        "source": draft.source or None,
        "machine": socket.gethostname(),
        "supersedes": [link_to(stored.note.path) for stored in replaced],
        "depends_on": list(dict.fromkeys(link_to(stored.note.path) for stored in bases)),
    }
    text = render_properties(properties) + render_body(title, draft.content, list(draft.evidence))
    ending = name_ending(identifier)
    name = portable_name(title.rstrip("…"), room=len(ending.removesuffix(".md")))
    path = f"{FOLDER}/{name}{ending}"
    return parse_note(path, text.encode()), text


def _create(
    hive: Hive,
    note: Note,
    text: str,
    bases: list[Stored],
    replaced: list[Stored],
    act: Act,
    masked: list[str],
) -> Remembered:
    _refuse_cycle(hive, bases, replaced)
    note.path = hive.writer.resolve(note.path, is_unique=True)
    edits = [prepare_edit(hive, stored.note, superseded_by(note)) for stored in replaced]
    with hive.writer.indexing_once():
        # The new note comes first: its link alone retires the old one, should we be cut short.
        hive.writer.create(note.path, text, act, is_unique=True)
        for old, new_text in edits:
            hive.writer.replace(old, new_text, act)
    if hive.indexer.excludes(note.path):
        raise HiveError(f"{note.path} was written, but an exclusion keeps it out of recall")
    supersedes = [memory_id(stored.note) for stored in replaced]
    conflicts = conflict_ids(hive, key_of(note.path))
    return Remembered(memory_id(note), note.path, "created", conflicts, supersedes, masked)


def _restated(hive: Hive, note: Note, replaced: list[Stored]) -> Stored | None:
    """Under a key, only that key's memory can be the one that is restated."""
    retired, keyed = out_of_force(hive.stores), {stored.id for stored in replaced}
    for other, verdict in related_memories(hive.stores, note):
        fits_key = other.id in keyed or not note.first("key")
        if not verdict.is_conflict and other.id not in retired and fits_key:
            return other
    return None


def _refuse_cycle(hive: Hive, bases: list[Stored], versions: list[Stored]) -> None:
    """A memory cannot rest on itself, in this version or in one that it replaces."""
    for base in bases if versions else ():
        below = {base.id, *Graph.of(hive.stores).under([base.id])}
        if own := next((stored for stored in versions if stored.id in below), None):
            raise UsageError(
                f"depends_on: {memory_id(base.note)} would make a cycle, "
                f"since it is or rests on {memory_id(own.note)}"
            )


def _tags(draft: Draft) -> list[str]:
    """Obsidian's tags cannot hold spaces."""
    words = (part.strip("# ").split() for tag in draft.tag for part in tag.split(","))
    return list(dict.fromkeys("-".join(parts) for parts in words if parts))
