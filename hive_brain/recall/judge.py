"""Whether a passage answers a question, or is only the nearest thing that the vault has.

Scores cannot tell: they only order the candidates of one query. This uses absolute measures.
"""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hive_brain.recall.pool import Floats
from hive_brain.recall.ranker import Ranking

# By relevance, with vectors and without: the vault covers the question, in a small vault and in a
# large one, where more passages come close by chance; and a memory is good enough to stand alone.
_COVERED = {True: (0.42, 0.58), False: (0.22, 0.22)}
_ANSWERS = {True: 0.85, False: 0.45}
# To be offered when nobody asked takes more, and most of all with no word of the subject.
_UNASKED = {True: (0.85, 1.15), False: (0.3, 0.5)}
_UNASKED_IN_OTHER_WORDS = {True: 0.35, False: math.inf}
_SHARE_OF_THE_BEST = 0.8
_SMALL_VAULT, _LARGE_VAULT = 30, 3000
_UNKNOWN_NAME = {True: 2.2, False: 1.0}
# Outside English, sharing a language alone brings two texts this much closer.
_SAME_LANGUAGE = 0.3
PASSAGES_JUDGED = 5
_MEMORY_MARGIN = 0.05


class Judge:
    """Measures the relevance of a ranking's passages, and holds it against fixed bars."""

    def __init__(self, ranking: Ranking, passages_in_vault: int) -> None:
        self._ranking = ranking
        self._is_semantic = "meaning" in ranking.signals.passage
        self._largeness = largeness(passages_in_vault, _LARGE_VAULT)
        self.relevance = self._measure()

    def is_covered(self) -> bool:
        """Whether the best passages are worth showing as an answer."""
        return self.best_relevance() >= self._bar(_COVERED)

    def best_relevance(self) -> float:
        return float(self.relevance[self._ranking.passages[:PASSAGES_JUDGED]].max(initial=-np.inf))

    def worth_offering(self, subject: Collection[str]) -> list[int]:
        """The passages that are about these terms of the query, and near the best in relevance."""
        ranking = self._ranking
        best = ranking.passages[:PASSAGES_JUDGED]
        is_subject = [term.text in subject for term in ranking.query.terms]
        named = (ranking.signals.like[is_subject][:, best] > 0.5).sum(axis=0)
        # One word of several is met by chance, and sooner so with no meaning to go by.
        needs_two = sum(is_subject) > 1 + self._is_semantic
        needs_two |= self._largeness > 0.5 and not self._is_semantic
        extra = np.where(named < 1 + needs_two, _UNASKED_IN_OTHER_WORDS[self._is_semantic], 0)
        best = best[self.relevance[best] >= self._bar(_UNASKED) + extra]
        relevance = self.relevance[best]
        return list(best[relevance >= _SHARE_OF_THE_BEST * relevance.max(initial=0)].tolist())

    def answers(self, passage: int) -> bool:
        return bool(self.relevance[passage] >= _ANSWERS[self._is_semantic])

    def memories_suffice(self) -> bool:
        """Whether the best note is a memory that answers, and no other note does so as well."""
        pool = self._ranking.pool
        best = self._ranking.best_of_each_source(PASSAGES_JUDGED)
        others = [passage for passage in best if not pool.note(passage).note.memory]
        if not best or best[0] in others or not self.answers(best[0]):
            return False
        return bool((self.relevance[others] < self.relevance[best[0]] - _MEMORY_MARGIN).all())

    def _bar(self, bars: dict[bool, tuple[float, float]]) -> float:
        small, large = bars[self._is_semantic]
        return small + (large - small) * self._largeness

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


def largeness(passages: int, large: int) -> float:
    """From 0 for a handful of passages to 1 for `large` or more."""
    return float(np.clip(math.log(max(passages, 1) / _SMALL_VAULT, large / _SMALL_VAULT), 0, 1))


class Found(NamedTuple):
    ranking: Ranking
    judge: Judge
