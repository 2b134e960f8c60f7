"""What the operations on history take and give."""

from typing import Annotated

from msgspec import Meta, Struct

from hive_brain.conversations.model import TurnKind
from hive_brain.core.fields import AbsolutePath, FilePath, Line
from hive_brain.vault.problem import Problem

_Count = Annotated[int, Meta(ge=1, le=1_000_000)]


class HistoryRequest(Struct, forbid_unknown_fields=True):
    # A name, or a folder.
    project: FilePath | None = None
    # Only conversations that changed this file: a path, its last parts, or a folder.
    file: FilePath | None = None
    since: str | None = None
    agent: Line | None = None
    limit: _Count | None = None
    # From where a relative `file` is meant.
    cwd: AbsolutePath | None = None


class ConversationRequest(Struct, forbid_unknown_fields=True):
    # Or a start of it that no other has.
    id: Line
    # The number of the first turn, or of the one in the middle.
    start: _Count | None = None
    around: _Count | None = None
    # How many turns. By default all, or with `around` eleven.
    limit: _Count | None = None


class Reason(Struct):
    """A prompt that led to an edit."""

    turn: int
    prompt: str


class _Described(Struct):
    id: str
    agent: str
    project: str
    folder: str
    branch: str
    title: str
    started: str
    ended: str
    is_memory_file: bool
    files: list[str]


class ListedConversation(_Described):
    """A conversation and the files that it changed. With a `file`, why it changed that."""

    why: list[Reason]


class ShownTurn(Struct):
    """A prompt, reply, plan, task list, command or edit."""

    number: int
    kind: TurnKind
    at: str
    text: str
    is_ok: bool | None
    errors: str


class ShownConversation(_Described):
    """A conversation and some of its turns."""

    turns: list[ShownTurn]
    # The `start` of the next page, if there is one.
    next_turn: int | None


class ImportRequest(Struct, forbid_unknown_fields=True):
    # Only conversations that went on at this time or later.
    since: str | None = None
    # A project's name, or a folder with all that is in it.
    project: FilePath | None = None
    # Where to look, each as AGENT=FOLDER. By default, in the homes that this process sees.
    home: tuple[FilePath, ...] = ()


class Imported(Struct):
    """What an import did."""

    # Conversations and memory files that this import added, and that it added to.
    added: int
    updated: int
    # All that history now holds.
    conversations: int
    follow: bool
    problems: list[Problem]
    # About a `project` or an exclusion that matches nothing.
    notices: list[str]


class ForgetConversationRequest(Struct, forbid_unknown_fields=True):
    # Or a start of it that no other has.
    id: Line


class ForgottenConversation(Struct):
    id: str
    # Its journal note if a person edited it or another machine wrote it, and notes that link there.
    still_quoted_in: list[str]


class ChoicesRequest(Struct, forbid_unknown_fields=True):
    # Each stays as it is unless it is given.
    follow: bool | None = None
    journal: bool | None = None


class Choices(Struct):
    # Whether new conversations are read as they happen.
    follow: bool
    # None if the person has not said.
    journal: bool | None
    has_imported: bool
