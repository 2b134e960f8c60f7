"""Whether a passage answers a question, or is only the nearest thing that the vault has.

Scores cannot tell: they only order the candidates of one query. This uses absolute measures.
"""

import math

import numpy as np

from hive_brain.recall.pool import Floats
from hive_brain.recall.ranker import Ranking

# By relevance, with vectors and without: the vault covers the question, in a small vault and in a
# large one, where more passages come close by chance; and a memory is good enough to stand alone.
_COVERED = {True: (0.42, 0.58), False: (0.22, 0.22)}
_ANSWERS = {True: 0.85, False: 0.45}
_SMALL_VAULT, _LARGE_VAULT = 30, 3000
_UNKNOWN_NAME = {True: 2.2, False: 1.0}
# Outside English, sharing a language alone brings two texts this much closer.
_SAME_LANGUAGE = 0.3
_PASSAGES_JUDGED = 5
_MEMORY_MARGIN = 0.05


class Judge:
    def __init__(self, ranking: Ranking, passages_in_vault: int) -> None:
        self._ranking = ranking
        self._is_semantic = "meaning" in ranking.signals.passage
        ratio = max(passages_in_vault, 1) / _SMALL_VAULT
        self._largeness = float(np.clip(math.log(ratio, _LARGE_VAULT / _SMALL_VAULT), 0, 1))
        self._relevance = self._measure()

    def is_covered(self) -> bool:
        """Whether the best passages are worth showing as an answer."""
        small, large = _COVERED[self._is_semantic]
        best = self._relevance[self._ranking.passages[:_PASSAGES_JUDGED]]
        return bool((best >= small + (large - small) * self._largeness).any())

    def answers(self, passage: int) -> bool:
        return bool(self._relevance[passage] >= _ANSWERS[self._is_semantic])

    def memories_suffice(self) -> bool:
        """Whether the best note is a memory that answers, and no other note does so as well."""
        pool = self._ranking.pool
        best = self._ranking.best_of_each_note(_PASSAGES_JUDGED)
        others = [passage for passage in best if not pool.note(passage).note.memory]
        if not best or best[0] in others or not self.answers(best[0]):
            return False
        return bool((self._relevance[others] < self._relevance[best[0]] - _MEMORY_MARGIN).all())

    def _measure(self) -> Floats:
        signals, query = self._ranking.signals, self._ranking.query
        coverage = query.weights @ signals.like
        if self._is_semantic:
            note = signals.note["note meaning"][self._ranking.pool.note_of]
            relevance = (signals.passage["meaning"] + note + coverage) / 2
            relevance -= _SAME_LANGUAGE * query.is_foreign
        else:
            # Nobody expects a passage to repeat all of a long prompt.
            relevance = coverage * math.sqrt(max(len(query.terms), 3) / 4)
        # A large vault that never mentions a name has nothing on it, however near the topic.
        unknown = query.weights @ [term.is_name and not term.frequency for term in query.terms]
        return np.asarray(relevance - _UNKNOWN_NAME[self._is_semantic] * self._largeness * unknown)
