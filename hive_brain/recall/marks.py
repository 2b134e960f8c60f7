"""What a reader must know before trusting a source: that it is stale, disputed or another's."""

import math

from hive_brain.conversations.changes import changed_since
from hive_brain.core.dates import parse_period
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.memory.conflicts import rivals
from hive_brain.index.memory.graph import Graph
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.recall.requests import Question

_MOST_RIVALS = 3
_IN_WORDS = {
    "outdated": "outdated",
    "stale": "stale: what it was built on no longer holds",
    "disputed": "disputed: open conflict",
}


class Marks:
    """Tells a memory's marks. For a question about the past, only conflicts begun by then count."""

    def __init__(self, hive: Hive, question: Question) -> None:
        self._hive = hive
        self._stores = hive.stores
        self._changed: dict[str, list[str]] = {}
        self._is_present = not question.as_of
        self._moment = parse_period(question.as_of)[1].timestamp() if question.as_of else math.inf

    def is_stale(self, stored: Stored) -> bool:
        may_be = self._is_present and "depends_on" in stored.note.properties
        return may_be and stored.id in Graph.of(self._stores).stale

    def rivals(self, stored: Stored) -> list[Stored]:
        """A few of the memories that are in open conflict with this one."""
        if not stored.note.memory or not (others := rivals(self._stores, stored.id)):
            return []
        found = self._stores.catalog.notes(others[:_MOST_RIVALS])
        return [r for r in found if not r.note.created or r.note.created.start <= self._moment]

    def changed_files(self, stored: Stored) -> list[str]:
        """The files that its conversation edited and that have changed since."""
        if not (id := stored.note.conversation):
            return []
        if id not in self._changed:
            conversation = (history := self._hive.history).get(id)
            self._changed[id] = changed_since(history, conversation) if conversation else []
        return self._changed[id]

    def of(self, stored: Stored) -> list[str]:
        """Those of "outdated", "stale" and "disputed" that apply."""
        is_retired = self._is_present and stored.id in out_of_force(self._stores)
        found = {
            "outdated": is_retired,
            "stale": self.is_stale(stored),
            "disputed": self.rivals(stored),
        }
        return [mark for mark, applies in found.items() if applies]

    def remarks(self, stored: Stored) -> list[str]:
        """The marks in words, after who wrote the memory."""
        if not (memory := stored.note.memory):
            return ["its files have changed since"] if self.changed_files(stored) else []
        marks = self.of(stored)
        remarks = [f"by {memory.agent[:40]}"] if memory.agent else []
        if "disputed" in marks and memory.confidence is not None:
            remarks.append(f"confidence {memory.confidence:g}")
        return remarks + [_IN_WORDS[mark] for mark in marks]
