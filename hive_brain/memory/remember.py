"""Writes a new memory or a new version of one, or confirms the one that already says the same."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from msgspec.structs import replace
from ulid import ULID

from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.secrets import keep_marks, mask_fields
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_facet, key_of
from hive_brain.index.memory.bookkeeping import bookkeeping_on
from hive_brain.index.memory.duplicates import hides_a_difference, own_title, plain_copies
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.memory.links import find_memory, link_to, memory_id
from hive_brain.index.memory.pairs import judge, names_to_join, nearest_memories
from hive_brain.language.claims import compare, read_claim
from hive_brain.memory.confirm import confirm
from hive_brain.memory.describe import body_of, conflict_ids, successor_ids
from hive_brain.memory.edits import (
    NoteChange,
    PendingWrite,
    changing_memories,
    machine_properties,
    path_for,
    read_note,
    status_of,
    timestamp,
    write,
)
from hive_brain.memory.requests import (
    EvolveRequest,
    MemoryFields,
    Outcome,
    Remembered,
    RememberRequest,
)
from hive_brain.notes.edit_properties import UnmergedError, Value, render_properties
from hive_brain.notes.memory import handwritten_evidence, trim_claim, users_own_properties
from hive_brain.notes.memory_body import Body, render_body, title_for
from hive_brain.notes.model import EARLIER_PROJECTS, STATUSES, Note, fold, property_tags
from hive_brain.notes.parse import parse_note
from hive_brain.projects.names import project_names
from hive_brain.vault.journal import Act

FOLDER = "Memories"

D = TypeVar("D", bound=MemoryFields)


class _NewMemory(NamedTuple):
    """A memory that is about to be written."""

    draft: MemoryFields
    # Its type, key and the like.
    filing: dict[str, Value]
    bases: list[Stored]
    replaced: list[Stored]
    # Lines of frontmatter that a person typed into the version before.
    inherited: str = ""


def remember(hive: Hive, request: RememberRequest, act: Act | None = None) -> Remembered:
    """Write a memory. It is on disk and recallable when this returns."""
    request, masked = _masked(request)
    projects = project_names(request.cwd) if request.project is None else [request.project.strip()]
    is_command, act = act is None, act or Act.new("remember")
    with changing_memories(hive):
        bases = [find_memory(hive.catalog, name) for name in request.depends_on]
        filing: dict[str, Value] = {"type": request.type, "key": request.key}
        filing["project"] = next(iter(projects), None)
        filing[EARLIER_PROJECTS] = names_to_join(hive.catalog, projects)
        new = _NewMemory(request, filing, bases, _under_key(hive, projects or [""], request.key))
        note, text = _compose(hive, new)
        if request.allow_duplicate or len(new.replaced) > 1:  # A new version settles a key's clash.
            same = None
        else:  # Under a key, only that key's memory can be the one that is restated.
            alike = new.replaced if request.key else nearest_memories(hive.catalog, note)
            same = next((other for other in alike if _restates(hive, note, text, other.note)), None)
        if same and bases and same.id in Graph.of(hive.stores).stale:
            new = _next_version(hive, same, request, bases)  # It was said again on new grounds.
            note, text = _compose(hive, new)
        elif same:
            _refuse_cycle(hive, bases, [same])
            body = Body(request.content, list(request.evidence))
            write(hive, confirm(hive, same, [note], body), act)
            return _reply(hive, same.note, "duplicate", [], masked)
        _create(hive, new, note, text, act)
        reply = _reply(hive, note, "created", new.replaced, masked)
    # A workflow's step has no leave to spend money.
    return _checked_again(hive, reply, act) if is_command else reply


def evolve(hive: Hive, request: EvolveRequest) -> Remembered:
    """Replace a memory with a new version. The old one stays as history."""
    with changing_memories(hive):
        old = find_memory(hive.catalog, request.memory_id)
        request.content = keep_marks(request.content, read_note(hive, old.note).text)
        request, masked = _masked(request)
        if old.id in out_of_force(hive.stores):
            successors = " or ".join(successor_ids(hive, old.id))
            fix = f"evolve {successors}, which replaced it" if successors else "remember it anew"
            raise HiveError(f"{request.memory_id} is no longer in force: {fix}")
        bases = [find_memory(hive.catalog, name) for name in request.depends_on]
        bases = bases or hive.catalog.notes(Graph.of(hive.stores).bases_today(old.id))
        new = _next_version(hive, old, request, bases)
        # Two masks may stand for two values.
        if not masked and _changes_nothing(hive, old, new):
            return _reply(hive, old.note, "unchanged", [], masked)
        new.filing["reason"] = request.reason
        note, text = _compose(hive, new)
        _create(hive, new, note, text, act := Act.new("evolve"))
        reply = _reply(hive, note, "created", new.replaced, masked)
    return _checked_again(hive, reply, act)


def _next_version(hive: Hive, old: Stored, draft: MemoryFields, bases: list[Stored]) -> _NewMemory:
    """The draft, with all that the old version has and the draft says nothing about."""
    note, status = old.note, old.note.first("status")
    filing: dict[str, Value] = {name: note.first(name) for name in ("key", "project")}
    filing["type"] = note.memory.type if note.memory else None
    filing["status"] = status if status and fold(status) not in STATUSES else "active"
    if (title := own_title(note)) and not draft.title:
        verdict = compare(read_claim(title), read_claim(draft.content))
        title = None if verdict and verdict.is_conflict else title  # It states the old fact.
    text = read_note(hive, note).text
    if note.memory and "machine" not in note.properties:  # Then these too are a person's own.
        confidence = note.memory.confidence if draft.confidence is None else draft.confidence
        draft = replace(draft, source=draft.source or note.first("source"), confidence=confidence)
    if not draft.evidence and not handwritten_evidence(draft.content):
        section = handwritten_evidence(body_of(hive, old).claim)
        draft = replace(draft, content=f"{draft.content}\n\n{section}".rstrip())
    draft = replace(
        draft,
        title=draft.title or (title and keep_marks(title, text)),
        tag=draft.tag or _tags_of(hive, old),
        evidence=draft.evidence or tuple(body_of(hive, old).evidence),
    )
    replaced = [old, *plain_copies(hive.catalog, old)]
    return _NewMemory(draft, filing, bases, replaced, users_own_properties(text))


def _changes_nothing(hive: Hive, old: Stored, new: _NewMemory) -> bool:
    draft, graph, body = new.draft, Graph.of(hive.stores), body_of(hive, old)
    confidence = old.note.memory and old.note.memory.confidence
    return (
        Body(draft.content, list(draft.evidence)) == body
        and draft.title in (None, old.note.title)
        and set(map(fold, _tags(draft))) == set(map(fold, _tags_of(hive, old)))
        and draft.confidence in (None, confidence)
        and draft.source in (None, old.note.first("source"))
        and {base.id for base in new.bases} == set(graph.bases.get(old.id, ()))
        and old.id not in graph.stale
    )


def _checked_again(hive: Hive, reply: Remembered, act: Act) -> Remembered:
    """After the write and outside the lock: a slow model loses nothing and holds nobody up."""
    if hive.settings.providers:
        from hive_brain.memory.model_check import check_again

        try:
            check_again(hive, key_of(reply.path), act)
        except HiveError as error:
            reply.notice = f"conflicts were not checked by the model: {error}"
        reply.conflicts = conflict_ids(hive, key_of(reply.path))
    return reply


def _masked(draft: D) -> tuple[D, list[str]]:
    """Masked before anything is made of it, since its first words become a file name."""
    draft.content = trim_claim(draft.content.replace("\r\n", "\n").replace("\r", "\n"))
    if not draft.content:
        raise UsageError("content: it is empty; say what is to be remembered")
    return mask_fields(draft)


def _compose(hive: Hive, new: _NewMemory) -> tuple[Note, str]:
    draft, identifier = new.draft, str(ULID())
    title = " ".join((draft.title or "").split()) or title_for(draft.content)
    properties: dict[str, Value] = {"type": None, "id": identifier, "status": "active"}
    properties |= {name: value or None for name, value in new.filing.items()}
    properties |= {
        "title": title if draft.title else None,
        "confidence": draft.confidence,
        "tags": _tags(draft),
        "created": timestamp(),
        "agent": draft.agent or None,
        "source": draft.source or None,
        **machine_properties(hive),
        "supersedes": [link_to(stored.note.path) for stored in new.replaced],
        "depends_on": list(dict.fromkeys(link_to(stored.note.path) for stored in new.bases)),
    }
    header = render_properties(properties).removesuffix("---\n") + f"{new.inherited}---\n"
    text = header + render_body(title, draft.content, list(draft.evidence))
    return parse_note(path_for(hive, FOLDER, title, identifier), text.encode()), text


def _create(hive: Hive, new: _NewMemory, note: Note, text: str, act: Act) -> None:
    _refuse_cycle(hive, new.bases, new.replaced)
    # The new note comes first: its link alone retires the old one, should we be cut short.
    edits = [PendingWrite(note.path, None, text)]
    for old in new.replaced:
        change = NoteChange(hive, old.note)
        for_people = {"superseded_by": link_to(note.path), "updated": timestamp()}
        status = status_of(old.note, "superseded")
        with suppress(UnmergedError):
            edits += change.edits(status, for_people if change.is_in_note else {})
    write(hive, edits, act)


def _reply(
    hive: Hive, note: Note, outcome: Outcome, replaced: list[Stored], masked: list[str]
) -> Remembered:
    own, *supersedes = (memory_id(hive.catalog, n) for n in [note, *(s.note for s in replaced)])
    hive.last_used.note([own])
    conflicts = conflict_ids(hive, key_of(note.path))
    return Remembered(own, note.path, outcome, conflicts, supersedes, masked)


def _under_key(hive: Hive, projects: Sequence[str], key: str | None) -> list[Stored]:
    """The memories in force that hold this key, under any of the project's names."""
    facets = [key_facet(project, key) for project in projects] if key else []
    notes = set[int]().union(*(hive.catalog.having("key", facet) for facet in facets))
    return hive.catalog.notes(sorted(notes - out_of_force(hive.stores)))


def _restates(hive: Hive, note: Note, text: str, other: Note) -> bool:
    if not (verdict := judge(note, other)) or verdict.is_conflict:
        return False
    return not hides_a_difference(text, read_note(hive, other).text)


def _refuse_cycle(hive: Hive, bases: list[Stored], versions: list[Stored]) -> None:
    """A memory cannot rest on itself, in this version or in one that it replaces."""
    for base in bases if versions else ():
        below = {base.id, *Graph.of(hive.stores).under([base.id])}
        if own := next((stored for stored in versions if stored.id in below), None):
            first, second = (memory_id(hive.catalog, stored.note) for stored in (base, own))
            raise UsageError(
                f"depends_on: {first} would make a cycle, since it is or rests on {second}"
            )


def _tags_of(hive: Hive, stored: Stored) -> tuple[str, ...]:
    notes = [stored.note, *bookkeeping_on(hive.stores, stored.id)]
    return tuple(tag for note in notes for tag in property_tags(note.properties))


def _tags(draft: MemoryFields) -> list[str]:
    """Obsidian's tags cannot hold spaces."""
    words = (part.strip("# ").split() for tag in draft.tag for part in tag.split(","))
    return list(dict.fromkeys("-".join(parts) for parts in words if parts))
