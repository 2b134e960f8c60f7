"""What can be asked of recall, and what comes back. These are the API's schemas too."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hive_brain.core.fields import Choices, FilePath, Via

MAX_QUERY_CHARACTERS = 20_000
MAX_LIMIT = 200
MAX_BUDGET = 100_000

Scope = Literal["tiered", "agent-memory", "full-vault", "history"]
Tier = Literal["agent-memory", "full-vault", "history"]


class Filters(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A note must pass every filter. Of several types or folders, one is enough."""

    type: Choices = ()
    tag: Choices = ()
    project: str | None = None
    folder: Choices = ()
    where: Choices = ()
    since: str | None = None
    until: str | None = None
    as_of: str | None = None


class Question(Filters, frozen=True, kw_only=True):
    q: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)]
    scope: Scope = "tiered"
    # The caller's working folder. Memories of its project, and global ones, are preferred, and
    # history is that project's alone.
    cwd: FilePath | None = None


class RecallRequest(Question, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=MAX_LIMIT)] = 8
    explain: bool = False


class AnswerRequest(Question, frozen=True, kw_only=True):
    budget: Annotated[int, Meta(ge=20, le=MAX_BUDGET)] = 500


class Hit(Struct):
    path: str
    title: str
    heading: str
    line: int
    excerpt: str
    # Where the query's words stand in the excerpt, as [start, end) in characters.
    highlights: list[tuple[int, int]]
    score: float
    date: str
    type: str | None
    id: str | None
    # Who wrote the memory, or had the conversation.
    agent: str | None
    project: str | None
    # From history: the conversation's id, and those of its files that have changed since.
    conversation: str | None
    changed_files: list[str]
    # Built on something that no longer holds; contradicted by another memory in force.
    stale: bool
    disputed: bool
    # Opens the note in Obsidian. Empty for a conversation.
    uri: str
    # With `explain`: each signal's share of the score.
    explain: dict[str, float] | None


class RecallReply(Struct):
    query: str
    tier: Tier
    via: Via
    semantic: bool
    # What limits this reply: no model, indexing under way, a missing vault.
    notice: str | None
    # Misspelled words, and the vault's words that were searched in their place.
    corrections: dict[str, str]
    hits: list[Hit]


class Source(Struct):
    """The nth source is what `[n]` cites."""

    path: str
    line: int
    title: str
    date: str
    agent: str | None
    project: str | None
    conversation: str | None
    changed_files: list[str]
    stale: bool
    disputed: bool
    uri: str


class AnswerReply(Struct):
    text: str
    highlights: list[tuple[int, int]]
    tokens: int
    found: bool
    tier: Tier
    via: Via
    semantic: bool
    notice: str | None
    sources: list[Source]
    # The text is the handoff, which is marked as quoted data and numbers no source.
    is_handoff: bool = False
