"""Whether history answers a question. It holds something near to any, so many signs count."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from hive_brain.language.everyday_words import EVERYDAY
from hive_brain.language.intents import intents, looks_back
from hive_brain.recall.judge import PASSAGES_JUDGED, Judge, largeness
from hive_brain.recall.ranker import Ranking
from hive_brain.recall.weights import HISTORY_GATE_KEYWORDS_ONLY, HISTORY_GATE_WITH_MEANING

_LARGE_HISTORY = 10_000
# Below this size, about 500 passages, a word is seldom met by chance.
_SHORT = 0.5
# Where there is an answer, so many of the best passages tend to be of one conversation.
_AGREEING = 10
# To be offered at a prompt: one that asks about earlier work, and one that does not.
_LOG_ODDS_LOOKING_BACK, _LOG_ODDS_UNASKED = 0.5, 2.0
_NEAR_THE_BEST = 2.0
_WORDS_OF_A_FINDING, _SAME_ERROR = 0.7, 0.7


class HistoryJudge(Judge):
    """The judge for exchanges. `benchmarks/fit_history.py` fits its gate."""

    def __init__(self, ranking: Ranking, passages_in_history: int) -> None:
        super().__init__(ranking, passages_in_history)
        self.size = largeness(passages_in_history, _LARGE_HISTORY)

    def is_covered(self) -> bool:
        """By the same error, by the fitted gate, or in a short history by every telling word."""
        ranking = self._ranking
        best, signals = ranking.passages[:PASSAGES_JUDGED], ranking.signals
        if (signals.passage["same error"][best] >= _SAME_ERROR).any():
            return True
        is_telling = [term.text not in EVERYDAY for term in ranking.query.terms]
        has_all = any(is_telling) and (signals.counts[is_telling][:, best] >= 1).all(axis=0).any()
        return self.log_odds >= 0 or bool(has_all and self.size < _SHORT)

    def worth_offering(self, subject: Collection[str]) -> list[int]:
        """The answer to a question about earlier work, a cause found before, or the same error.

        Most prompts have been typed before in some form, and what followed then is of no use.
        """
        ranking = self._ranking
        query, kinds = ranking.query, ranking.signals.passage
        best, asks = ranking.passages[:PASSAGES_JUDGED], intents(query.text)
        if (kinds["same error"][best[:1]] >= _SAME_ERROR).any():
            return [int(best[0])]
        seeks_cause = (asks["reason"] or asks["fault"]) and len(subject) > 1
        if looks_back(query.text) and self.log_odds >= _LOG_ODDS_LOOKING_BACK:
            fits = kinds["tells narration"] == 0
        elif seeks_cause and self.log_odds >= _LOG_ODDS_UNASKED:
            fits = kinds["tells reason"] + kinds["tells fault"] > kinds["tells narration"]
            fits &= query.weights @ ranking.signals.like >= _WORDS_OF_A_FINDING
        else:
            return []
        # An earlier prompt in the same words would set the bar too high.
        bar = ranking.scores[best[kinds["is prompt"][best] == 0]].max(initial=0) - _NEAR_THE_BEST
        return list(best[fits[best] & (ranking.scores[best] >= bar)].tolist())

    @cached_property
    def log_odds(self) -> float:
        """How sure it is that the best passages answer the question."""
        # The gate was fitted on short questions, and would pass a long one for its length.
        if not super().is_covered():
            return -math.inf
        weights = HISTORY_GATE_WITH_MEANING if self._is_semantic else HISTORY_GATE_KEYWORDS_ONLY
        measures = self.measures()
        return sum(
            (small + (large - small) * self.size) * measures[name]
            for name, (small, large) in weights.items()
        )

    def measures(self) -> dict[str, float]:
        """The signs by name. Most say what share of the question's words the best matches lack."""
        ranking = self._ranking
        pool, signals, terms = ranking.pool, ranking.signals, ranking.query.terms
        best, weights = ranking.passages[:PASSAGES_JUDGED], ranking.query.weights
        notes, sources = pool.note_of[best], pool.source_of[pool.note_of[ranking.passages]]
        in_exchanges = pool.best_by_note(signals.like)
        in_conversation = pool.best_by_source(in_exchanges)[:, pool.source_of[notes]]
        lacking = weights * (1 - in_exchanges[:, notes].T)
        unknown = np.array([not (term.frequency or term.text in EVERYDAY) for term in terms])
        is_exact = np.array([term.is_name or term.is_identifier for term in terms])
        found = {
            "constant": 1,
            "terms": math.log(len(terms)),
            "in passage": (weights @ signals.like[:, best]).max(),
            "in conversation": (weights @ in_conversation).max(),
            "rarest lacking": lacking.max(axis=1).min(),
            "unknown words": min(unknown.sum(), 3) / 2,
            "unknown name": (unknown * is_exact).max(),
            "agreement": np.mean(sources[:_AGREEING] == sources[0]),
            "phrase": signals.passage["phrase"][best].max(),
            "score": ranking.scores[best[0]] / 10,
        }
        if self._is_semantic:
            found["meaning"] = signals.passage["meaning"][best].max()
            found["exchange meaning"] = signals.note["note meaning"][notes].mean()
            found["generic"] = signals.passage["generic"][best].mean()
        return {name: float(value) for name, value in found.items()}
