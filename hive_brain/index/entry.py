"""A note in the form that the indexes store, and how a file becomes one."""

import errno
import re
from array import array
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from itertools import chain

import msgspec
from msgspec import Struct

from hive_brain.core.dates import Date
from hive_brain.language.analyzer import analyze, plain_words, term_id
from hive_brain.notes.inline import link_target, plain_text
from hive_brain.notes.model import (
    ABOUT,
    BOOKKEEPING_TYPE,
    LINK_PROPERTIES,
    NO_LINE,
    ROLES,
    Note,
    Parsed,
    Passage,
    fold,
    stem_of,
)
from hive_brain.projects.names import canonical_project
from hive_brain.vault.files import UNSURE, Stamp, UnreadableError, digest_of, read_file

NO_VECTOR = 0
# Each passage carries its note's names and tags, and a note can have thousands of both.
_MOST_REPEATED_NAMES = 1_000_000
_ADDRESS = re.compile(r" ?\(?\b[a-z]{2,12}://\S+")


class Field(Struct, array_like=True, gc=False):
    """Term ids of all passages in a row, and how many belong to each. Both are uint32 arrays."""

    terms: bytes
    sizes: bytes


class Entry(Struct, array_like=True):
    """What the ranker reads of a note."""

    note: Note
    body: Field
    headings: Field
    names: bytes
    vector_keys: list[int]
    # A byte for each passage: whether it ends in a question.
    asks: bytes
    # Likewise, its place in `ROLES`.
    roles: bytes


class IndexedFile(Struct):
    """One file, ready to be stored. Cheap to pass between processes."""

    path: str
    stamp: Stamp
    modified: float = 0
    digest: str = ""
    problems: list[str] = []
    # The rest is empty for a file that cannot be read.
    entry: bytes | None = None
    is_memory: bool = False
    created: Date | None = None
    facets: list[tuple[str, str]] = []
    vector_keys: list[int] = []
    passage_terms: list[str] = []
    # What a misspelled word can be corrected to.
    words: str = ""


def key_of(text: str) -> int:
    """A 63-bit hash: a note's id from its path, or a vector's key from its text."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


def text_to_embed(passage: Passage) -> str:
    """A passage with its headings. The file's name is left out, so a rename costs nothing."""
    text = _ADDRESS.sub("", passage.plain) if "://" in passage.plain else passage.plain
    return f"{_plain_trail(passage.headings)}\n{text}".strip() or passage.text


@lru_cache(maxsize=256)
def _plain_trail(headings: tuple[str, ...]) -> str:
    return " > ".join(" ".join(plain_text(heading).split()) for heading in headings)


def read_for_index(
    vault: str, path: str, stamp: Stamp, known_digest: str | None, parsed: Parsed | None = None
) -> IndexedFile:
    """Read and parse a file. If its digest is `known_digest`, give only its new stamp."""
    try:
        content = read_file(vault, path)
    except UnreadableError as error:
        # A disk that was away or failed may give the file next time, with its stamp unchanged.
        may_pass = isinstance(cause := error.__cause__, OSError) and cause.errno != errno.EACCES
        return IndexedFile(path, UNSURE if may_pass else stamp, problems=[str(error)])
    record = IndexedFile(path, content.stamp, content.modified, digest_of(content.data))
    if record.digest != known_digest:
        from hive_brain.notes.parse import parse_note  # Not loaded while nothing changes.

        note = parsed.note if parsed and parsed.digest == record.digest else None
        note = note or parse_note(path, content.data)
        fill_record(record, note, _names(note))
    return record


def _names(note: Note) -> list[str]:
    title = _plain_trail((note.title,))
    names = analyze(" ".join(dict.fromkeys([stem_of(note.path), title, *note.aliases])))
    return names + analyze(" ".join([*note.tags, note.memory.type if note.memory else ""]))


def fill_record(record: IndexedFile, note: Note, names: list[str]) -> None:
    """Put a note into its record. The terms in `names` count for each of its passages."""
    title = _plain_trail((note.title,))
    trails = {trail: analyze(_plain_trail(trail)) for trail in {p.headings for p in note.passages}}
    headings = [trails[passage.headings] for passage in note.passages]
    bodies = [analyze(passage.plain) for passage in note.passages]
    keys = [NO_VECTOR if p.line == NO_LINE else key_of(text_to_embed(p)) for p in note.passages]
    record.problems = note.problems
    record.is_memory = note.memory is not None
    record.created = note.created
    record.facets = list(_facets(note))
    record.vector_keys = list(set(keys) - {NO_VECTOR})
    repeated = names[: _MOST_REPEATED_NAMES // len(bodies)]
    record.passage_terms = [
        " ".join(chain(body, trail, repeated if number else names))
        for number, (body, trail) in enumerate(zip(bodies, headings, strict=True))
    ]
    texts = chain(
        [title, *note.aliases], map(_plain_trail, trails), (p.plain for p in note.passages)
    )
    record.words = " ".join(plain_words(" ".join(texts)))
    asks = bytes(passage.plain.endswith(("?", "？")) for passage in note.passages)
    roles = bytes(ROLES.index(passage.role) for passage in note.passages)
    entry = Entry(note, _field(bodies), _field(headings), _ids(names), keys, asks, roles)
    record.entry = msgspec.msgpack.encode(entry)


def _facets(note: Note) -> set[tuple[str, str]]:
    """What a note can be looked up by. A property's facet is its name after a dot."""
    facets = {("tag", tag) for tag in note.tags}
    facets |= {
        (f".{key}", facet_value(value))
        for key, values in note.properties.items()
        for value in values
    }
    facets |= {("name", reference_key(name)) for name in (note.path, stem_of(note.path))}
    if memory := note.memory:
        facets.add(("status", memory.status))
        parts = reference_key(note.path).split("/")
        facets |= {("name", "/".join(parts[start:])) for start in range(len(parts))}
        if memory.id:
            facets.add(("name", reference_key(memory.id)))
        if memory.key:
            facets.add(("key", key_facet(note.first("project"), memory.key)))
    if memory or note.first("type") == BOOKKEEPING_TYPE:
        for kind in LINK_PROPERTIES if memory else (*LINK_PROPERTIES, ABOUT):
            targets = filter(None, map(link_target, note.properties.get(kind, ())))
            facets |= {(kind, reference_key(target)) for target in targets}
    return facets


def scope_of(project: str | None) -> str:
    """The group within which memories are compared: one for each project, and one for none."""
    return canonical_project(facet_value(project or ""))


def key_facet(project: str | None, key: str) -> str:
    """A memory's key as the catalog has it: keys of two projects never meet."""
    return f"{scope_of(project)}\n{fold(key.strip())}"


def facet_value(text: str) -> str:
    """A property's value as filters compare it: `[[Projects/Oak|label]]` is `oak`."""
    text = text.strip()
    return fold(stem_of(link_target(text)) if text.startswith("[[") else text)


def reference_key(target: str) -> str:
    """A note's name, path or id as links are matched against it."""
    return fold(target).removesuffix(".md").lstrip("./")


def _field(passages: list[list[str]]) -> Field:
    return Field(_ids(chain.from_iterable(passages)), array("I", map(len, passages)).tobytes())


def _ids(terms: Iterable[str]) -> bytes:
    return array("I", map(term_id, terms)).tobytes()
