"""The links between memories, each resolved to one note as Obsidian would resolve it."""

import re
from itertools import groupby
from posixpath import dirname

from hive_brain.errors import NotFoundError, UsageError
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.entry import key_of, reference_key
from hive_brain.notes.inline import link_target, wikilink
from hive_brain.notes.model import Note

_OUR_NAME = re.compile(r"(?i:memories)/[^/]+ [0-9a-z]{6}\.md")
_MATCHES = """
SELECT link.note, link.value, origin.path, named.note, target.path FROM facets AS link
    CROSS JOIN facets AS named ON named.facet = 'name' AND named.value = link.value
    JOIN files AS origin ON origin.id = link.note
    JOIN files AS target ON target.id = named.note
    WHERE link.facet = ? AND named.note != link.note
    ORDER BY link.value, link.note
"""

# Of the id's random part, in each file name, so that machines never pick the same one.
_NAME_SUFFIX = 6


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


def dangling_links(catalog: Catalog, kind: str) -> dict[int, list[str]]:
    """For each memory, the targets in the property `kind` that name no note."""
    sql = """
        SELECT note, value FROM facets AS link WHERE facet = ? AND NOT EXISTS (
            SELECT * FROM facets WHERE facet = 'name' AND value = link.value
        )
    """
    dangling: dict[int, list[str]] = {}
    for note, target in catalog.db.rows(sql, kind):
        dangling.setdefault(note, []).append(target)
    return dangling


def link_to(path: str) -> str:
    """For a property. Our own file names are unique, so they are found again in any folder."""
    target = path.rpartition("/")[2] if _OUR_NAME.fullmatch(path) else path
    return wikilink(target, target[:-3])


def memory_id(note: Note) -> str:
    """A memory that was typed by hand has no id, and goes by its path."""
    return (note.memory and note.memory.id) or note.path


def find_memory(catalog: Catalog, reference: str) -> Stored:
    """By its id, its path, or its name if no other memory has that."""
    named = catalog.having("name", reference_key(link_target(reference)))
    found = [stored for stored in catalog.notes(named | {key_of(reference)}) if stored.note.memory]
    exact = [stored for stored in found if stored.note.path == reference]
    if len(exact or found) > 1:
        paths = ", ".join(sorted(stored.note.path for stored in found)[:5])
        raise UsageError(f"{reference!r} could be any of {paths}; give its path")
    if not found:
        raise NotFoundError(
            f"no memory has the id {reference!r}; `recall --json` shows ids and paths"
        )
    return (exact or found)[0]


def name_ending(identifier: str) -> str:
    """What follows the title in the name of a new memory's file."""
    return f" {identifier[-_NAME_SUFFIX:].lower()}.md"
