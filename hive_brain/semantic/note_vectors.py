"""One vector for each whole note, searched exactly.

Chroma's graph loses a lone note among thousands of look-alikes, such as daily notes or tickets:
with 6,000 of those it missed the right one more often than not. A plain scan cannot miss it.
"""

import threading
from collections.abc import Callable
from itertools import islice

import numpy as np

from hive_brain.semantic.cache import Vectors

_FIRST_LOOK = 256


def centre_of(passages: Vectors) -> Vectors:
    total = passages.sum(axis=0)
    return np.asarray(total / max(float(np.linalg.norm(total)), 1e-9), np.float32)


class NoteVectors:
    def __init__(self) -> None:
        self._notes: list[int] = []
        self._rows: dict[int, int] = {}
        self._matrix: Vectors = np.zeros((0, 0), np.float32)
        self._changing = threading.Lock()

    def put(self, note: int, vector: Vectors) -> None:
        with self._changing:
            if (row := self._rows.setdefault(note, len(self._notes))) == len(self._notes):
                self._notes.append(note)
            if row >= len(self._matrix):
                self._matrix = np.resize(self._matrix, (row + row // 4 + 64, len(vector)))
            self._matrix[row] = vector

    def remove(self, note: int) -> None:
        with self._changing:
            if (row := self._rows.pop(note, None)) is None:
                return
            if (last := self._notes.pop()) != note:  # The last row fills the gap.
                self._notes[row], self._rows[last] = last, row
                self._matrix[row] = self._matrix[len(self._notes)]

    def nearest(self, query: Vectors, admits: Callable[[int], bool], limit: int) -> list[int]:
        with self._changing:
            if not (count := len(self._notes)):
                return []
            distance = -(self._matrix[:count] @ query)
            for look in (min(_FIRST_LOOK + limit, count), count):
                rows = np.argpartition(distance, look - 1)[:look]
                notes = map(self._notes.__getitem__, rows[np.argsort(distance[rows])].tolist())
                if len(found := list(islice(filter(admits, notes), limit))) == limit:
                    break
            return found
