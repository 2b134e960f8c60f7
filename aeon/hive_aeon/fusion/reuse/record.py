"""What earlier calls searched and rejected for a task, so that the next one can skip it."""

import time
from typing import TypeVar

import msgspec

from hive_brain.database import Database

T = TypeVar("T")

_KEPT_SECONDS = 90 * 86_400


class Record:
    def __init__(self, state: Database, task: str) -> None:
        self._state = state
        self._task = task

    def shared(self) -> "Record":
        """For what holds whatever the task, such as a rate limit."""
        return Record(self._state, "")

    def load(self, source: str, kind: type[T], *, seconds: float = _KEPT_SECONDS) -> T | None:
        """What was saved for this source, unless it is older than `seconds`."""
        sql = "SELECT findings FROM searches WHERE task = ? AND source = ? AND searched > ?"
        saved = self._state.value(sql, self._task, source, time.time() - seconds)
        return None if saved is None else msgspec.msgpack.decode(saved, type=kind)

    def save(self, source: str, findings: object) -> None:
        row = (self._task, source, time.time(), msgspec.msgpack.encode(findings))
        with self._state.transaction() as connection:
            connection.execute("DELETE FROM searches WHERE searched < ?", [row[2] - _KEPT_SECONDS])
            connection.execute("REPLACE INTO searches VALUES (?, ?, ?, ?)", row)

    def clear(self) -> None:
        self._state.execute("DELETE FROM searches WHERE task = ?", self._task)
