"""The files in which an agent keeps notes for itself. History holds each as a conversation."""

from collections.abc import Iterable
from pathlib import Path

from hive_brain.agents.transcripts.folders import folder_on_disk
from hive_brain.agents.transcripts.injected import without_our_quotes
from hive_brain.agents.transcripts.reader import Origin, Replied, Talk, Titled
from hive_brain.conversations.checkouts import dashed
from hive_brain.conversations.model import short_hash
from hive_brain.core.secrets import without_private
from hive_brain.notes.model import all_values
from hive_brain.vault.problem import printable

_MOST_BYTES = 1_000_000


def memory_file_id(path: Path) -> str:
    return f"memory-{short_hash(str(path)) % 16**12:012x}"


def read_memory_file(path: Path, known_folders: Iterable[str]) -> tuple[list[Talk], Origin]:
    """A memory file as the one record of a conversation."""
    from hive_brain.notes.frontmatter import read_frontmatter  # Slow to load.

    with path.open("rb") as file:
        text = file.read(_MOST_BYTES).decode(errors="replace")
    note = read_frontmatter(without_private(text))
    body = "\n\n".join([*all_values(note.properties, "description"), note.body])
    id, folder = memory_file_id(path), _folder_of(path, known_folders)
    talk: list[Talk] = [
        Titled(f"Memory file {printable(path.name)}"),
        Replied(without_our_quotes(body)),
    ]
    return talk, Origin(conversation=id, key=id, cwd=printable(folder))


def _folder_of(path: Path, known: Iterable[str]) -> str:
    """The folder that the file is about, which its place names with dashes for all signs."""
    name = path.parent.parent.name
    found = next((folder for folder in known if dashed(folder) == name), None)
    return found or folder_on_disk(name, dashed) or name
