"""What a keyword engine must do. It only proposes notes; the ranker orders them."""

from collections.abc import Mapping
from typing import Protocol

from hive_brain.index.entry import IndexedFile


class KeywordEngine(Protocol):
    def remove(self, notes: list[int]) -> None:
        """Forget these notes, whether or not they are there."""

    def add(self, note: int, record: IndexedFile) -> None:
        """Add a note under this id."""

    def commit(self) -> None:
        """Make the changes durable and visible to `search`."""

    def search(self, terms: Mapping[str, float], limit: int) -> list[int]:
        """The notes of the best `limit` matches for any of these weighted terms, best first."""

    def close(self) -> None:
        """Let go of the files. Changes that were not committed are dropped."""
