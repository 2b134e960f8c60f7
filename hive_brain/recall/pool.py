"""The passages of all candidate notes in one row, so that a signal is a few array operations."""

from operator import ne
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hive_brain.index.catalog import Stored
from hive_brain.language.analyzer import term_id
from hive_brain.notes.model import Passage
from hive_brain.recall.query import Term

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
        """Where any of these sorted, distinct ids stand, and which of them stands there."""
        sieve = np.zeros(_SIEVE, bool)
        sieve[wanted % _SIEVE] = True
        places = np.flatnonzero(sieve.take(self.ids & (_SIEVE - 1)))
        found = self.ids[places]
        which = np.searchsorted(wanted, found) % len(wanted)
        real = wanted[which] == found
        return places[real], which[real]

    def tally(self, lexicon: "Lexicon") -> tuple[Floats, Floats]:
        """For each query term and owner: how often it stands there, and its strongest stand-in."""
        places, which = self.find(lexicon.ids)
        counts, strongest = np.zeros((2, len(self.sizes), lexicon.forms.shape[1]), np.float32)
        if len(places):
            owners = self.owners[places]
            starts = np.flatnonzero(np.diff(owners, prepend=-1))
            counts[owners[starts]] = np.add.reduceat(lexicon.forms[which], starts)
            strongest[owners[starts]] = np.maximum.reduceat(lexicon.related[which], starts)
        return counts.T, strongest.T


class Lexicon(NamedTuple):
    """Every term that counts for a query, and by how much for each of the query's own terms."""

    ids: Integers
    # A row for each id: as a form of the query's word, and as a form or a word of like meaning.
    forms: Floats
    related: Floats

    @classmethod
    def of(cls, terms: list[Term]) -> "Lexicon":
        ids = sorted({term_id(text) for term in terms for text in (*term.forms, *term.related)})
        rows = {number: row for row, number in enumerate(ids)}
        forms, related = np.zeros((2, len(ids), len(terms)), np.float32)
        for column, term in enumerate(terms):
            for table, strengths in ((forms, term.forms), (related, term.related)):
                table[[rows[term_id(text)] for text in strengths], column] = list(
                    strengths.values()
                )
        return cls(np.array(ids, np.uint32), forms, np.maximum(forms, related))


class Pool:
    """The candidate notes' passages and terms. A passage is named by its place in the row."""

    def __init__(self, notes: list[Stored]) -> None:
        self.notes = notes
        entries = [note.entry for note in notes]
        self.is_history = notes[0].note.conversation is not None
        # What a hit stands for: a note, or a conversation, whose exchanges are in a row.
        sources = [stored.note.conversation or stored.id for stored in notes]
        is_first = [True, *map(ne, sources, sources[1:])]
        self._first_notes, self.source_of = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        self.sizes = counts = np.array([len(entry.vector_keys) for entry in entries])
        # Each note's first passage; each passage's note, and its place in that note.
        self.starts = np.cumsum(counts) - counts
        self.note_of = np.repeat(np.arange(len(notes)), counts)
        self.position = np.arange(len(self.note_of)) - self.starts[self.note_of]
        self._remaining = counts[self.note_of] - self.position - 1
        self.body, self.headings = (
            Terms.join([field.terms for field in fields], _numbers([f.sizes for f in fields]))
            for fields in ([e.body for e in entries], [e.headings for e in entries])
        )
        self.asks = np.frombuffer(b"".join(entry.asks for entry in entries), bool)
        names = [entry.names for entry in entries]
        self.names = Terms.join(names, np.array([len(terms) // 4 for terms in names]))

    def note(self, passage: int) -> Stored:
        return self.notes[int(self.note_of[passage])]

    def passage(self, passage: int) -> Passage:
        return self.note(passage).note.passages[int(self.position[passage])]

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

    def sum_by_source(self, values: NDArray[Any]) -> Floats:
        return np.add.reduceat(values, self._first_notes, axis=-1)

    def best_by_source(self, values: NDArray[Any]) -> Floats:
        return np.maximum.reduceat(values, self._first_notes, axis=-1)


def _numbers(parts: list[bytes]) -> Integers:
    return np.frombuffer(b"".join(parts), np.uint32)
