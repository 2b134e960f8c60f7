"""Reads what is new in transcripts, and keeps the counters and a bookmark for each."""

import os
import sqlite3
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from zstandard import ZstdError

from hive_brain.agents.transcripts.find import Transcript
from hive_brain.agents.transcripts.reader import Call, Origin, Talk
from hive_brain.core.database import Database
from hive_brain.core.dates import local_day
from hive_brain.vault.problem import Problem, printable

# A bookmark is a transcript's signature and its saved reader.
NO_BOOKMARK = ("", b"{}")

# Takes the talk of one record.
Listener = Callable[[list[Talk], Origin], None]

# Each commit waits for the disk, so small files share one.
_CALLS_PER_COMMIT = 20_000
# Every time zone's midnight falls on a quarter of an hour.
_QUARTER = 900

# The last three come from a database whose layout has changed.
_UNREADABLE = (OSError, sqlite3.Error, ZstdError, LookupError, TypeError, ValueError)

_KEEP_CALL = """
    INSERT INTO agent_calls (agent, key, conversation, model, at, day, input, cached,
        cache_written, kept_an_hour, output, calls, original)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET model = ?4, at = ?5, day = ?6, input = ?7, cached = ?8,
        cache_written = ?9, kept_an_hour = ?10, output = ?11, calls = ?12, cost = NULL
    WHERE ?7 + ?11 > input + output"""
_MARK_COPIES = """
    UPDATE agent_calls AS copy SET is_copy = 1, original = NULL WHERE original IS NOT NULL
    AND EXISTS (SELECT 1 FROM agent_calls WHERE agent = copy.agent AND key = copy.original)"""


class Unread(NamedTuple):
    """A transcript that has changed since its bookmark."""

    transcript: Transcript
    signature: str
    modified: float
    size: int


def scanned_transcripts(state: Database, agent: str) -> list[Transcript]:
    """The transcripts of an agent that any scan has read."""
    paths = state.column("SELECT path FROM transcripts WHERE agent = ?", agent)
    return [Transcript(agent, Path(os.fsdecode(path))) for path in paths]


def signature_of(transcript: Transcript) -> tuple[str, float]:
    """A text that changes with every write to a transcript, and the time of the last.

    The text is empty for what is no regular file, which must not be opened."""
    status = os.stat(transcript.path)
    signature, modified = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}", status.st_mtime
    if transcript.is_database and os.path.exists(log := f"{transcript.path}-wal"):
        logged = os.stat(log)
        signature, modified = f"{signature} {logged.st_mtime_ns}", max(modified, logged.st_mtime)
    return signature if stat.S_ISREG(status.st_mode) else "", modified


@contextmanager
def noting_unreadable(path: Path, problems: list[Problem]) -> Iterator[None]:
    """Turn a failure to read a transcript within the block into a problem."""
    try:
        yield
    except FileNotFoundError:
        pass  # Agents archive and delete as we read.
    except _UNREADABLE as error:
        problems.append(Problem(printable(str(path)), f"it cannot be read: {error}"))


class Scan:
    """One pass over transcripts, from their bookmarks on.

    Reading twice does no harm, so scans need no lock and may be cut short anywhere.
    A scan that listens to a conversation has bookmarks of its own, so that one which only
    counted has not used up what was said."""

    def __init__(self, state: Database, conversation: str = "") -> None:
        self._state = state
        self._conversation = conversation
        sql = "SELECT path, signature, reader FROM transcripts WHERE conversation = ?"
        self._bookmarks = {path: rest for path, *rest in state.rows(sql, conversation)}
        self._calls: list[tuple[object, ...]] = []
        self._moved: list[tuple[object, ...]] = []

    def read(
        self, transcripts: Iterable[Transcript], listen: Listener | None = None
    ) -> list[Problem]:
        """Read on, and give the files that could not be read. `save` must follow."""
        problems: list[Problem] = []
        for transcript in transcripts:
            if len(self._calls) >= _CALLS_PER_COMMIT:
                self.save()
            with noting_unreadable(transcript.path, problems):
                self._read(transcript, listen)
        return problems

    def save(self) -> None:
        if self._moved:
            with self._state.transaction() as connection:
                connection.executemany(_KEEP_CALL, self._calls)
                connection.execute(_MARK_COPIES)
                connection.executemany(
                    "REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?)", self._moved
                )
            self._calls, self._moved = [], []

    def _read(self, transcript: Transcript, listen: Listener | None) -> None:
        agent, path = transcript
        signature, modified = signature_of(transcript)
        last_signature, saved = self._bookmarks.get(name := os.fsencode(path), NO_BOOKMARK)
        if signature in ("", last_signature):
            return
        reader = msgspec.json.decode(saved, type=transcript.reader)
        calls: dict[str, Call] = {}
        for record in reader.records(path, self._conversation or None):
            for call in reader.calls(record):
                if _size(call) > _size(calls.get(call.key)):
                    calls[call.key] = call
            if listen and (events := list(reader.talk(record))):
                listen(events, reader.origin(record))
        self._calls += (_row(agent, call, modified) for call in calls.values())
        self._moved.append(
            (self._conversation, name, agent, signature, msgspec.json.encode(reader))
        )


def _size(call: Call | None) -> int:
    return call.input + call.output if call else 0


def _row(agent: str, call: Call, modified: float) -> tuple[object, ...]:
    at = call.at or modified
    names = (agent, call.key, call.conversation, call.model or "unknown")
    counts = (call.input, call.cached, call.cache_written, call.kept_an_hour, call.output)
    return (*names, at, _day(at // _QUARTER), *counts, call.calls, call.original)


@lru_cache(maxsize=64)
def _day(quarter: float) -> str:
    return local_day(quarter * _QUARTER)
