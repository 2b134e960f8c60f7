"""How candidates are asked for: of a keyword engine, or of the vectors.

These only propose notes. The ranker orders them, and never sees their scores.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from hive_brain.index.entry import IndexedFile

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_PASSAGES_PER_NOTE = 3
_WIDENING = 6


class Selection(NamedTuple):
    """The notes that a search may return: with filters `only` these, and none in `without`."""

    only: set[int] | None
    without: set[int]

    def admits(self, note: int) -> bool:
        return note not in self.without and (self.only is None or note in self.only)


class CandidateRequest(NamedTuple):
    # Each with its weight.
    terms: Mapping[str, float]
    # None in a search by keywords alone.
    vector: "NDArray[np.float32] | None"
    selection: Selection
    limit: int
    memories_only: bool


class CandidateSource(Protocol):
    def propose(self, request: CandidateRequest) -> list[int]:
        """Up to `limit` notes that the selection admits, the likeliest first."""


class KeywordEngine(CandidateSource, Protocol):
    """A source of candidates that the indexer keeps up to date."""

    def remove(self, notes: list[int]) -> None:
        """Forget these notes, whether or not they are there."""

    def add(self, note: int, record: IndexedFile) -> None:
        """Add a note under this id."""

    def commit(self) -> None:
        """Make the changes durable and visible to `propose`."""

    def close(self) -> None:
        """Let go of the files. Changes that were not committed are dropped."""


def search_until_enough(
    search: Callable[[Mapping[str, float], int], list[int]],
    request: CandidateRequest,
    *,
    applies_filters: bool = False,
) -> list[int]:
    """Ask `search` for ever more matches, until enough of their notes pass the selection."""
    matches = request.limit * _PASSAGES_PER_NOTE
    if request.selection.only is not None and not applies_filters:
        matches *= _WIDENING
    while True:
        found = search(request.terms, matches)
        notes = list(filter(request.selection.admits, dict.fromkeys(found)))
        if len(notes) >= request.limit or len(found) < matches:
            return notes[: request.limit]
        matches *= _WIDENING
