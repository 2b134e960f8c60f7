"""What the product wrote, and how to take each write back."""

import json
import time
import uuid
from collections.abc import Callable, Collection
from typing import NamedTuple

import msgspec
from rapidfuzz.distance import Indel

from hive_brain.core.database import Database
from hive_brain.core.secrets import find_secrets
from hive_brain.vault.files import digest_of
from hive_brain.vault.generated import digest_before_purge

KEPT_DAYS = 90
PURGE = "forget --purge"
# The act of summing up a conversation. Nobody asked for it just then, so `undo` passes it over.
SUMMING_UP = "history journal"
# Undoing part of one of these could leave two versions of a memory in force, or none.
ALL_OR_NOTHING = ("remember", "evolve", "forget", "resolve")

_INSERT = "INSERT INTO writes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)"

# Lines [start, end) of the written note, and what they replaced. Only changed lines are kept, so
# the rest of a person's note is not copied.
Patch = list[tuple[int, int, str]]


class Act(NamedTuple):
    """A command or a run. Its writes are undone together."""

    id: str
    # What it was, such as `remember` or a workflow's path.
    what: str

    @classmethod
    def new(cls, what: str) -> "Act":
        return cls(uuid.uuid4().hex, what)


class Write(NamedTuple):
    """One journalled write, with what it takes to undo it."""

    path: str
    # Of the note as it was written.
    digest: str
    is_new: bool
    # None for a new note, and when the replaced lines held a credential or a purged memory.
    patch: Patch | None

    def reverted(self, text: str) -> str:
        """The text as it was before this write."""
        lines = text.splitlines(keepends=True)
        for start, end, before in reversed(self.patch or []):
            lines[start:end] = [before]
        return "".join(lines)


class JournalRow(NamedTuple):
    """A write, as the journal's table has it."""

    act: str
    what: str
    path: str
    written: float
    digest: str
    is_new: bool
    is_ours: bool
    patch: bytes | None


class Journal:
    """The writes of the last months, in the state database."""

    def __init__(self, state: Database) -> None:
        self._state = state

    def row_for(self, act: Act, path: str, before: str | None, after: str) -> JournalRow:
        """The row that describes a write. `before` is None for a new note."""
        patch = None if before is None or act.what == SUMMING_UP else _reverse_patch(before, after)
        is_ours = before is None or self.is_all_ours(path, before)
        digest = digest_of(after.encode())
        return JournalRow(*act, path, time.time(), digest, before is None, is_ours, patch)

    def record(self, row: JournalRow) -> None:
        """Store a row. Storing it again changes nothing."""
        with self._state.transaction() as connection:
            # A note's last write stays, since it says whether the note is still ours.
            connection.execute(
                "DELETE FROM writes WHERE path = ? AND (written < ? OR written = ? AND act = ?)",
                (row.path, time.time() - KEPT_DAYS * 86_400, row.written, row.act),
            )
            connection.execute(_INSERT, row)

    def is_all_ours(self, path: str, text: str) -> bool:
        """Whether the note is as we last left it, and has never held anyone else's text."""
        sql = """SELECT is_ours AND (digest = ? OR substr(digest, 1, 8) = ?) FROM writes
            WHERE path = ? ORDER BY id DESC LIMIT 1"""
        digests = digest_of(text.encode()), digest_before_purge(text)
        return bool(self._state.value(sql, *digests, path))

    def act_that_wrote(self, path: str, digest: str | None) -> str | None:
        """The id of the last act that left a note with this content."""
        sql = "SELECT act FROM writes WHERE path = ? AND digest = ? ORDER BY id DESC LIMIT 1"
        act: str | None = self._state.value(sql, path, digest)
        return act

    def paths_written(self, what: str) -> list[str]:
        """The paths that acts of this kind wrote."""
        return self._state.column("SELECT DISTINCT path FROM writes WHERE what = ?", what)

    def last_acts(self, count: int) -> list[Act]:
        """The latest acts, newest first."""
        sql = """SELECT act, what FROM writes WHERE what != ? GROUP BY act
            ORDER BY max(id) DESC LIMIT ?"""
        return [Act(*row) for row in self._state.rows(sql, SUMMING_UP, count)]

    def summed_up(self) -> list[tuple[str, str]]:
        """The act and path of each write that summed up a conversation, oldest first."""
        sql = "SELECT act, path FROM writes WHERE what = ? ORDER BY id"
        return self._state.rows(sql, SUMMING_UP)

    def writes_of(self, act: Act) -> list[Write]:
        """An act's writes, newest first."""
        sql = "SELECT path, digest, is_new, patch FROM writes WHERE act = ? ORDER BY id DESC"
        return [_write(*row) for row in self._state.rows(sql, act.id)]

    def paths_of(self, act: str) -> list[str]:
        return self._state.column("SELECT DISTINCT path FROM writes WHERE act = ?", act)

    def writes_since(self, act: str, path: str) -> list[tuple[str, float, Write]]:
        """A note's writes back to the act's first, newest first, each with its act and time."""
        sql = """SELECT act, written, path, digest, is_new, patch FROM writes WHERE path = ?2
            AND id >= (SELECT min(id) FROM writes WHERE act = ?1 AND path = ?2) ORDER BY id DESC"""
        return [(by, at, _write(*row)) for by, at, *row in self._state.rows(sql, act, path)]

    def find(self, act: str) -> list[Act]:
        """The act, if it has writes to take back."""
        sql = "SELECT act, what FROM writes WHERE act = ? LIMIT 1"
        return [Act(*row) for row in self._state.rows(sql, act)]

    def drop(self, act: Act, *, keeping: list[str]) -> None:
        """Forget an act's writes, but for those to these paths."""
        sql = "DELETE FROM writes WHERE act = ? AND path NOT IN (SELECT value FROM json_each(?))"
        self._state.execute(sql, act.id, json.dumps(keeping))

    def was_created_by_a_run(self, path: str) -> bool:
        """Whether a workflow's run made this note."""
        sql = "SELECT is_ours AND what LIKE '%.md' FROM writes WHERE path = ? ORDER BY id LIMIT 1"
        return bool(self._state.value(sql, path))

    def last_digests(self) -> dict[str, str]:
        """The digest of the last write to each path."""
        return dict(self._state.rows("SELECT path, digest FROM writes ORDER BY id"))

    def paths_quoting(self, is_quote: Callable[[str], bool]) -> set[str]:
        """The notes of which replaced lines are kept that hold a quote."""
        return set(self._quoting(is_quote).values())

    def rewrite(self, path: str, text: str, change: Callable[[str], str | None]) -> None:
        """Apply a change to each journalled version of a note, so that it can still be undone.

        `text` is the last version as it was. `change` gives None for one that is to have been no
        note at all.
        """
        sql = "SELECT id, path, digest, is_new, patch FROM writes WHERE path = ? ORDER BY id DESC"
        rows, after = [], change(text)
        for number, *row in self._state.rows(sql, path):
            if after is None or (write := _write(*row)).digest != digest_of(text.encode()):
                break
            text = write.reverted(text)
            before = None if write.patch is None else change(text)
            is_new = write.is_new or (write.patch is not None and before is None)
            patch = None if before is None else _reverse_patch(before, after)
            rows.append((digest_of(after.encode()), is_new, patch, number))
            after = before
        with self._state.transaction() as connection:
            sql = "UPDATE writes SET digest = ?, is_new = ?, patch = ? WHERE id = ?"
            connection.executemany(sql, rows)

    def purge(self, paths: Collection[str], is_quote: Callable[[str], bool]) -> None:
        """Forget the writes to these paths, and any replaced lines that hold a quote."""
        wholly = f"""DELETE FROM writes WHERE path = ?1 OR act IN (
            SELECT act FROM writes WHERE path = ?1 AND what IN {ALL_OR_NOTHING}
        )"""
        # Else the next `undo` would take back whatever came before.
        marker = self.row_for(Act.new(PURGE), ".", None, "")
        quoting = self._quoting(is_quote)
        with self._state.transaction() as connection:
            # That a conversation was summed up stays known, or its note would be written again.
            nameless = "UPDATE writes SET path = '.' WHERE path = ? AND what = ?"
            connection.executemany(nameless, ((path, SUMMING_UP) for path in paths))
            connection.executemany(wholly, zip(paths))
            connection.executemany("UPDATE writes SET patch = NULL WHERE id = ?", zip(quoting))
            rows = (marker._replace(digest=digest_of(path.encode())) for path in paths)
            connection.executemany(_INSERT, rows)

    def erase(self, acts: Collection[Act], is_quote: Callable[[str], bool]) -> None:
        """Forget these acts, and any replaced lines that hold a quote."""
        quoting = self._quoting(is_quote)
        with self._state.transaction() as connection:
            connection.executemany("DELETE FROM writes WHERE act = ? AND what = ?", acts)
            connection.executemany("UPDATE writes SET patch = NULL WHERE id = ?", zip(quoting))

    def without_purged(self, paths: list[str]) -> list[str]:
        """Those of the paths whose notes were not purged."""
        sql = "SELECT digest FROM writes WHERE path = '.' AND what = ?"
        purged = set(self._state.column(sql, PURGE))
        return [path for path in paths if digest_of(path.encode()) not in purged]

    def _quoting(self, is_quote: Callable[[str], bool]) -> dict[int, str]:
        rows = self._state.rows("SELECT id, path, patch FROM writes WHERE patch IS NOT NULL")
        return {number: path for number, path, patch in rows if is_quote(patch.decode())}


def _write(path: str, digest: str, is_new: int, patch: bytes | None) -> Write:
    lines = msgspec.json.decode(patch, type=Patch) if patch else None
    return Write(path, digest, bool(is_new), lines)


def _reverse_patch(before: str, after: str) -> bytes | None:
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    patch = [
        (op.src_start, op.src_end, "".join(old[op.dest_start : op.dest_end]))
        for op in Indel.opcodes(new, old)
        if op.tag != "equal"
    ]
    return None if any(find_secrets(text) for *_, text in patch) else msgspec.json.encode(patch)
