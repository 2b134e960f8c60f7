"""Asks a keyword engine and the vectors which notes are worth ranking."""

from typing import TYPE_CHECKING

from hive_brain.index.engine import CandidateRequest, CandidateSource, Selection
from hive_brain.index.stores import Stores
from hive_brain.recall.query import Query

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

# How many candidates each engine is asked for at least.
NOTES_PER_ENGINE, EXCHANGES_PER_ENGINE = 16, 32
_MORE_WITHOUT_PASSAGES = 2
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
    """The candidates of all sources: at least `count` admitted notes, if so many match at all."""
    if not query.terms:
        return []
    if selection.only is not None and len(selection.only) <= _RANK_ALL_UP_TO:
        return sorted(selection.only - selection.without)
    request = CandidateRequest(query.forms(), query.vector, selection, count, memories_only)
    keywords = stores.memories if memories_only else stores.passages
    if not vectors:
        return keywords.propose(request)
    if not vectors.has_passages:
        wider = request._replace(limit=count * _MORE_WITHOUT_PASSAGES)
        return keywords.propose(request) + vectors.whole_notes.propose(wider)
    # Chroma works outside the interpreter, so the other searches go on beside it.
    from_chroma = vectors.query_threads.submit(vectors.propose, request)
    sources: list[CandidateSource] = [keywords, vectors.whole_notes]
    return [note for source in sources for note in source.propose(request)] + from_chroma.result()
