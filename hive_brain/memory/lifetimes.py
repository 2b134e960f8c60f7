"""When each memory stopped holding. Derived from the notes alone, however they were written."""

from collections.abc import Iterator
from itertools import groupby

from hive_brain.index.catalog import Catalog
from hive_brain.index.stores import Stores
from hive_brain.memory.links import resolved_links

_MARKED = "SELECT note FROM facets WHERE facet = 'status' AND value IN ('superseded', 'archived')"
# Only a `created` date orders memories: a file's time changes with every sync and typo fix.
_SHARING_A_KEY = """
SELECT value, note, created FROM facets JOIN files ON files.id = note
    WHERE facet = 'key' AND created IS NOT NULL AND value IN (
        SELECT value FROM facets WHERE facet = 'key' GROUP BY value HAVING count(*) > 1
    )
    ORDER BY value, created
"""


def out_of_force(stores: Stores, as_of: float | None = None) -> set[int]:
    """The memories that are superseded or archived now, or were at that time."""
    ends = stores.memo("memory ends", lambda: _ends(stores.catalog))
    if as_of is None:
        return stores.memo("out of force", lambda: set(ends))
    return {note for note, end in ends.items() if end <= as_of}


def _ends(catalog: Catalog) -> dict[int, float]:
    replaced = [(old, new) for new, old in resolved_links(catalog, "supersedes")]
    replaced += resolved_links(catalog, "superseded_by")
    began = catalog.dates(new for _, new in replaced)
    ends: dict[int, float] = {}
    for old, new in replaced:
        ends[old] = min(began[new], ends.get(old, began[new]))
    marked = set(catalog.db.column(_MARKED)) - ends.keys()
    ends = dict(_ended_by_key(catalog, marked | ends.keys())) | ends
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
        for position, (_, note, created) in enumerate(rows):
            if later := next((row[2] for row in rows[position:] if row[2] > created), None):
                yield note, later
