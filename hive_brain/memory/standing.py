"""What a reader must know before trusting a memory: that it is stale, disputed or another's."""

from hive_brain.index.catalog import Stored
from hive_brain.index.stores import Stores
from hive_brain.memory.conflicts import rivals
from hive_brain.memory.graph import Graph
from hive_brain.memory.lifetimes import out_of_force
from hive_brain.recall.requests import Question

_MOST_RIVALS = 3


class Standing:
    """Staleness and conflicts are facts of the present, so a question about the past gets none."""

    def __init__(self, stores: Stores, question: Question) -> None:
        self._stores = stores
        self._is_present = not question.as_of

    def is_stale(self, stored: Stored) -> bool:
        may_be = self._is_present and "depends_on" in stored.note.properties
        return may_be and stored.id in Graph.of(self._stores).stale

    def rivals(self, stored: Stored) -> list[Stored]:
        others = rivals(self._stores, stored.id) if self._is_present and stored.note.memory else []
        return self._stores.catalog.notes(others[:_MOST_RIVALS]) if others else []

    def marks(self, stored: Stored) -> list[str]:
        is_retired = self._is_present and stored.id in out_of_force(self._stores)
        found = {
            "outdated": is_retired,
            "stale": self.is_stale(stored),
            "disputed": self.rivals(stored),
        }
        return [mark for mark, applies in found.items() if applies]

    def remarks(self, stored: Stored) -> list[str]:
        """The marks in words, after who wrote the memory."""
        agent = stored.note.memory and stored.note.memory.agent
        return [
            *([f"by {agent[:40]}"] if agent else []),
            *map(_IN_WORDS.__getitem__, self.marks(stored)),
        ]


_IN_WORDS = {
    "outdated": "outdated",
    "stale": "stale: what it was built on no longer holds",
    "disputed": "disputed: open conflict",
}
