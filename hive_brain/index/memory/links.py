"""The links between memories, each resolved to one note as Obsidian would resolve it."""

import re
from itertools import groupby
from posixpath import dirname

from hive_brain.core.errors import NotFoundError, UsageError
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.entry import key_of, reference_key
from hive_brain.index.stores import Stores
from hive_brain.notes.inline import link_target, wikilink
from hive_brain.notes.model import ABOUT, BOOKKEEPING_TYPE, Note

_OUR_NAME = re.compile(r"(?i:memories)/[^/]+ [0-9a-z]{6}\.md")
_OUR_ID = re.compile(r"[0-7][0-9A-HJKMNP-TV-Z]{25}", re.IGNORECASE)
# Of the id's random part, in each file name, so that machines never pick the same one.
_NAME_SUFFIX = 6


def resolved_links(stores: Stores, kind: str) -> list[tuple[int, int]]:
    """(from, to) for each link in the property `kind`, of a memory or of bookkeeping about it."""
    subjects = subjects_of_bookkeeping(stores)
    links = ((subjects.get(note, note), to) for note, to in _resolved(stores.catalog, kind))
    return [(note, to) for note, to in dict.fromkeys(links) if note is not None and note != to]


def dangling_links(stores: Stores, kind: str) -> dict[int, list[str]]:
    """For each memory, the targets in the property `kind` that name no note."""
    subjects, dangling = subjects_of_bookkeeping(stores), dict[int, list[str]]()
    for note, target in stores.catalog.unmatched_links(kind):
        if (memory := subjects.get(note, note)) is not None:
            dangling.setdefault(memory, []).append(target)
    return dangling


def subjects_of_bookkeeping(stores: Stores) -> dict[int, int | None]:
    """For each note of bookkeeping, the memory that it is about, if that is in the vault."""

    def read() -> dict[int, int | None]:
        subjects = dict(_resolved(stores.catalog, ABOUT))
        notes = stores.catalog.having(".type", BOOKKEEPING_TYPE)
        return {note: subjects.get(note) for note in notes}

    return stores.memo("subjects of bookkeeping", read)


def _resolved(catalog: Catalog, kind: str) -> list[tuple[int, int]]:
    links = []
    for (note, name, origin), rows in groupby(catalog.link_matches(kind), lambda r: r[:3]):
        # Of several notes of one name: the exact path, then the same folder, then the original.
        ranked = (
            (
                reference_key(path) != name,
                dirname(path) != dirname(origin) and not is_our_id(name),
                _originality(path, name),
                target,
            )
            for *_, target, path in rows
        )
        links.append((note, min(ranked)[-1]))
    return links


def link_to(path: str) -> str:
    """A link to a note, for a property. Our own file names are unique, so they need no folder."""
    target = path.rpartition("/")[2] if _OUR_NAME.fullmatch(path) else path
    return wikilink(target, target[:-3])


def memory_id(catalog: Catalog, note: Note) -> str:
    """A memory's id, or its path if it was typed by hand or is a copy."""
    if not note.memory or not note.memory.id:
        return note.path
    original, *_ = original_first(catalog.memories_with_id(note.memory.id), note.memory.id) or [""]
    return note.memory.id if original in (note.path, "") else note.path


def original_first(paths: list[str], identifier: str) -> list[str]:
    """Sort notes that have one id: that with the name we gave it, and then its copies."""
    return sorted(paths, key=lambda path: _originality(path, identifier))


def _originality(path: str, identifier: str) -> tuple[bool, bool, int, str]:
    is_renamed = not path.lower().endswith(name_ending(identifier))
    return is_renamed, not _OUR_NAME.fullmatch(path), len(path), path


def find_memory(catalog: Catalog, reference: str) -> Stored:
    """The memory with this id or path, or with this name if no other has it."""
    named = catalog.having("name", reference_key(link_target(reference)))
    found = [stored for stored in catalog.notes(named | {key_of(reference)}) if stored.note.memory]
    meant = [reference, *original_first(catalog.memories_with_id(reference), reference)]
    exact = [stored for path in meant for stored in found if stored.note.path == path]
    if not exact and len(found) > 1:
        paths = ", ".join(sorted(stored.note.path for stored in found)[:5])
        raise UsageError(f"{reference!r} could be any of {paths}; give its path")
    if not found:
        raise NotFoundError(
            f"no memory has the id {reference!r}; `recall --json` shows ids and paths"
        )
    return (exact or found)[0]


def is_our_id(text: str | None) -> bool:
    """Whether it is a ULID. People and other tools use `id` too."""
    return bool(text and _OUR_ID.fullmatch(text))


def is_named_by_us(note: Note) -> bool:
    """Whether a note has the id, and the end of the file name, that we give to one."""
    identifier = note.first("id") or ""
    return is_our_id(identifier) and note.path.endswith(name_ending(identifier))


def name_ending(identifier: str) -> str:
    """What follows the title in the name of a new memory's file."""
    return f" {identifier[-_NAME_SUFFIX:].lower()}.md"
