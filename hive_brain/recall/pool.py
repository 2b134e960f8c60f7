"""The passages of all candidate notes in one row, so that a signal is a few array operations."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hive_brain.index.catalog import Stored
from hive_brain.notes.model import Passage

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

_SIEVE = 1 << 16


class Terms(NamedTuple):
    """Term ids in reading order, and for each the passage or note that it stands in."""

    ids: Integers
    owners: Integers
    sizes: Integers

    @classmethod
    def join(cls, terms: list[bytes], sizes: Integers) -> "Terms":
        return cls(_numbers(terms), np.repeat(np.arange(len(sizes)), sizes), sizes)

    def find(self, wanted: Integers) -> tuple[Integers, Integers]:
        """Where any of these distinct ids stand, and which of them stands there."""
        sieve = np.zeros(_SIEVE, bool)
        sieve[wanted % _SIEVE] = True
        places = np.flatnonzero(sieve.take(self.ids & (_SIEVE - 1)))
        order = np.argsort(wanted)
        which = order[np.searchsorted(wanted[order], self.ids[places]) % max(len(wanted), 1)]
        real = wanted[which] == self.ids[places]
        return places[real], which[real]

    def counts(self, wanted: Integers) -> Floats:
        """A row for each id and a column for each owner."""
        places, which = self.find(wanted)
        shape = len(wanted), len(self.sizes)
        cells = np.bincount(which * shape[1] + self.owners[places], minlength=shape[0] * shape[1])
        return cells.reshape(shape).astype(np.float32)


class Pool:
    def __init__(self, notes: list[Stored]) -> None:
        self.notes = notes
        entries = [note.entry for note in notes]
        counts = np.array([len(entry.vector_keys) for entry in entries])
        # Each note's first passage; each passage's note, and its place in that note.
        self.starts = np.cumsum(counts) - counts
        self.note_of = np.repeat(np.arange(len(notes)), counts)
        self.position = np.arange(len(self.note_of)) - self.starts[self.note_of]
        self._remaining = counts[self.note_of] - self.position - 1
        self.body, self.headings = (
            Terms.join([field.terms for field in fields], _numbers([f.sizes for f in fields]))
            for fields in ([e.body for e in entries], [e.headings for e in entries])
        )
        names = [entry.names for entry in entries]
        self.names = Terms.join(names, np.array([len(terms) // 4 for terms in names]))

    def note(self, passage: int) -> Stored:
        return self.notes[int(self.note_of[passage])]

    def passage(self, passage: int) -> Passage:
        return self.note(passage).entry.note.passages[int(self.position[passage])]

    def neighbour(self, values: Floats, offset: int) -> Floats:
        """For each passage, the value `offset` passages on in the same note, or zero."""
        shifted = np.zeros_like(values)
        if offset < 0:
            shifted[..., -offset:] = values[..., :offset]
            shifted *= self.position >= -offset
        else:
            shifted[..., :-offset] = values[..., offset:]
            shifted *= self._remaining >= offset
        return shifted

    def sum_by_note(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self.starts, axis=-1)

    def best_by_note(self, values: NDArray[Any]) -> Floats:
        return np.maximum.reduceat(values, self.starts, axis=-1)


def _numbers(parts: list[bytes]) -> Integers:
    return np.frombuffer(b"".join(parts), np.uint32)
