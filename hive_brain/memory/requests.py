"""What can be asked about memories, and what comes back. These are the API's schemas too."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from hive_brain.core.fields import FilePath, Line, Lines
from hive_brain.notes.memory_body import Evidence
from hive_brain.notes.model import MemoryStatus, MemoryType

MAX_CONTENT_CHARACTERS = 100_000
Outcome = Literal["created", "duplicate", "unchanged"]


class MemoryFields(Struct, kw_only=True, forbid_unknown_fields=True):
    content: Annotated[str, Meta(max_length=MAX_CONTENT_CHARACTERS)]
    title: Line | None = None
    tag: Lines = ()
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    source: Line | None = None
    agent: Line | None = None
    depends_on: Lines = ()
    evidence: Annotated[tuple[Evidence, ...], Meta(max_length=100)] = ()


class RememberRequest(MemoryFields, kw_only=True):
    type: MemoryType
    key: Line | None = None
    # None: that of the git remote of `cwd`. Empty: a global memory.
    project: Line | None = None
    cwd: FilePath | None = None
    allow_duplicate: bool = False


class EvolveRequest(MemoryFields, kw_only=True):
    memory_id: Line
    reason: Line | None = None


class Remembered(Struct):
    id: str
    path: str
    outcome: Outcome
    conflicts: list[str]
    supersedes: list[str]
    # The kinds of credential that were masked.
    masked: list[str]
    # Why the model's second check for conflicts did not happen.
    notice: str | None = None


class MemoryReference(Struct, forbid_unknown_fields=True):
    id: Line


class ForgetRequest(MemoryReference):
    purge: bool = False


class Forgotten(Struct):
    id: str
    path: str
    outcome: Literal["archived", "purged"]
    # The memories that were built on it.
    stale: list[str]
    # After a purge: its earlier versions, sync copies and other notes that quote it.
    still_quoted_in: list[str]


class Memory(Struct):
    id: str
    path: str
    title: str
    type: str | None
    status: MemoryStatus
    stale: bool
    claim: str
    evidence: list[Evidence]
    confidence: float | None
    confirmations: int
    agent_id: str | None
    source: str | None
    project: str | None
    machine: str | None
    created: str | None
    reason: str | None
    depends_on: list[str]
    # What it depends on that is no longer in the vault.
    missing: list[str]
    dependents: list[str]
    supersedes: list[str]
    superseded_by: list[str]
    conflicts: list[str]


class Why(Memory):
    # All that it was built on, directly or not, and its earlier versions, newest first.
    chain: list[Memory]
    history: list[Memory]


class Conflict(Struct):
    id: str
    memories: tuple[str, str]
    claims: tuple[str, str]
    reason: str


class ResolveRequest(Struct, forbid_unknown_fields=True):
    conflict: Line
    winner: Line | None = None
    # In place of a winner: it was a false alarm, and both hold.
    keep_both: bool = False
    reason: Line | None = None
    # By default, the user that the product runs as.
    resolved_by: Line | None = None


class Resolution(Struct):
    id: str
    path: str
    winner: str | None
    loser: str | None
    stale: list[str]
    masked: list[str]
