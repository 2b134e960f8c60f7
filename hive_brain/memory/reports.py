"""Lists of memories, as markdown for the notes that duties write."""

import re

from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.index.memory.links import find_memory
from hive_brain.memory.describe import list_conflicts
from hive_brain.notes.edit_properties import render_properties
from hive_brain.notes.frontmatter import split_frontmatter
from hive_brain.notes.inline import wikilink
from hive_brain.notes.model import MEMORY_TYPES, REPORT_TYPE, Note

REPORT_HEADER = render_properties({"type": REPORT_TYPE})

_LINK = r"\[(?:\[[^\]]*\]\]|[^\]]*\]\([^)]*\))"
_LISTED = re.compile(
    rf"- (?:(?:{'|'.join(MEMORY_TYPES)}): {_LINK}|{_LINK} \*\*or\*\* {_LINK} \(`\w+`\)"
    rf"|{_LINK}(?:: .*)?)\s*"
)


def is_report(text: str) -> bool:
    """Whether a note is one that a duty wrote, by its type."""
    return split_frontmatter(text.replace("\r\n", "\n")).properties.get("type") == [REPORT_TYPE]


def is_listed_line(line: str) -> bool:
    """Whether it lists a memory, a conflict or what a note tells, just as a report does."""
    return bool(_LISTED.fullmatch(line))


def bullets(lines: list[str], total: int) -> str:
    """A markdown list. `total` counts the lines that were left out too."""
    more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    return "\n".join(f"- {line}" for line in lines + more)


def link(note: Note) -> str:
    return wikilink(note.path, note.title)


def conflict_lines(hive: Hive, most: int) -> str:
    """A markdown list of the open conflicts, with links to both sides."""
    conflicts = list_conflicts(hive, NoFields())
    lines = [
        " **or** ".join(link(find_memory(hive.catalog, side).note) for side in conflict.memories)
        + f" (`{conflict.id}`)"
        for conflict in conflicts[:most]
    ]
    return bullets(lines, len(conflicts))
