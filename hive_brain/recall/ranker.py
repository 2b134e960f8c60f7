"""The one ranker. It scores passages, pools them into a score for each note, and orders both."""

from typing import TYPE_CHECKING

import numpy as np

from hive_brain.index.catalog import Stored
from hive_brain.recall.history_signals import HistorySignals
from hive_brain.recall.pool import Floats, Integers, Pool
from hive_brain.recall.query import Query
from hive_brain.recall.signals import Signals
from hive_brain.recall.weights import FOR_HISTORY, FOR_NOTES

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

# With none of the query's words, a passage must be this near in meaning to count as a match.
_NEAR_ENOUGH = 0.45


class Ranking:
    """The scores and order of the candidates. Passages and notes go by their place in the pool."""

    def __init__(self, notes: list[Stored], query: Query, vectors: "VectorStores | None") -> None:
        self.query = query
        self.pool = pool = Pool(notes)
        kind, weights = (HistorySignals, FOR_HISTORY) if pool.is_history else (Signals, FOR_NOTES)
        self.signals = signals = kind(pool, query, vectors)
        self._weights = weights["meaning" in signals.passage]
        own = _weighted(signals.passage, self._weights.passage)
        # A soft maximum: several good passages make a note better than one does.
        best = pool.best_by_note(own)
        pooled = best + np.log(pool.sum_by_note(np.exp(own - best[pool.note_of])))
        self.note_scores = self._weights.pooling * pooled
        self.note_scores += _weighted(signals.note, self._weights.note)
        matches = signals.passage["coverage"] > 0
        if "meaning" in signals.passage:
            matches |= signals.passage["meaning"] >= _NEAR_ENOUGH
        # The note's score, shared out among its passages.
        self.scores = own + (self.note_scores - pooled)[pool.note_of]
        best = pool.best_by_source(self.note_scores)
        shares = np.exp(self.note_scores - best[pool.source_of])
        self._source_scores = best + np.log(pool.sum_by_source(shares))
        matching = np.flatnonzero(matches)
        # Those that match at all, best first.
        self.passages: Integers = matching[np.argsort(-self.scores[matching], kind="stable")]

    def keep(self, notes: list[bool]) -> None:
        """Drop the other notes from the results."""
        self.passages = self.passages[np.array(notes)[self.pool.note_of[self.passages]]]

    def best_of_each_source(self, limit: int) -> list[int]:
        """The best passage of each of the best notes, or conversations."""
        of_passages = self.pool.source_of[self.pool.note_of[self.passages]]
        sources, firsts = np.unique(of_passages, return_index=True)
        order = np.lexsort((firsts, -self._source_scores[sources]))[:limit]
        return list(self.passages[firsts[order]].tolist())

    def source_score(self, passage: int) -> float:
        return float(self._source_scores[self.pool.source_of[self.pool.note_of[passage]]])

    def explain(self, passage: int) -> dict[str, float]:
        """The parts of the score of a passage's note, largest first. They add up to it."""
        signals, pooling, note = self.signals, self._weights.pooling, self.pool.note_of[passage]
        parts = {
            name: pooling * weight * float(signals.passage[name][passage])
            for name, weight in self._weights.passage.items()
        }
        for name in self._weights.note.keys() & signals.note.keys():
            parts[name] = self._weights.note[name] * float(signals.note[name][note])
        parts["other passages"] = self.source_score(passage) - sum(parts.values())
        ordered = sorted(parts.items(), key=lambda part: -part[1])
        return {name: round(share, 2) for name, share in ordered if round(share, 2)}


def _weighted(signals: dict[str, Floats], weights: dict[str, float]) -> Floats:
    names = [name for name in weights if name in signals]
    return np.asarray(np.dot([weights[name] for name in names], [signals[name] for name in names]))
