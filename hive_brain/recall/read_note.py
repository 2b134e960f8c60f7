"""Reads one note for an agent: only what recall could have shown it."""

from typing import Annotated

from msgspec import Meta, Struct

from hive_brain.core.errors import HiveError, NotFoundError, UsageError
from hive_brain.core.fields import FilePath
from hive_brain.hive import Hive
from hive_brain.lessons.visibility import readable_text
from hive_brain.llm.model import without_secrets
from hive_brain.notes import parse
from hive_brain.notes.frontmatter import split_frontmatter
from hive_brain.notes.hidden import drop_hidden, visible_body
from hive_brain.vault.exclusions import Exclusions
from hive_brain.vault.files import Listing, UnreadableError, is_note_name, read_file

PAGE_CHARACTERS = 12_000


class NoteRequest(Struct, forbid_unknown_fields=True):
    path: FilePath
    line: Annotated[int, Meta(ge=1)] = 1


class NotePage(Struct):
    path: str
    text: str
    # Where the next page starts, if there is one.
    next_line: int | None


def read_note(hive: Hive, request: NoteRequest) -> NotePage:
    """One page of a note, with credentials masked."""
    path = request.path.removeprefix("./").removeprefix(f"{hive.dirs.vault}/")
    path = path if is_note_name(path) else f"{path}.md"
    lines = _text(hive, path).removesuffix("\n").split("\n")
    if request.line > len(lines):
        raise UsageError(f"line: {path} ends at line {len(lines)}")
    end, size = request.line, len(lines[request.line - 1])
    while end < len(lines) and (size := size + len(lines[end]) + 1) <= PAGE_CHARACTERS:
        end += 1
    text = "\n".join(lines[request.line - 1 : end])
    if len(text) > PAGE_CHARACTERS:
        text = f"{text[:PAGE_CHARACTERS]} [the rest of this line is left out]"
    return NotePage(path, text, end + 1 if end < len(lines) else None)


def shown_to_agents(hive: Hive, path: str, text: str) -> str:
    """What an agent may read of a note's text. Raises NotFoundError for a lesson not in force."""
    if (readable := readable_text(hive, path, text)) is None:
        raise NotFoundError("that is a lesson that is not in force: a person must approve it")
    return readable


def readable_exclusions(hive: Hive) -> Exclusions:
    """The rules as they are on disk now. Raises HiveError if they cannot be read."""
    exclusions = Exclusions(hive.dirs.vault, hive.settings.exclude)
    if exclusions.doubts:
        raise HiveError(hive.indexer.why_withheld or "the exclusions cannot be read; see `status`")
    return exclusions


def _text(hive: Hive, path: str) -> str:
    vault = hive.dirs.vault
    # A listing refuses links, hidden and excluded files, and every way out of the vault.
    listed = Listing(vault, readable_exclusions(hive), [path]).stamps
    if path not in listed or "" in path.split("/"):
        raise NotFoundError(f"the vault has no note {path}: use a path that a search gave")
    try:
        text = parse.readable_text(read_file(vault, path).data, [])
    except UnreadableError as error:
        raise NotFoundError(f"{path}: {error}") from error
    # Masked whole, since part of a private key does not look like one.
    masked = without_secrets(hive.settings, shown := shown_to_agents(hive, path, text))
    if shown != text:  # A rule, of which every word is signed.
        return masked
    front = split_frontmatter(masked)
    header = masked.removesuffix(front.body)
    return drop_hidden(header) + visible_body(front.body, front.properties, path)
