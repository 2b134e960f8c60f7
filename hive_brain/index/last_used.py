"""When each memory was last served. Buffered, so that queries seldom wait for the disk."""

import sqlite3
import time
from collections.abc import Callable, Iterable

from hive_brain.core.database import Database
from hive_brain.vault.disks import DiskFullError

_SAVE_SECONDS = 60


class LastUsed:
    def __init__(self, open_state: Callable[[], Database]) -> None:
        self._state = open_state
        self._unsaved: dict[str, float] = {}
        self._saved_at = time.monotonic()

    def mark(self, memories: Iterable[str]) -> None:
        """Mark these memories as used now."""
        self._unsaved.update(dict.fromkeys(memories, time.time()))
        if time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """Store what was marked. If the disk refuses, it is kept for the next time."""
        unsaved, self._unsaved, self._saved_at = self._unsaved, {}, time.monotonic()
        if not unsaved:
            return
        try:
            with self._state().transaction() as connection:
                connection.executemany("REPLACE INTO recalls VALUES (?, ?)", list(unsaved.items()))
        except (sqlite3.OperationalError, DiskFullError):  # No query fails over this.
            self._unsaved = unsaved | self._unsaved

    def last_served(self, memories: Iterable[str]) -> dict[str, float]:
        """When each was last used here. One that is asked about for the first time counts as now,
        since nothing is known of its use before it came to this machine."""
        self.save()
        known = dict(self._state().rows("SELECT memory, served FROM recalls"))
        first_seen = {memory: time.time() for memory in memories if memory not in known}
        self.mark(first_seen)
        return known | first_seen

    def forget(self, memory: str) -> None:
        self.save()
        self._state().execute("DELETE FROM recalls WHERE memory = ?", memory)
