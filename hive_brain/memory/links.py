"""The links between memories, each resolved to one note as Obsidian would resolve it."""

from itertools import groupby
from posixpath import dirname

from hive_brain.index.catalog import Catalog
from hive_brain.index.entry import reference_key

_MATCHES = """
SELECT link.note, link.value, origin.path, named.note, target.path FROM facets AS link
    CROSS JOIN facets AS named ON named.facet = 'name' AND named.value = link.value
    JOIN files AS origin ON origin.id = link.note
    JOIN files AS target ON target.id = named.note
    WHERE link.facet = ? AND named.note != link.note
    ORDER BY link.value, link.note
"""


def resolved_links(catalog: Catalog, kind: str) -> list[tuple[int, int]]:
    """(from, to) for each link in the property `kind`."""
    links = []
    for (note, name, origin), rows in groupby(catalog.db.rows(_MATCHES, kind), lambda r: r[:3]):
        # Of several notes of one name: the exact path, then the same folder, then the shortest.
        ranked = (
            (reference_key(path) != name, dirname(path) != dirname(origin), len(path), target)
            for *_, target, path in rows
        )
        links.append((note, min(ranked)[-1]))
    return links
