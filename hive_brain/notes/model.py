"""What a parsed note is."""

import unicodedata
from typing import Literal, Self, get_args

from msgspec import Struct

from hive_brain.core.dates import Date

MemoryType = Literal[
    "instruction", "fact", "decision", "goal", "commitment", "preference", "relationship",
    "context", "event", "learning", "observation", "artifact", "error", "action",
]  # fmt: skip
MEMORY_TYPES: tuple[MemoryType, ...] = get_args(MemoryType)
MemoryStatus = Literal["active", "superseded", "archived"]
# Where a merge leaves several, the last of these holds.
STATUSES: tuple[MemoryStatus, ...] = get_args(MemoryStatus)

# The type of a note that a duty writes about other notes. It would soon mislead recall.
REPORT_TYPE = "hive-report"

# The type of the note that sums up a conversation with an agent, and the folder of those.
JOURNAL_TYPE = "hive-journal"
JOURNAL_FOLDER = "Agent journal"

# Not `lesson`, which a teacher's vault is full of.
LESSON_TYPE = "hive-lesson"
# The property under which the index keeps the note's body. No YAML key folds to it.
RULE_TEXT = "Rule"
# Likewise for the texts that it can be read as, such as the sides of a merge.
READINGS = "Readings"

# The type of a note in which one machine keeps its counts and verdicts on another note.
BOOKKEEPING_TYPE = "hive-bookkeeping"
ABOUT = "about"
# The property that says which machine wrote a note.
MACHINE_ID = "machine_id"
# The property in which a memory lists other names that its project has had.
EARLIER_PROJECTS = "earlier_projects"

# The properties in which a memory names others, by a link or an id.
LINK_PROPERTIES = (
    "supersedes",
    "superseded_by",
    "depends_on",
    "conflicts_with",
    "compatible_with",
    "merged_into",
)

# Keys are folded; values are the text that was typed. A nested key reads `outer.inner`.
Properties = dict[str, list[str]]

# The line of the one passage of a note with no text: its title, which stands on no line.
NO_LINE = 0

LESSONS_FOLDER = "Lessons"

# The part that a passage plays in a conversation. A conclusion is the reply that ends an exchange,
# and a listing is code or a table in any reply.
Role = Literal["", "prompt", "reply", "conclusion", "listing", "plan", "command", "error", "edit"]
ROLES: tuple[Role, ...] = get_args(Role)


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """A paragraph, list, table, callout or piece of code. Its text and headings are as written."""

    text: str
    line: int
    headings: tuple[str, ...] = ()
    is_properties: bool = False
    # The text without its markup, where that differs. Read it as `plain`.
    stripped: str | None = None
    # Empty in a note.
    role: Role = ""

    @classmethod
    def of(
        cls,
        text: str,
        plain: str,
        line: int,
        headings: tuple[str, ...] = (),
        *,
        is_properties: bool = False,
        role: Role = "",
    ) -> Self:
        """A passage that stores its plain form only if that is another text."""
        return cls(text, line, headings, is_properties, None if plain == text else plain, role)

    @property
    def plain(self) -> str:
        """The text without its markup: for matching and embedding, and never to be shown."""
        return self.text if self.stripped is None else self.stripped

    @property
    def heading(self) -> str:
        """The nearest heading above it."""
        return self.headings[-1] if self.headings else ""

    def line_at(self, offset: int) -> int:
        """The line of the note, or the turn, in which this character of the text stands."""
        if self.role:
            return self.line
        return 1 if self.is_properties else max(self.line, 1) + self.text.count("\n", 0, offset)


class MemoryProperties(Struct, frozen=True, array_like=True):
    """The properties that make a note a typed memory."""

    type: MemoryType
    id: str | None
    status: MemoryStatus
    key: str | None
    confidence: float | None
    agent: str | None
    # Its body as it was written, without the title and the evidence.
    claim: str


class Note(Struct, array_like=True):
    """A parsed markdown file. `problems` says what in it needs a person's attention."""

    path: str
    title: str
    aliases: list[str]
    tags: list[str]
    links: list[str]
    properties: Properties
    passages: list[Passage]
    created: Date | None
    updated: Date | None
    memory: MemoryProperties | None
    problems: list[str]

    @property
    def conversation(self) -> str | None:
        """The conversation's id, if this is no file but an exchange from history."""
        return self.first("conversation") if self.passages[0].role else None

    def first(self, key: str) -> str | None:
        """The first value of a property, if it has one."""
        return first_value(self.properties, key)


def first_value(properties: Properties, *keys: str) -> str | None:
    """The first value of the first of these properties that has one."""
    return next((value for key in keys for value in properties.get(key, ())), None)


def all_values(properties: Properties, *keys: str) -> list[str]:
    """The values of all these properties, in order."""
    return [value for key in keys for value in properties.get(key, ())]


def property_tags(properties: Properties) -> list[str]:
    """The tags in a note's properties, in the case in which they were typed."""
    text = " ".join(all_values(properties, "tags", "tag"))
    return [tag for word in text.replace(",", " ").split() if (tag := word.strip("#/"))]


def fold(text: str) -> str:
    """The form in which names, tags and property values are compared."""
    return unicodedata.normalize("NFC", text).casefold()


def stem_of(path: str) -> str:
    """A note's name in Obsidian: its file name without `.md`."""
    name = path.rpartition("/")[2]
    return name[:-3] if name.lower().endswith(".md") else name


class Parsed(Struct):
    """A note that its writer has parsed already, and the digest of the text that it came from."""

    note: Note
    digest: str
