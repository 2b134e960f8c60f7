"""When each memory stopped holding. Derived from the notes alone, however they were written."""

from collections.abc import Iterator
from itertools import groupby

from hive_brain.index.catalog import Catalog
from hive_brain.index.stores import Stores
from hive_brain.memory.links import resolved_links

# Only a `created` date orders memories: a file's time changes with every sync and typo fix.
_SHARING_A_KEY = """
SELECT value, note, created, EXISTS (SELECT * FROM facets WHERE facet = '.id' AND note = files.id)
    FROM facets JOIN files ON files.id = note
    WHERE facet = 'key' AND created IS NOT NULL AND value IN (
        SELECT value FROM facets WHERE facet = 'key' GROUP BY value HAVING count(*) > 1
    )
    ORDER BY value, created
"""


def out_of_force(stores: Stores, as_of: float | None = None) -> set[int]:
    """The memories that are superseded or archived now, or were at that time."""
    if as_of is None:
        return stores.memo("out of force", lambda: {*_marked(stores), *_dated_ends(stores)})
    ends = _dated_ends(stores).copy()
    # With no successor to date it by, a memory ended when it was last changed.
    for stored in stores.catalog.notes(_marked(stores) - ends.keys()):
        ends[stored.id] = stored.note.updated or stores.catalog.modified(stored.id)
    return {note for note, end in ends.items() if end <= as_of}


def replacements(stores: Stores) -> set[tuple[int, int]]:
    """(old, new), from the links on either side."""

    def read() -> set[tuple[int, int]]:
        forward = {(old, new) for new, old in resolved_links(stores.catalog, "supersedes")}
        return forward | set(resolved_links(stores.catalog, "superseded_by"))

    return stores.memo("replacements", read)


def standoffs(stores: Stores) -> set[tuple[int, int]]:
    """Two machines settled one conflict in opposite ways. Neither side may be lost by that."""
    replaced = replacements(stores)
    return {(old, new) for old, new in replaced if (new, old) in replaced}


def _marked(stores: Stores) -> set[int]:
    superseded = stores.catalog.having("status", "superseded")
    superseded -= {old for old, _ in standoffs(stores)}
    return superseded | stores.catalog.having("status", "archived")


def _dated_ends(stores: Stores) -> dict[int, float]:
    def read() -> dict[int, float]:
        replaced = replacements(stores) - standoffs(stores)
        dates = stores.catalog.dates(note for pair in replaced for note in pair)
        ends: dict[int, float] = {}
        for old, new in sorted(replaced, key=lambda pair: -dates[pair[1]]):
            ends[old] = dates[new]
        # The loser of a conflict held until that was settled, not until the winner was written.
        for stored in stores.catalog.notes(ends.keys() & stores.catalog.with_facet(".lost")):
            ends[stored.id] = stored.note.updated or ends[stored.id]
        return dict(_ended_by_key(stores.catalog, _marked(stores) | ends.keys())) | ends

    return stores.memo("memory ends", read)


def _ended_by_key(catalog: Catalog, retired: set[int]) -> Iterator[tuple[int, float]]:
    """A memory typed by hand replaces earlier ones of its key. One with an id names those it
    replaces, so an earlier one that it does not name came from another machine: a conflict."""
    for _, group in groupby(catalog.db.rows(_SHARING_A_KEY), key=lambda row: row[0]):
        rows = list(group)
        while rows and rows[-1][1] in retired:
            rows.pop()
        by_hand = [created for _, _, created, has_id in rows if not has_id]
        for _, note, created, _ in rows:
            if later := next((date for date in by_hand if date > created), None):
                yield note, later
