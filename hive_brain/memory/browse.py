"""Pages through the memories."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hive_brain.hive import Hive
from hive_brain.memory.describe import best_matches, describe
from hive_brain.memory.graph import Graph
from hive_brain.memory.lifetimes import out_of_force
from hive_brain.memory.requests import Memory
from hive_brain.recall.requests import MAX_LIMIT, MAX_QUERY_CHARACTERS, Filters, Question
from hive_brain.recall.selection import select

_VALUES = """SELECT value FROM facets JOIN files ON id = note
    WHERE facet = ? AND is_memory GROUP BY value ORDER BY count(*) DESC LIMIT 100"""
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
    stores, rows = hive.stores, hive.catalog.db.column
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
    projects, tags = stores.memo("filters", lambda: [rows(_VALUES, f) for f in (".project", "tag")])
    return MemoryPage(len(ids), [describe(hive, stored) for stored in shown], projects, tags)
