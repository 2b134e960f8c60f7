"""Writes a new memory or a new version of one, or confirms the one that already says the same.

Each request takes one path: check the vault, decide, write, index once, reply.
"""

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
from hive_brain.index.stores import Stores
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
from hive_brain.vault.writer import Writer

FOLDER = "Memories"

F = TypeVar("F", bound=MemoryFields)


class _NewMemory(NamedTuple):
    """A memory that is about to be written."""

    fields: MemoryFields
    # Its type, key and the like.
    filing: dict[str, Value]
    bases: list[Stored]
    replaced: list[Stored]
    # Lines of frontmatter that a person typed into the version before.
    inherited: str = ""


class _Decision(NamedTuple):
    """What comes of a request: the memory to name in the reply, and the writes to make."""

    outcome: Outcome
    note: Note
    replaced: Sequence[Stored] = ()
    edits: Sequence[PendingWrite] = ()


def remember(hive: Hive, request: RememberRequest, act: Act | None = None) -> Remembered:
    """Write a memory. It is on disk and recallable when this returns."""
    request, masked = _masked(request)
    projects = project_names(request.cwd) if request.project is None else [request.project.strip()]
    is_command, act = act is None, act or Act.new("remember")
    with changing_memories(hive):
        decision = _decide_remember(hive, request, projects)
        write(hive.writer, decision.edits, act)
        reply = _reply(hive, decision, masked)
    # A workflow's step has no leave to spend money.
    return _checked_by_model(hive, reply, act) if is_command else reply


def evolve(hive: Hive, request: EvolveRequest) -> Remembered:
    """Replace a memory with a new version. The old one is kept, out of force."""
    act = Act.new("evolve")
    with changing_memories(hive):
        old = find_memory(hive.catalog, request.memory_id)
        request.content = keep_marks(request.content, read_note(hive.writer, old.note).text)
        request, masked = _masked(request)
        decision = _decide_evolve(hive, request, old, was_masked=bool(masked))
        write(hive.writer, decision.edits, act)
        reply = _reply(hive, decision, masked)
    return _checked_by_model(hive, reply, act)


def _decide_remember(hive: Hive, request: RememberRequest, projects: Sequence[str]) -> _Decision:
    """Choose between a new memory, a new version and a confirmation. Writes nothing."""
    bases = [find_memory(hive.catalog, name) for name in request.depends_on]
    filing: dict[str, Value] = {"type": request.type, "key": request.key}
    filing["project"] = next(iter(projects), None)
    filing[EARLIER_PROJECTS] = names_to_join(hive.catalog, projects)
    new = _NewMemory(request, filing, bases, _under_key(hive.stores, projects or [""], request.key))
    note, text = _compose(hive, new)
    if request.allow_duplicate or len(new.replaced) > 1:  # A new version settles a key's clash.
        same = None
    else:  # Under a key, only that key's memory can be the one that is restated.
        alike = new.replaced if request.key else nearest_memories(hive.catalog, note)
        same = next(
            (other for other in alike if _restates(hive.writer, note, text, other.note)), None
        )
    if not same:
        return _creation(hive, new, note, text)
    if bases and same.id in Graph.of(hive.stores).stale:  # It was said again on new grounds.
        new = _next_version(hive, same, request, bases)
        return _creation(hive, new, *_compose(hive, new))
    _refuse_cycle(hive.stores, bases, [same])
    body = Body(request.content, list(request.evidence))
    return _Decision("duplicate", same.note, edits=confirm(hive, same, [note], body))


def _decide_evolve(
    hive: Hive, request: EvolveRequest, old: Stored, *, was_masked: bool
) -> _Decision:
    """Choose between a new version and no change. Writes nothing."""
    if old.id in out_of_force(hive.stores):
        successors = " or ".join(successor_ids(hive.stores, old.id))
        fix = f"evolve {successors}, which replaced it" if successors else "remember it anew"
        raise HiveError(f"{request.memory_id} is no longer in force: {fix}")
    bases = [find_memory(hive.catalog, name) for name in request.depends_on]
    bases = bases or hive.catalog.notes(Graph.of(hive.stores).bases_today(old.id))
    new = _next_version(hive, old, request, bases)
    # Two masks may stand for two values.
    if not was_masked and _changes_nothing(hive, old, new):
        return _Decision("unchanged", old.note)
    new.filing["reason"] = request.reason
    return _creation(hive, new, *_compose(hive, new))


def _next_version(hive: Hive, old: Stored, fields: MemoryFields, bases: list[Stored]) -> _NewMemory:
    """The next version of a memory: these fields, and the old values where they give none."""
    note, status = old.note, old.note.first("status")
    filing: dict[str, Value] = {name: note.first(name) for name in ("key", "project")}
    filing["type"] = note.memory.type if note.memory else None
    filing["status"] = status if status and fold(status) not in STATUSES else "active"
    if (title := own_title(note)) and not fields.title:
        verdict = compare(read_claim(title), read_claim(fields.content))
        title = None if verdict and verdict.is_conflict else title  # It states the old fact.
    text = read_note(hive.writer, note).text
    if note.memory and "machine" not in note.properties:  # Then these too are a person's own.
        confidence = note.memory.confidence if fields.confidence is None else fields.confidence
        fields = replace(
            fields, source=fields.source or note.first("source"), confidence=confidence
        )
    if not fields.evidence and not handwritten_evidence(fields.content):
        section = handwritten_evidence(body_of(hive, old).claim)
        fields = replace(fields, content=f"{fields.content}\n\n{section}".rstrip())
    fields = replace(
        fields,
        title=fields.title or (title and keep_marks(title, text)),
        tag=fields.tag or _tags_of(hive.stores, old),
        evidence=fields.evidence or tuple(body_of(hive, old).evidence),
    )
    replaced = [old, *plain_copies(hive.catalog, old)]
    return _NewMemory(fields, filing, bases, replaced, users_own_properties(text))


def _changes_nothing(hive: Hive, old: Stored, new: _NewMemory) -> bool:
    fields, graph, body = new.fields, Graph.of(hive.stores), body_of(hive, old)
    confidence = old.note.memory and old.note.memory.confidence
    return (
        Body(fields.content, list(fields.evidence)) == body
        and fields.title in (None, old.note.title)
        and set(map(fold, _tags(fields))) == set(map(fold, _tags_of(hive.stores, old)))
        and fields.confidence in (None, confidence)
        and fields.source in (None, old.note.first("source"))
        and {base.id for base in new.bases} == set(graph.bases.get(old.id, ()))
        and old.id not in graph.stale
    )


def _checked_by_model(hive: Hive, reply: Remembered, act: Act) -> Remembered:
    """Ask a configured model about a new memory's conflicts.

    This comes after the write and outside the lock, so a slow model holds nobody up.
    """
    if hive.settings.providers and reply.outcome == "created":
        from hive_brain.memory.model_check import check_again  # Slow to load.

        try:
            check_again(hive, key_of(reply.path), act)
        except HiveError as error:
            reply.notice = f"conflicts were not checked by the model: {error}"
        reply.conflicts = conflict_ids(hive.stores, key_of(reply.path))
    return reply


def _masked(fields: F) -> tuple[F, list[str]]:
    """Tidy the content and mask credentials, before its first words become a file name."""
    fields.content = trim_claim(fields.content.replace("\r\n", "\n").replace("\r", "\n"))
    if not fields.content:
        raise UsageError("content: it is empty; say what is to be remembered")
    return mask_fields(fields)


def _compose(hive: Hive, new: _NewMemory) -> tuple[Note, str]:
    """The new note, parsed and as text."""
    fields, identifier = new.fields, str(ULID())
    title = " ".join((fields.title or "").split()) or title_for(fields.content)
    properties: dict[str, Value] = {"type": None, "id": identifier, "status": "active"}
    properties |= {name: value or None for name, value in new.filing.items()}
    properties |= {
        "title": title if fields.title else None,
        "confidence": fields.confidence,
        "tags": _tags(fields),
        "created": timestamp(),
        "agent": fields.agent or None,
        "source": fields.source or None,
        **machine_properties(hive),
        "supersedes": [link_to(stored.note.path) for stored in new.replaced],
        "depends_on": list(dict.fromkeys(link_to(stored.note.path) for stored in new.bases)),
    }
    header = render_properties(properties).removesuffix("---\n") + f"{new.inherited}---\n"
    text = header + render_body(title, fields.content, list(fields.evidence))
    return parse_note(path_for(hive, FOLDER, title, identifier), text.encode()), text


def _creation(hive: Hive, new: _NewMemory, note: Note, text: str) -> _Decision:
    """Prepare the writes that add a memory and retire those that it replaces."""
    _refuse_cycle(hive.stores, new.bases, new.replaced)
    # The new note comes first: its link alone retires the old one, should we be cut short.
    edits = [PendingWrite(note.path, None, text, note)]
    for old in new.replaced:
        change = NoteChange(hive, old.note)
        for_people = {"superseded_by": link_to(note.path), "updated": timestamp()}
        status = status_of(old.note, "superseded")
        with suppress(UnmergedError):
            edits += change.edits(status, for_people if change.is_in_note else {})
    return _Decision("created", note, new.replaced, edits)


def _reply(hive: Hive, decision: _Decision, masked: list[str]) -> Remembered:
    note, replaced = decision.note, decision.replaced
    own, *supersedes = (memory_id(hive.catalog, n) for n in [note, *(s.note for s in replaced)])
    hive.last_used.mark([own])
    conflicts = conflict_ids(hive.stores, key_of(note.path))
    return Remembered(own, note.path, decision.outcome, conflicts, supersedes, masked)


def _under_key(stores: Stores, projects: Sequence[str], key: str | None) -> list[Stored]:
    """The memories in force that hold this key, under any of the project's names."""
    facets = [key_facet(project, key) for project in projects] if key else []
    notes = set[int]().union(*(stores.catalog.having("key", facet) for facet in facets))
    return stores.catalog.notes(sorted(notes - out_of_force(stores)))


def _restates(writer: Writer, note: Note, text: str, other: Note) -> bool:
    if not (verdict := judge(note, other)) or verdict.is_conflict:
        return False
    return not hides_a_difference(text, read_note(writer, other).text)


def _refuse_cycle(stores: Stores, bases: list[Stored], versions: list[Stored]) -> None:
    """Raise UsageError if a memory would rest on itself, in this version or an earlier one."""
    for base in bases if versions else ():
        below = {base.id, *Graph.of(stores).under([base.id])}
        if own := next((stored for stored in versions if stored.id in below), None):
            first, second = (memory_id(stores.catalog, stored.note) for stored in (base, own))
            raise UsageError(
                f"depends_on: {first} would make a cycle, since it is or rests on {second}"
            )


def _tags_of(stores: Stores, stored: Stored) -> tuple[str, ...]:
    notes = [stored.note, *bookkeeping_on(stores, stored.id)]
    return tuple(tag for note in notes for tag in property_tags(note.properties))


def _tags(fields: MemoryFields) -> list[str]:
    """The tags, with hyphens for the spaces that Obsidian does not allow."""
    words = (part.strip("# ").split() for tag in fields.tag for part in tag.split(","))
    return list(dict.fromkeys("-".join(parts) for parts in words if parts))
