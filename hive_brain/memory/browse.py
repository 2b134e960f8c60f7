"""Lists memories: the best matches for a query, or a filtered page."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.memory.links import memory_id
from hive_brain.memory.describe import describe
from hive_brain.memory.requests import Memory
from hive_brain.recall.requests import (
    MAX_LIMIT,
    MAX_QUERY_CHARACTERS,
    Filters,
    Question,
    RecallRequest,
)
from hive_brain.recall.search import search
from hive_brain.recall.selection import select

_MOST_FILTER_VALUES = 100
_MOST_MATCHES = 60


class BrowseRequest(Filters, frozen=True, kw_only=True):
    # With a query, its best matches. Without, all that pass the filters, newest first.
    q: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)] = ""
    standing: Literal["active", "stale", "retired"] = "active"
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 20


class MemoryPage(Struct):
    total: int
    memories: list[Memory]
    # The commonest values to filter by.
    projects: list[str]
    tags: list[str]


def browse(hive: Hive, request: BrowseRequest) -> MemoryPage:
    """A page of the memories that pass the filters."""
    hive.wait_for_edits()
    stores, commonest = hive.stores, hive.catalog.commonest_in_memories
    is_retired, retired = request.standing == "retired", out_of_force(stores)
    only = select(stores, request, set(), with_retired=True).only
    if request.q.strip():
        filters = {name: getattr(request, name) for name in Filters.__struct_fields__}
        question = Question(q=request.q, scope="agent-memory", **filters)
        ids = [s.id for s in best_matches(hive, question, _MOST_MATCHES, with_retired=is_retired)]
    else:
        ids = stores.memo("newest memories", hive.catalog.newest_memories)
    ids = [n for n in ids if (n in retired) == is_retired and (only is None or n in only)]
    if request.standing == "stale":
        ids = list(filter(Graph.of(stores).stale.__contains__, ids))
    shown = hive.catalog.notes(ids[request.offset : request.offset + request.limit])
    projects, tags = stores.memo(
        "filters", lambda: [commonest(f, _MOST_FILTER_VALUES) for f in (".project", "tag")]
    )
    return MemoryPage(len(ids), [describe(hive, stored) for stored in shown], projects, tags)


def query_memories(hive: Hive, request: RecallRequest) -> list[Memory]:
    """The memories that match a query, best first, in full."""
    question = msgspec.structs.replace(request, scope="agent-memory")
    best = best_matches(hive, question, request.limit)
    hive.last_used.mark(memory_id(hive.catalog, stored.note) for stored in best)
    return [describe(hive, stored) for stored in best]


def best_matches(
    hive: Hive, question: Question, count: int, *, with_retired: bool = False
) -> list[Stored]:
    """The notes that best answer a question, best first."""
    if not (found := search(hive, question, count, with_retired=with_retired).found):
        return []
    return list(map(found.ranking.pool.note, found.ranking.best_of_each_source(count)))
