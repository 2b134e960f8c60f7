"""The notes whose vectors need another look, handed from the indexer to the embedding thread."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

from hive_brain.index.catalog import VectorSlot


class Work(NamedTuple):
    notes: list[int]
    # Vectors that notes had before they changed. Those that no note has now are removed.
    former: set[VectorSlot]


class Backlog:
    def __init__(self) -> None:
        # Passages in notes that wait or are in hand.
        self.passages = 0
        self.is_interrupted = False
        self._notes: dict[int, int] = {}
        self._former: set[VectorSlot] = set()
        self._in_hand = 0
        self._changed = threading.Condition()

    def add(self, passages_by_note: Mapping[int, int], former: set[VectorSlot]) -> None:
        with self._changed:
            for note, passages in passages_by_note.items():
                # A deleted note has no passages but is work all the same.
                self.passages += max(passages, 1) - self._notes.pop(note, 0)
                self._notes[note] = max(passages, 1)
            self._former |= former
            self._changed.notify()

    def take(self, passages: int) -> Work | None:
        """Waits for about this much work, the newest first. None when interrupted."""
        with self._changed:
            self.passages -= self._in_hand
            self._in_hand = 0
            self._changed.wait_for(lambda: self._notes or self._former or self.is_interrupted)
            if self.is_interrupted:
                return None
            work, self._former = Work([], self._former), set()
            while self._notes and self._in_hand < passages:
                note, size = self._notes.popitem()
                work.notes.append(note)
                self._in_hand += size
            return work

    def is_empty(self) -> bool:
        return not self._notes

    def interrupt(self) -> None:
        with self._changed:
            self.is_interrupted = True
            self._changed.notify()

    def sleep(self, seconds: float) -> None:
        """Wait, unless or until interrupted."""
        with self._changed:
            self._changed.wait_for(lambda: self.is_interrupted, seconds)
