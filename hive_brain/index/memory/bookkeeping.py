"""What each machine has to say about a memory or a lesson: counts, times, verdicts, signatures.

Two machines must never need to change the same lines. So only the machine that wrote a note keeps
its bookkeeping in it. Any other keeps a note of its own about it, with the same properties, and
readers take them all together.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.memory.links import subjects_of_bookkeeping
from hive_brain.index.stores import Stores
from hive_brain.notes.model import ABOUT, BOOKKEEPING_TYPE, Note, fold

_COUNT = re.compile(r"[0-9]{1,9}")


def bookkeeping_on(stores: Stores, memory: int) -> list[Note]:
    """The notes that machines keep about this memory."""

    def by_subject() -> dict[int | None, list[int]]:
        found = defaultdict(list)
        for note, subject in subjects_of_bookkeeping(stores).items():
            found[subject].append(note)
        return found

    notes = stores.memo("bookkeeping", by_subject).get(memory)
    return _by_path(stores.catalog.notes(notes)) if notes else []


def bookkeeping_on_lesson(catalog: Catalog, identifier: str) -> list[Note]:
    """The notes that machines keep about a lesson. They go by its id, as it may be copied."""
    notes = _by_path(catalog.notes(catalog.having(f".{ABOUT}", fold(identifier))))
    return [note for note in notes if note.first("type") == BOOKKEEPING_TYPE]


def total(notes: Iterable[Note], counter: str) -> int:
    """The sum of a counter over these notes."""
    counts = (note.first(counter) or "" for note in notes)
    return sum(int(count) for count in counts if _COUNT.fullmatch(count))


def _by_path(found: list[Stored]) -> list[Note]:
    return sorted((stored.note for stored in found), key=lambda note: note.path)
