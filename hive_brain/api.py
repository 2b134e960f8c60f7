"""The Python API: `HiveMemory`, and the types that it takes and returns."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict, TypeVar, Unpack

import msgspec

from hive_brain.agents.table import agent_homes
from hive_brain.client import call
from hive_brain.core import routes
from hive_brain.history.requests import Imported, ListedConversation, ShownConversation
from hive_brain.location.find import find_vault
from hive_brain.memory.export import write_pages
from hive_brain.memory.requests import (
    Conflict,
    Forgotten,
    Memory,
    Outcome,
    Remembered,
    Resolution,
    Why,
)
from hive_brain.notes.memory_body import Evidence
from hive_brain.notes.model import MemoryType
from hive_brain.recall.requests import Scope

T = TypeVar("T")
Folder = str | os.PathLike[str]


class WrittenMemory(Memory):
    """A memory, and the result of writing it."""

    outcome: Outcome
    # The kinds of credential that were masked.
    masked: list[str]


class SearchFilters(TypedDict, total=False):
    """What a search is narrowed to. A note must pass every filter, and case is ignored.

    A time is written as a moment, a day, `2026-03`, `2026`, `yesterday`, or an age such as `7d`.

    Attributes:
        type: Its `type` is this, or one of these.
        tag: It has this tag, or all of these. A nested tag counts.
        project: Its `project` is this.
        folder: It is in this folder of the vault, or in one of these.
        where: It has this property value, written `KEY=VALUE`, or all of these.
        since: It is dated at this time or later.
        until: It is dated at this time or earlier.
        as_of: It held at this time, even if it has been replaced since.
    """

    type: str | Sequence[str]
    tag: str | Sequence[str]
    project: str | None
    folder: str | Sequence[str]
    where: str | Sequence[str]
    since: str | None
    until: str | None
    as_of: str | None


class _Aliases(TypedDict, total=False):
    """The names that the command's flags have for some arguments."""

    agent: str
    agent_name: str
    depends_on: Sequence[str]
    tags: str | Sequence[str]


class _WriteAliases(_Aliases, total=False):
    memory_key: str


class ProposalDict(TypedDict):
    """A memory that `consolidate` would merge or archive, and why."""

    id: str
    title: str
    reason: str
    # The id of the memory that it is merged into; None if it is archived.
    into: str | None


class ConsolidationDict(TypedDict):
    """What `consolidate` proposes, and whether it was carried out."""

    applied: bool
    merges: list[ProposalDict]
    archives: list[ProposalDict]


class ReversalDict(TypedDict):
    """What undoing does to one note."""

    path: str
    outcome: Literal["restored", "removed", "kept"]
    # Why it is kept as it is.
    reason: str | None
    # From the note as it is to the note once undone, as a unified diff.
    diff: str


class UndoDict(TypedDict):
    """The commands or runs that are undone, newest first, and what that does to each note."""

    acts: list[str]
    notes: list[ReversalDict]


class HiveMemory:
    """A vault's shared memory.

    Each call goes to the vault's daemon if one runs, and works on the vault itself if not. There
    is nothing to close. Wherever a memory's id is asked for, its path in the vault will do too.

    Any method raises `HiveError` if the vault or its state cannot be used. `UsageError` and
    `NotFoundError` are kinds of `HiveError`.

    Example:
        hive = HiveMemory("~/Notes")
        hive.write("Billing runs on Postgres.", type="decision", agent_id="architect")
        print(hive.answer("What does billing run on?"))
    """

    def __init__(self, vault: Folder | None = None) -> None:
        """Find the vault.

        Args:
            vault: Its folder. By default `$HIVE_BRAIN_VAULT`, else the vault around the working
                folder, else the default vault.

        Raises:
            HiveError: There is no such vault.
        """
        self._dirs = find_vault(vault)

    def write(
        self,
        claim: str,
        evidence: Sequence[Evidence] = (),
        confidence: float | None = None,
        agent_id: str | None = None,
        dependencies: Sequence[str] | None = None,
        *,
        type: MemoryType = "fact",
        title: str | None = None,
        key: str | None = None,
        tag: str | Sequence[str] | None = None,
        source: str | None = None,
        project: str | None = None,
        cwd: Folder | None = ".",
        allow_duplicate: bool = False,
        **aliases: Unpack[_WriteAliases],
    ) -> WrittenMemory:
        """Store a memory as a note, with any credentials masked. It can be recalled at once.

        Args:
            claim: What is to be remembered, in up to 100,000 characters of markdown.
            evidence: What the claim rests on.
            confidence: How sure its author is, from 0 to 1.
            agent_id: Who writes it.
            dependencies: The ids of the memories that it is built on. It becomes stale when one
                of them no longer holds.
            type: What kind of memory it is, such as `decision` or `preference`.
            title: By default, the claim's first sentence.
            key: A name that only one active memory of a project has. This one supersedes the last.
            tag: One tag, or several.
            source: Where the claim comes from.
            project: By default, that of `cwd`. With `""` the memory is global.
            cwd: The folder whose repository names the project.
            allow_duplicate: Write a new memory even if one says the same.
            aliases: `agent` or `agent_name` for `agent_id`, `depends_on` for `dependencies`,
                `tags` for `tag`, and `memory_key` for `key`.

        Returns:
            The new memory, with the `outcome` `created`. If a memory says the same already, that
            one is confirmed and returned, with the `outcome` `duplicate`.

        Raises:
            UsageError: The claim is empty, or an argument is out of range.
            NotFoundError: A dependency is no memory of this vault.
            HiveError: The note cannot be written.
        """
        fields = _claim_fields(claim, evidence, confidence, agent_id, dependencies) | {
            "type": type,
            "title": title,
            "key": key,
            "tag": tag,
            "source": source,
            "project": project,
            "cwd": _absolute(cwd),
            "allow_duplicate": allow_duplicate,
        }
        return self._write(routes.REMEMBER, {**fields, **aliases})

    def evolve(
        self,
        memory_id: str,
        claim: str,
        evidence: Sequence[Evidence] = (),
        confidence: float | None = None,
        agent_id: str | None = None,
        dependencies: Sequence[str] | None = None,
        *,
        reason: str | None = None,
        title: str | None = None,
        tag: str | Sequence[str] | None = None,
        source: str | None = None,
        **aliases: Unpack[_Aliases],
    ) -> WrittenMemory:
        """Replace a memory with a new version, of the same type, key and project.

        The old version stays in the vault as superseded, and what was built on it becomes stale.

        Args:
            memory_id: The memory to replace.
            claim: What holds now.
            evidence: What the new claim rests on. By default, the old version's.
            confidence: How sure its author is, from 0 to 1.
            agent_id: Who writes the new version.
            dependencies: The ids of the memories that it is built on. By default the old
                version's, each in its newest version, less those that no longer hold.
            reason: Why it has changed.
            title: By default the old title, unless that was made from the old claim or
                contradicts the new one.
            tag: One tag, or several. By default, the old version's.
            source: Where the new claim comes from.
            aliases: `agent` or `agent_name` for `agent_id`, `depends_on` for `dependencies`, and
                `tags` for `tag`.

        Returns:
            The new version, with the `outcome` `created`; or the old one, with the `outcome`
            `unchanged`, if nothing would change.

        Raises:
            UsageError: The claim is empty, an argument is out of range, or the dependencies
                would form a cycle.
            NotFoundError: The memory or a dependency is not in this vault.
            HiveError: The memory is no longer in force, or a note cannot be written.
        """
        fields = _claim_fields(claim, evidence, confidence, agent_id, dependencies) | {
            "memory_id": memory_id,
            "reason": reason,
            "title": title,
            "tag": tag,
            "source": source,
        }
        return self._write(routes.EVOLVE, {**fields, **aliases})

    def query(
        self,
        text: str,
        top_k: int = 5,
        *,
        cwd: Folder | None = ".",
        **filters: Unpack[SearchFilters],
    ) -> list[Memory]:
        """Search the memories. The vault's other notes are left out; `answer` reads those too.

        Args:
            text: A question, or some keywords.
            top_k: The most memories to return, from 1 to 200.
            cwd: A folder whose project's memories are preferred, along with the global ones.
            filters: See `SearchFilters`.

        Returns:
            The matching memories, best first. The list is empty if none matches.

        Raises:
            UsageError: An argument is out of range, or a filter is not understood.
        """
        fields = {"q": text, "limit": top_k, "cwd": _absolute(cwd), **filters}
        return self._call(routes.MEMORIES, list[Memory], fields)

    def answer(
        self,
        question: str,
        budget: int = 500,
        *,
        scope: Scope = "tiered",
        cwd: Folder | None = ".",
        **filters: Unpack[SearchFilters],
    ) -> str | None:
        """Quote the passages of the vault that answer a question, ready to be put in a prompt.

        Args:
            question: What is asked, in plain words.
            budget: The most tokens that the answer may take, from 20 to 100,000.
            scope: `agent-memory` searches the memories and `full-vault` all notes. `tiered` is all
                notes and history, but gives only memories if one answers better than any other
                note. `history` searches past conversations alone.
            cwd: A folder whose project's memories are preferred, along with the global ones, and
                whose project's conversations are searched.
            filters: See `SearchFilters`.

        Returns:
            The passages with their citations, or None if the vault holds no answer.

        Raises:
            UsageError: An argument is out of range, or a filter is not understood.
        """
        fields = {"q": question, "budget": budget, "scope": scope, "cwd": _absolute(cwd), **filters}
        reply = call(self._dirs, routes.ANSWER, fields)
        return str(reply["text"]) if reply["found"] else None

    def import_history(self, *, since: str | None = None, project: str | None = None) -> Imported:
        """Read the conversations that agents have on this machine, and follow them from now on.

        Args:
            since: Only those that went on at this time or later: a day, or an age such as `30d`.
            project: Only this project: its name, or the absolute path of a folder.

        Returns:
            How many conversations were added and updated, the files that could not be read, and
            `notices` about a project or an exclusion that matches nothing.

        Raises:
            UsageError: `since` is no time.
        """
        fields = {"since": since, "project": project, "home": agent_homes()}
        return self._call(routes.IMPORT_HISTORY, Imported, fields)

    def conversations(
        self,
        *,
        project: str | None = None,
        file: Folder | None = None,
        since: str | None = None,
        agent: str | None = None,
        limit: int | None = None,
    ) -> list[ListedConversation]:
        """List the conversations in history.

        Args:
            project: Only this project: its name, or the absolute path of a folder.
            file: Only those that changed this file, given by its path or name.
            since: Only those that went on at this time or later.
            agent: Only this agent's.
            limit: At most so many.

        Returns:
            The newest first. With `file`, each has in `why` the prompts that led to its edits.

        Raises:
            UsageError: `since` is no time, or `limit` is out of range.
        """
        filters = {"project": project, "since": since, "agent": agent, "limit": limit}
        where = {"file": file and os.fspath(file), "cwd": os.getcwd()}
        return self._call(routes.HISTORY, list[ListedConversation], filters | where)

    def conversation(
        self,
        conversation_id: str,
        *,
        start: int | None = None,
        around: int | None = None,
        limit: int | None = None,
    ) -> ShownConversation:
        """Read a conversation in history.

        Args:
            conversation_id: Its id, or a start of it that no other has.
            start: The number of the first turn to give.
            around: The number of the turn in the middle, such as the `line` of a hit.
            limit: How many turns. By default all, or with `around` eleven.

        Returns:
            The conversation with its `turns`, and in `next_turn` the `start` of the next page.

        Raises:
            NotFoundError: History has no such conversation.
            UsageError: Several ids start so, or there is no such turn.
        """
        fields = {"id": conversation_id, "start": start, "around": around, "limit": limit}
        return self._call(routes.CONVERSATION, ShownConversation, fields)

    def forget_conversation(self, conversation_id: str) -> list[str]:
        """Remove a conversation from history for good. The agent's own transcript stays.

        Args:
            conversation_id: Its id, or a start of it that no other has.

        Returns:
            The notes that are left to a person: its journal note if someone edited it or another
            machine wrote it, and those that link there.

        Raises:
            NotFoundError: History has no such conversation.
            UsageError: Several ids start so.
        """
        reply = call(self._dirs, routes.FORGET_CONVERSATION, {"id": conversation_id})
        return list(reply["still_quoted_in"])

    def handoff(self, cwd: Folder = ".") -> str | None:
        """Tell where work stands in a project and branch, from agents' past conversations.

        Args:
            cwd: A folder of the project.

        Returns:
            What was being done, how it ended, what was left to do and the files, in at most 400
            tokens and marked as quoted data. None if history has no work there.
        """
        return str(call(self._dirs, routes.HANDOFF, {"cwd": _absolute(cwd)})["text"]) or None

    def why(self, memory_id: str) -> Why:
        """Look up a memory and where it comes from.

        Args:
            memory_id: The memory, which may be superseded or archived.

        Returns:
            The memory, with all that it was built on in `chain` and its earlier versions in
            `history`.

        Raises:
            NotFoundError: There is no such memory.
        """
        return self._call(routes.WHY, Why, {"id": memory_id})

    def forget(self, memory_id: str, *, purge: bool = False) -> Forgotten:
        """Archive a memory, so that it is no longer recalled. Its note stays in the vault.

        Args:
            memory_id: The memory to forget.
            purge: Erase it instead, from the vault and from this machine's indexes and state.
                That cannot be undone.

        Returns:
            The `outcome`, the memories that were built on it in `stale`, and after a purge the
            notes that still quote it in `still_quoted_in`.

        Raises:
            NotFoundError: There is no such memory.
            HiveError: Its note cannot be changed.
        """
        return self._call(routes.FORGET, Forgotten, {"id": memory_id, "purge": purge})

    def get_conflicts(self) -> list[Conflict]:
        """List the pairs of memories in force that contradict each other.

        Returns:
            The open conflicts. Each has its two memories' ids and claims, the older first.
        """
        return self._call(routes.CONFLICTS, list[Conflict], {})

    def resolve_conflict(
        self,
        conflict_id: str,
        winner_id: str | None,
        reason: str | None = None,
        resolved_by: str | None = None,
    ) -> Resolution:
        """Settle a conflict, and record the verdict in a note under `Conflicts/`.

        Args:
            conflict_id: The `id` of one of `get_conflicts()`.
            winner_id: The memory that holds; the other is superseded. None keeps both, for a
                false alarm.
            reason: Why it was settled so.
            resolved_by: Who decided. By default, the user that hive-brain runs as.

        Returns:
            The `winner`, the `loser`, the memories that were built on the loser in `stale`, and
            the `path` of the verdict's note.

        Raises:
            NotFoundError: No open conflict has this id, or there is no such winner.
            UsageError: The winner is another memory than the two in conflict.
            HiveError: A note cannot be written.
        """
        verdict = {"conflict": conflict_id, "winner": winner_id, "keep_both": winner_id is None}
        fields = verdict | {"reason": reason, "resolved_by": resolved_by}
        return self._call(routes.RESOLVE, Resolution, fields)

    def consolidate(self, *, apply: bool = False) -> ConsolidationDict:
        """Propose merging duplicate memories, and archiving those that are stale or long unused.

        Args:
            apply: Carry the proposals out. Without it no note is changed.

        Returns:
            The `merges` and the `archives`, and whether they were `applied`.

        Raises:
            HiveError: A note cannot be written.
        """
        return self._call(routes.CONSOLIDATE, ConsolidationDict, {"apply": apply})

    def export_wiki(self, folder: Folder) -> None:
        """Write the memories as linked markdown pages, by topic and by agent.

        Args:
            folder: Where the pages go. It is made if need be, and only the unedited pages of an
                earlier export are replaced.

        Raises:
            HiveError: Recall would read the folder, a page would replace someone's text, or the
                folder cannot be written to.
        """
        write_pages(self._dirs, Path(folder), call(self._dirs, routes.WIKI, {})["pages"])

    def undo(self, count: int = 1, *, skip: bool = False) -> UndoDict:
        """Revert the last commands or runs that wrote to the vault from this machine.

        A note that someone has edited since is kept as it is, and its command stays the next to
        undo.

        Args:
            count: How many to revert, from 1 to 1,000.
            skip: Give up what cannot be reverted, so that the next `undo` reaches further back.

        Returns:
            The commands in `acts`, and in `notes` whether each note was restored, removed or
            kept. Both are empty if there is nothing to undo.

        Raises:
            UsageError: `count` is out of range.
            HiveError: A note cannot be written.
        """
        return self._call(routes.UNDO, UndoDict, {"count": count, "skip": skip})

    def diff(self, count: int = 1) -> UndoDict:
        """Show what `undo` would revert, and change nothing.

        Args:
            count: How many of the last commands or runs, from 1 to 1,000.

        Returns:
            What `undo(count)` would return.

        Raises:
            UsageError: `count` is out of range.
        """
        return self._call(routes.DIFF, UndoDict, {"count": count})

    def _write(self, route: routes.Route, fields: Mapping[str, object]) -> WrittenMemory:
        """Run an operation that writes a memory, and read that memory back in full."""
        reply = self._call(route, Remembered, fields)
        memory = call(self._dirs, routes.WHY, {"id": reply.path})
        return msgspec.convert(
            memory | {"outcome": reply.outcome, "masked": reply.masked}, WrittenMemory
        )

    def _call(self, route: routes.Route, kind: type[T], fields: Mapping[str, object]) -> T:
        """Run an operation, and give its reply as this type."""
        return msgspec.convert(call(self._dirs, route, dict(fields)), kind)


def _claim_fields(
    claim: str,
    evidence: Sequence[Evidence],
    confidence: float | None,
    agent_id: str | None,
    dependencies: Sequence[str] | None,
) -> dict[str, object]:
    """The arguments that `write` and `evolve` share, under the names that a request has."""
    return {
        "content": claim,
        "evidence": msgspec.to_builtins(evidence or ()),
        "confidence": confidence,
        "agent": agent_id,
        "depends_on": dependencies,
    }


def _absolute(folder: Folder | None) -> str | None:
    """The folder's full path, since the daemon has another working folder."""
    return os.path.abspath(folder) if folder else None
