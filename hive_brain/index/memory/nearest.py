"""Finds the sentences of a project that are most like a given one.

How close two sentences are depends on those two alone, with no word frequencies and no ties. So a
memory's nearest are the same in every index of a vault, in whatever order it was filled.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from hive_brain.index.pair_store import Sentences
from hive_brain.language.statement import Statement

NEAREST = 8
# The share of their features that two sentences must have in common to be compared at all.
_LEAST_SHARED = 1 / 6
_ROOT = 5
# The low bits of a feature are its weight.
_WEIGHT = 3
_UNBEATEN = np.uint64(2**64 - 1)
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def sentences_of(note: int, statements: Sequence[Statement], title: set[str]) -> Sentences:
    """A memory's sentences, to be stored. Until its nearest are found, no score beats its bars."""
    features = [_features(statement, title) for statement in statements]
    return Sentences(
        np.full(len(features), note, np.uint64).tobytes(),
        np.fromiter(map(len, features), np.uint64).tobytes(),
        np.full(len(features), _UNBEATEN, np.uint64).tobytes(),
        np.fromiter(chain(*features), np.uint32).tobytes(),
    )


def _features(statement: Statement, title: set[str]) -> set[int]:
    """A sentence's weighted terms. Its subject weighs most, and a measure least.

    A measure is where a rival claim differs.
    """
    weighted = {(term, 2) for term in title}
    for word in (*statement.words, *statement.turned_down):
        root = word.term if word.is_name or word.dimension else word.term[:_ROOT]
        weighted.add((root, 2 if word.dimension in (None, "number") else 1))
        if word.role == "subject":
            weighted.add((f"about {root}", 2))
    return {crc32(term.encode()) & ~_WEIGHT | weight for term, weight in weighted}


class SentenceTable:
    """The sentences of one project's memories in force, a row each."""

    def __init__(self, sentences: Sentences) -> None:
        self._owners, sizes, self._bars = (np.frombuffer(c, np.uint64) for c in sentences[:3])
        self._starts = np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])
        self._features = np.frombuffer(sentences.features, np.uint32).astype(np.int64)
        rows = np.repeat(np.arange(len(sizes)), sizes.astype(np.int64))
        self._weights = np.bincount(rows, self._features & _WEIGHT, len(sizes))
        postings = np.sort(self._features << 31 | rows)
        self._sorted_features, self._rows = postings >> 31, postings & (2**31 - 1)

    def nearest(self, note: int) -> tuple[list[int], bytes]:
        """The memories that hold its sentences' nearest, the closest first, and its new bars."""
        found: list[tuple[int, int]] = []
        bars = []
        for rows, scores in self._scores(note):
            if is_full := len(rows) >= NEAREST:
                best = np.argpartition(scores, -NEAREST)[-NEAREST:]
                rows, scores = rows[best], scores[best]
            found += zip(scores.tolist(), self._owners[rows].tolist(), strict=True)
            bars.append(scores.min() if is_full else 0)
        notes = dict.fromkeys(other for _, other in sorted(found, reverse=True))
        return list(notes), np.array(bars, np.uint64).tobytes()

    def has_bars(self) -> bool:
        """Whether any sentence's nearest have been found yet."""
        return bool((self._bars != _UNBEATEN).any())

    def displaced_by(self, note: int) -> set[int]:
        """The memories that would have this one among their nearest."""
        beaten = (rows[scores > self._bars[rows]] for rows, scores in self._scores(note))
        return {other for rows in beaten for other in self._owners[rows].tolist()}

    def _scores(self, note: int) -> Iterator[tuple[NDArray[np.intp], NDArray[np.uint64]]]:
        """For each of its sentences, the rows of other memories that are like it, and how much."""
        is_own = self._owners == np.uint64(note)
        for row in np.flatnonzero(is_own):
            own = self._features[self._starts[row] : self._starts[row + 1]]
            spans = (self._sorted_features.searchsorted(own, side) for side in _SIDES)
            shared = np.zeros(len(self._owners))
            for weight, first, last in zip(own & _WEIGHT, *spans, strict=True):
                shared[self._rows[first:last]] += weight
            shares = shared / (self._weights + self._weights[row] - shared)
            rows = np.flatnonzero((shares >= _LEAST_SHARED) & ~is_own)
            # Ids are hashes, so this settles ties evenly, and alike from both sides.
            lots = (self._owners[rows] ^ np.uint64(note)) & np.uint64(2**32 - 1)
            yield rows, (shares[rows] * 2**24).astype(np.uint64) << np.uint64(32) | lots
