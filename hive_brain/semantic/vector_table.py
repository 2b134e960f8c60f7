"""Vectors in memory, searched exactly."""

import threading
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Generic, TypeVar

import numpy as np

from hive_brain.semantic.cache import Vectors

Key = TypeVar("Key", bound=Hashable)

_FIRST_LOOK = 256


class VectorTable(Generic[Key]):
    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._rows: dict[Key, int] = {}
        self._matrix: Vectors = np.zeros((0, 0), np.float32)
        self._mean: Vectors | None = None
        self._changing = threading.Lock()

    def __len__(self) -> int:
        return len(self._keys)

    def __contains__(self, key: Key) -> bool:
        return key in self._rows

    def get(self, key: Key) -> Vectors | None:
        with self._changing:
            return self._matrix[self._rows[key]].copy() if key in self._rows else None

    def put(self, key: Key, vector: Vectors) -> None:
        with self._changing:
            if (row := self._rows.setdefault(key, len(self._keys))) == len(self._keys):
                self._keys.append(key)
            if row >= len(self._matrix):
                self._matrix = np.resize(self._matrix, (row + row // 4 + 64, len(vector)))
            self._matrix[row] = vector
            self._mean = None

    def remove(self, key: Key) -> None:
        with self._changing:
            if (row := self._rows.pop(key, None)) is None:
                return
            if (last := self._keys.pop()) != key:  # The last row fills the gap.
                self._keys[row], self._rows[last] = last, row
                self._matrix[row] = self._matrix[len(self._keys)]
            self._mean = None

    def mean(self) -> Vectors | None:
        with self._changing:
            if self._mean is None and (count := len(self._keys)):
                self._mean = np.full(count, 1 / count, np.float32) @ self._matrix[:count]
            return self._mean

    def nearest(self, query: Vectors, admits: Callable[[Key], bool], limit: int) -> list[Key]:
        """The `limit` keys nearest to the query among those that `admits` passes, nearest first."""
        with self._changing:
            if not (count := len(self._keys)):
                return []
            distance = -(self._matrix[:count] @ query)
            for look in (min(_FIRST_LOOK + limit, count), count):
                rows = np.argpartition(distance, look - 1)[:look]
                keys = map(self._keys.__getitem__, rows[np.argsort(distance[rows])].tolist())
                if len(found := list(islice(filter(admits, keys), limit))) == limit:
                    break
            return found

    def within(self, queries: Vectors, least: float) -> list[dict[Key, float]]:
        """For each query, the keys whose similarity to it is at least `least`."""
        with self._changing:
            if not self._keys:
                return [{} for _ in queries]
            return [
                {self._keys[row]: float(similar[row]) for row in np.flatnonzero(similar >= least)}
                for similar in queries @ self._matrix[: len(self._keys)].T
            ]
