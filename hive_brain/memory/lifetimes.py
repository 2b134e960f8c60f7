"""When each memory stopped holding. Derived from the notes alone, however they were written."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from hive_brain.index.catalog import Catalog
from hive_brain.index.stores import Stores

_DATE = "coalesce(files.created, files.modified)"
# Memories that name each other, as (the one that was replaced, when its successor began).
_REPLACED = f"""
SELECT named.note, {_DATE} FROM facets AS link
    JOIN facets AS named ON named.facet = 'name' AND named.value = link.value
    JOIN files ON files.id = link.note
    WHERE link.facet = 'supersedes' AND named.note != link.note
UNION ALL
SELECT link.note, {_DATE} FROM facets AS link
    JOIN facets AS named ON named.facet = 'name' AND named.value = link.value
    JOIN files ON files.id = named.note
    WHERE link.facet = 'superseded_by' AND named.note != link.note
"""
_MARKED = "SELECT note FROM facets WHERE facet = 'status' AND value IN ('superseded', 'archived')"
_SHARING_A_KEY = f"""
SELECT value, note, {_DATE} FROM facets JOIN files ON files.id = note
    WHERE facet = 'key' AND value IN (
        SELECT value FROM facets WHERE facet = 'key' GROUP BY value HAVING count(*) > 1
    )
    ORDER BY value, {_DATE}, path
"""


def out_of_force(stores: Stores, as_of: float | None = None) -> set[int]:
    """The memories that are superseded or archived now, or were at that time."""
    ends = stores.memo("memory ends", lambda: _ends(stores.catalog))
    if as_of is None:
        return stores.memo("out of force", lambda: set(ends))
    return {note for note, end in ends.items() if end <= as_of}


def _ends(catalog: Catalog) -> dict[int, float]:
    ends: dict[int, float] = {}
    for note, end in catalog.db.rows(_REPLACED):
        ends[note] = min(end, ends.get(note, end))
    marked = set(catalog.db.column(_MARKED)) - ends.keys()
    ends |= dict(_ended_by_key(catalog, marked | ends.keys())) | ends
    # With no successor to date it by, a memory ended when it was last changed.
    for stored in catalog.notes(marked - ends.keys()):
        ends[stored.id] = stored.entry.note.updated or catalog.modified(stored.id)
    return ends


def _ended_by_key(catalog: Catalog, retired: set[int]) -> Iterator[tuple[int, float]]:
    """Under one key and project, each memory gives way to the next, up to the last active one."""
    for _, group in groupby(catalog.db.rows(_SHARING_A_KEY), key=lambda row: row[0]):
        rows = list(group)
        while rows and rows[-1][1] in retired:
            rows.pop()
        for (_, note, _), (_, _, successor_date) in pairwise(rows):
            yield note, successor_date
