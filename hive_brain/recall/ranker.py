"""The one ranker: a weighted sum of signals orders the passages of all candidate notes."""

from typing import TYPE_CHECKING

import numpy as np

from hive_brain.index.catalog import Stored
from hive_brain.recall.pool import Floats, Pool
from hive_brain.recall.query import Query
from hive_brain.recall.signals import date_signals, keyword_signals, meaning_signals

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

WEIGHTS = {
    "words": 10.0,
    "phrase": 2.0,
    "note words": 3.0,
    "length": 0.5,
    "date": 4.8,
    "meaning": 10.0,
    "note meaning": 7.0,
}
# With none of the query's words, a passage must be this near in meaning to count as a match.
_RELATED = 0.25


class Ranking:
    def __init__(self, notes: list[Stored], query: Query, vectors: "VectorStores | None") -> None:
        self.query = query
        self.pool = pool = Pool(notes)
        self.signals = keyword_signals(pool, query) | date_signals(pool, query)
        if vectors and query.vector is not None:
            matrices = vectors.matrices(notes, len(query.vector))
            self.signals |= meaning_signals(pool, query.vector, matrices)
        self.matches = (self.signal("coverage") > 0) | (self.signal("meaning") >= _RELATED)
        scores = np.sum([weight * self.signal(name) for name, weight in WEIGHTS.items()], axis=0)
        self.scores = np.where(self.matches, scores, -np.inf)

    def signal(self, name: str) -> Floats:
        return self.signals.get(name, np.zeros(len(self.pool.note_of)))

    def best_passages(self) -> list[int]:
        order = np.argsort(-self.scores, kind="stable")
        return list(order[: self.matches.sum()].tolist())

    def best_of_each_note(self, limit: int) -> list[int]:
        order = np.array(self.best_passages(), int)
        _, firsts = np.unique(self.pool.note_of[order], return_index=True)
        return list(order[np.sort(firsts)[:limit]].tolist())

    def explain(self, passage: int) -> dict[str, float]:
        shares = {name: weight * self.signal(name)[passage] for name, weight in WEIGHTS.items()}
        return {name: round(float(share), 3) for name, share in shares.items() if share}

    def answers(self, passage: int) -> bool:
        """Whether the passage seems to answer the query, rather than merely touch on it."""
        coverage, meaning = self.signal("coverage")[passage], self.signal("meaning")[passage]
        return bool(coverage >= 0.45 or coverage + meaning >= 0.65)
