"""When each memory was last served. Buffered, so that a query never waits for the disk."""

import time
from collections.abc import Iterable

from hive_brain.database import Database


class Usage:
    def __init__(self) -> None:
        self._unsaved: dict[str, float] = {}

    def __bool__(self) -> bool:
        """Whether there is anything to save."""
        return bool(self._unsaved)

    def note(self, memories: Iterable[str]) -> None:
        self._unsaved.update(dict.fromkeys(memories, time.time()))

    def save(self, state: Database) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        with state.transaction() as connection:
            connection.executemany("REPLACE INTO recalls VALUES (?, ?)", list(unsaved.items()))

    def served_since(self, state: Database, moment: float) -> set[str]:
        self.save(state)
        return set(state.column("SELECT memory FROM recalls WHERE served >= ?", moment))
