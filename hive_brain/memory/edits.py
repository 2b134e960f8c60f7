"""Changes to memories and lessons, made so that two machines' changes can be merged.

What is written into a note that others may change too is the same on every machine. All else goes
to this machine's own lines: see `bookkeeping`.
"""

import socket
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ulid import ULID

from hive_brain.core.errors import WriteRefusedError
from hive_brain.core.locks import Lock
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_of
from hive_brain.index.memory.bookkeeping import bookkeeping_on, bookkeeping_on_lesson
from hive_brain.index.memory.links import is_our_id, link_to, memory_id, name_ending
from hive_brain.notes.edit_properties import (
    Value,
    render_properties,
    set_on_each_side,
    set_properties,
)
from hive_brain.notes.frontmatter import FORMAT, FORMAT_PROPERTY
from hive_brain.notes.memory import spelling_for
from hive_brain.notes.merge_markers import MERGE_PROBLEM
from hive_brain.notes.model import (
    ABOUT,
    BOOKKEEPING_TYPE,
    MACHINE_ID,
    STATUSES,
    MemoryStatus,
    Note,
    Parsed,
    fold,
)
from hive_brain.vault.exclusions import MACHINES_FOLDER
from hive_brain.vault.files import digest_of
from hive_brain.vault.journal import Act
from hive_brain.vault.names import portable_name
from hive_brain.vault.writer import Snapshot, Writer

Values = Mapping[str, Value]

_EXPLANATION = (
    "One machine's bookkeeping about a memory or a lesson. No other machine writes here.\n"
)


class PendingWrite(NamedTuple):
    """A write that is ready but not made, so that several can be refused together."""

    path: str
    # None for a new note.
    old: Snapshot | None
    text: str
    # What the text parses to, if that is known.
    note: Note | None = None


class NoteChange:
    """A change to one memory or lesson, and to this machine's bookkeeping about it."""

    def __init__(self, hive: Hive, note: Note, lesson_id: str | None = None) -> None:
        self._hive, self._note = hive, note
        self._about = lesson_id or memory_id(hive.catalog, note)
        if not lesson_id and not is_our_id(self._about):
            self._about = link_to(note.path)
        is_sound = MERGE_PROBLEM not in note.problems
        is_original = self._about == note.first("id")
        if is_sound and is_original and note.first(MACHINE_ID) == hive.machine_id:
            self._own: Note | None = note
        else:
            kept = (
                bookkeeping_on_lesson(hive.catalog, lesson_id)
                if lesson_id
                else bookkeeping_on(hive.stores, key_of(note.path))
            )
            self._own = next((n for n in kept if n.first(MACHINE_ID) == hive.machine_id), None)

    @property
    def is_in_note(self) -> bool:
        """Whether this machine wrote the note, and so keeps its bookkeeping there."""
        return self._own is self._note

    @property
    def own_lines(self) -> list[Note]:
        """The note that holds this machine's bookkeeping so far, if there is one."""
        return [self._own] if self._own else []

    def added(self, name: str, values: Iterable[str]) -> list[str]:
        """This machine's list of that name, with these added."""
        known = self._own.properties.get(name, []) if self._own else []
        return list(dict.fromkeys([*known, *values]))

    def edits(
        self, shared: Values, own: Values, amend: Callable[[str], str] = str
    ) -> list[PendingWrite]:
        """Prepare the writes that set these properties.

        `shared` must be the same whichever machine writes it; `own` and `amend` need not.
        """
        if self.is_in_note:
            return [prepare_edit(self._hive.writer, self._note, {**shared, **own}, amend)]
        edits = [self._bookkeeping(own, amend)] if own else []
        return edits + ([prepare_edit(self._hive.writer, self._note, shared)] if shared else [])

    def _bookkeeping(self, values: Values, amend: Callable[[str], str]) -> PendingWrite:
        if self._own:
            return prepare_edit(self._hive.writer, self._own, values, amend)
        header: Values = {"type": BOOKKEEPING_TYPE, FORMAT_PROPERTY: FORMAT, ABOUT: self._about}
        path = f"{MACHINES_FOLDER}/{self._hive.machine_id}/{ULID()}.md"
        text = amend(
            render_properties({**header, **machine_properties(self._hive), **values}) + _EXPLANATION
        )
        return PendingWrite(self._hive.writer.resolve(path, is_unique=True), None, text)


def changing_memories(hive: Hive, *, for_lessons: bool = False) -> Lock:
    """Check that the vault can be changed, and return the lock for doing so.

    Hold it from looking at the memories to writing, so that two writers cannot cross.
    """
    hive.wait_until_current(for_lessons=for_lessons)
    hive.check_vault()
    return Lock(hive.dirs.file("memory.lock"))


def timestamp(at: float | None = None) -> str:
    """A time, or now, in whole seconds, as Obsidian's date and time property has it."""
    moment = datetime.now(UTC) if at is None else datetime.fromtimestamp(at, UTC)
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def machine_properties(hive: Hive) -> dict[str, Value]:
    """Where a note was written: a name for people, and the id that it is known by."""
    return {"machine": socket.gethostname(), MACHINE_ID: hive.machine_id}


def path_for(hive: Hive, folder: str, title: str, identifier: str) -> str:
    """Where a new memory or lesson goes. Its title is left out of a name that it would exclude."""
    ending = name_ending(identifier)
    for name in (portable_name(title.rstrip("…"), room=len(ending) - len(".md")), "Note"):
        path = hive.writer.resolve(f"{folder}/{name}{ending}", is_unique=True)
        if not hive.indexer.excludes(path):
            return path
    raise WriteRefusedError(
        f"nothing was written, as an exclusion hides {folder}/; lift that first"
    )


def read_note(writer: Writer, note: Note) -> Snapshot:
    """Read an indexed note from the disk. Raises WriteRefusedError if it has gone."""
    if not (snapshot := writer.read(note.path)):
        raise WriteRefusedError(f"{note.path} has just been moved or deleted; try again")
    return snapshot


def prepare_edit(
    writer: Writer, note: Note, values: Values, amend: Callable[[str], str] = str
) -> PendingWrite:
    """Prepare a write that sets these properties, in whichever spelling the note uses."""
    writer.check_writable(old := read_note(writer, note))
    spell = spelling_for(old.text)
    change = set_on_each_side if MERGE_PROBLEM in note.problems else set_properties
    try:
        return PendingWrite(
            old.path, old, amend(change(old.text, {spell(k): values[k] for k in values}))
        )
    except WriteRefusedError as error:
        raise type(error)(f"{note.path}: {error}") from error


def write(writer: Writer, edits: Sequence[PendingWrite], act: Act | None) -> None:
    """Make the edits in order, and index them together."""
    parsed = [Parsed(edit.note, digest_of(edit.text.encode())) for edit in edits if edit.note]
    with writer.indexing_once(parsed):
        for path, old, text, _ in edits:
            writer.save(path, old, text, act, is_unique=True)


def retire(hive: Hive, stored: Stored, status: MemoryStatus, why: Values) -> list[PendingWrite]:
    """Prepare the writes that take a memory out of force, and note when and `why`."""
    change = NoteChange(hive, stored.note)
    return change.edits(status_of(stored.note, status), {**why, "updated": timestamp()})


def status_of(note: Note, status: MemoryStatus) -> dict[str, Value]:
    """The properties that give a note this status. One that a person gave it is kept beside."""
    theirs = note.first("status")
    is_theirs = theirs and fold(theirs) not in STATUSES
    return {"status": status} | ({"earlier_status": theirs} if is_theirs else {})
