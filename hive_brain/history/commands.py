"""What is kept of a conversation for skill drafts: its commands, masked, and how each ended."""

import json
import time
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from hive_brain.agents.transcripts.reader import Ended, Ran, Said, Talk
from hive_brain.core.database import AMONG, Database
from hive_brain.history.errors import looks_failed, without_colours
from hive_brain.history.steps import hides_failure, steps_of

KEPT_DAYS = 90

_TELLING_CHARACTERS = 4000


class Step(NamedTuple):
    command: str
    # None if no result was seen.
    is_ok: bool | None


class Trace:
    """Gathers the commands of one read of a transcript. A result may come only in the next."""

    def __init__(self, conversation: str, cwd: str) -> None:
        self._conversation = conversation
        self._cwd = cwd
        self._begun: list[tuple[str | None, str, bool]] = []
        self._ended: list[tuple[bool | None, bool, str, str]] = []

    def add(self, event: Talk) -> None:
        if isinstance(event, Said) and event.is_verbatim:
            self._begun.append((None, "", False))
        elif isinstance(event, Ran) and not event.is_aside:
            if steps := steps_of(event.command, self._cwd):
                self._begun.append((event.id, "\n".join(steps), hides_failure(event.command)))
        elif isinstance(event, Ended):
            has_failed = looks_failed(without_colours(event.output[-_TELLING_CHARACTERS:]))
            self._ended.append((event.is_ok, has_failed, self._conversation, event.id))

    def save(self, state: Database) -> None:
        if not (self._begun or self._ended):
            return
        now = time.time()
        with state.transaction() as connection:
            connection.execute("DELETE FROM commands WHERE kept < ?", (now - KEPT_DAYS * 86_400,))
            connection.executemany(
                "INSERT OR IGNORE INTO commands VALUES (NULL, ?, ?, ?, ?, ?, NULL)",
                ((now, self._conversation, *row) for row in self._begun),
            )
            connection.executemany(
                """UPDATE commands SET is_ok = ? AND NOT (? AND hides_failure)
                WHERE conversation = ? AND call = ?""",
                self._ended,
            )


def commands_version(state: Database) -> object:
    """A value that changes whenever the stored commands do."""
    return state.rows("SELECT max(id), count(*), total(is_ok + 1) FROM commands")[0]


def steps_by_conversation(state: Database) -> Iterator[list[list[Step]]]:
    """For each conversation, the steps that followed each of the person's prompts."""
    rows = state.rows("SELECT conversation, steps, is_ok FROM commands ORDER BY conversation, id")
    for _, commands in groupby(rows, itemgetter(0)):
        turns: list[list[Step]] = [[]]
        for _, steps, is_ok in commands:
            if steps:
                turns[-1] += (Step(step, is_ok) for step in steps.split("\n"))
            else:
                turns.append([])
        yield list(filter(None, turns))


def conversations_with_commands(state: Database) -> set[str]:
    return set(state.column("SELECT DISTINCT conversation FROM commands"))


def forget_calls(state: Database, conversations: Collection[str], calls: Collection[str]) -> None:
    """Delete the commands with these ids from these conversations."""
    sql = f"DELETE FROM commands WHERE conversation {AMONG} AND call {AMONG}"
    state.execute(sql, json.dumps([*conversations]), json.dumps([*calls]))


def forget_commands(state: Database, conversations: Collection[str]) -> None:
    state.execute(f"DELETE FROM commands WHERE conversation {AMONG}", json.dumps([*conversations]))
