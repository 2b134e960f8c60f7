"""Asks the engines which notes are worth ranking."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from hive_brain.index.stores import Stores
from hive_brain.recall.query import Query
from hive_brain.recall.selection import Selection

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

NOTES_PER_ENGINE = 24
_PASSAGES_PER_NOTE = 3
_WIDENING = 6
_MOST_VECTORS = 200
# So few notes are quicker to rank outright than to search for.
_RANK_ALL_UP_TO = 100


def propose(
    stores: Stores,
    vectors: "VectorStores | None",
    query: Query,
    selection: Selection,
    count: int,
    *,
    memories_only: bool,
) -> list[int]:
    """At least `count` notes that the selection admits, if so many match at all."""
    if not query.terms:
        return []
    if selection.only is not None and len(selection.only) <= _RANK_ALL_UP_TO:
        return sorted(selection.only - selection.without)
    wanted = max(count, NOTES_PER_ENGINE)
    terms = query.forms()
    everything = stores.passages.count_passages()
    engine = stores.memories if memories_only else stores.passages
    notes = _widen(partial(engine.search, terms), everything, selection, wanted)
    if vectors and query.vector is not None:
        nearest = partial(vectors.nearest_notes, query.vector, is_memory=memories_only)
        notes += _widen(nearest, _MOST_VECTORS, selection, wanted)
        notes += vectors.whole_notes.nearest(query.vector, selection.admits, wanted)
    return notes


def _widen(
    search: Callable[[int], list[int]], most: int, selection: Selection, wanted: int
) -> list[int]:
    """The engines know nothing of filters, so ask for more until enough notes pass."""
    limit = wanted * _PASSAGES_PER_NOTE
    while True:
        found = search(limit)
        notes = [note for note in dict.fromkeys(found) if selection.admits(note)]
        if len(notes) >= wanted or len(found) < limit or limit >= most:
            return notes[:wanted]
        limit *= _WIDENING
