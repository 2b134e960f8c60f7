"""Whether a passage answers a question, or is only the nearest thing that the vault has.

Scores cannot tell: they only order the candidates of one query. This uses absolute measures.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hive_brain.recall.pool import Floats
from hive_brain.recall.ranker import Ranking
from hive_brain.recall.weights import HISTORY_GATE_KEYWORDS_ONLY, HISTORY_GATE_WITH_MEANING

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
_PASSAGES_JUDGED = 5
_MEMORY_MARGIN = 0.05
# Where there is an answer, so many of the best passages tend to be of one conversation.
_AGREEING = 10


class Judge:
    """Measures the relevance of a ranking's passages, and holds it against fixed bars."""

    def __init__(self, ranking: Ranking, passages_in_vault: int) -> None:
        self._ranking = ranking
        self._is_semantic = "meaning" in ranking.signals.passage
        ratio = max(passages_in_vault, 1) / _SMALL_VAULT
        self._largeness = float(np.clip(math.log(ratio, _LARGE_VAULT / _SMALL_VAULT), 0, 1))
        self.relevance = self._measure()

    def is_covered(self) -> bool:
        """Whether the best passages are worth showing as an answer."""
        return self.best_relevance() >= self._bar(_COVERED)

    def best_relevance(self) -> float:
        return float(self.relevance[self._ranking.passages[:_PASSAGES_JUDGED]].max(initial=-np.inf))

    def worth_offering(self, subject: Collection[str]) -> list[int]:
        """The passages that are about these terms of the query, and near the best in relevance."""
        ranking = self._ranking
        best = ranking.passages[:_PASSAGES_JUDGED]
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
        best = self._ranking.best_of_each_source(_PASSAGES_JUDGED)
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


class HistoryJudge(Judge):
    """Years of talk hold something near to any question, so a fitted model weighs the signs."""

    def is_covered(self) -> bool:
        return self.log_odds >= 0

    @cached_property
    def log_odds(self) -> float:
        """How sure it is that the best passages answer the question."""
        if not len(self._ranking.passages):
            return -math.inf
        weights = HISTORY_GATE_WITH_MEANING if self._is_semantic else HISTORY_GATE_KEYWORDS_ONLY
        measures = self.measures()
        return sum(weight * measures[name] for name, weight in weights.items())

    def measures(self) -> dict[str, float]:
        """The signs by name. Most say what share of the question's words the best matches lack."""
        ranking = self._ranking
        pool, signals, terms = ranking.pool, ranking.signals, ranking.query.terms
        best, weights = ranking.passages[:_PASSAGES_JUDGED], ranking.query.weights
        notes, sources = pool.note_of[best], pool.source_of[pool.note_of[ranking.passages]]
        in_exchanges = pool.best_by_note(signals.like)
        in_conversation = pool.best_by_source(in_exchanges)[:, pool.source_of[notes]]
        lacking = weights * (1 - in_exchanges[:, notes].T)
        unknown = np.array([not term.frequency for term in terms])
        is_exact = np.array([term.is_name or term.is_identifier for term in terms])
        found = {
            "constant": 1,
            "size": self._largeness,
            "terms": math.log(len(terms)),
            "in passage": (weights @ signals.like[:, best]).max(),
            "in conversation": (weights @ in_conversation).max(),
            "rarest lacking": lacking.max(axis=1).min(),
            "unknown words": min(unknown.sum(), 3) / 2 * self._largeness,
            "unknown name": (unknown * is_exact).max(),
            "agreement": np.mean(sources[:_AGREEING] == sources[0]) * self._largeness,
            "phrase": signals.passage["phrase"][best].max(),
            "score": ranking.scores[best[0]] / 10,
        }
        if self._is_semantic:
            found["meaning"] = signals.passage["meaning"][best].max()
            found["exchange meaning"] = signals.note["note meaning"][notes].mean()
            found["generic"] = signals.passage["generic"][best].mean()
        return {name: float(value) for name, value in found.items()}


class Found(NamedTuple):
    ranking: Ranking
    judge: Judge
