"""A question, read as text and never as syntax: its terms and how much each one tells."""

import math
from typing import NamedTuple

import numpy as np

from hive_brain.index.analyzer import analyze
from hive_brain.index.stores import Stores
from hive_brain.recall.common_words import common_terms
from hive_brain.recall.periods import Period, period_in
from hive_brain.semantic.cache import Vectors

# Of a longer prompt, only the rarest terms count.
MAX_TERMS = 64


class Query(NamedTuple):
    # The terms that carry the subject, each once, with their rarity in the vault.
    terms: list[str]
    rarity: Vectors
    # Every term, in the order typed.
    sequence: list[str]
    period: Period | None
    corrections: dict[str, str]
    vector: Vectors | None

    @property
    def weights(self) -> Vectors:
        """Each term's share of the query."""
        return self.rarity / max(float(self.rarity.sum()), 1e-9)


def read_query(text: str, stores: Stores, vector: Vectors | None) -> Query:
    sequence = analyze(text)
    distinct = list(dict.fromkeys(sequence))
    common = common_terms(text)
    telling = [term for term in distinct if term not in common] or distinct
    total = stores.passages.count_passages()
    frequencies = {term: stores.passages.frequency(term) for term in telling}
    terms = sorted(telling, key=lambda term: frequencies[term] or total)[:MAX_TERMS]
    rarity = [math.log(1 + (total + 1) / (frequencies[term] + 0.5)) for term in terms]
    return Query(terms, np.array(rarity, np.float32), sequence, period_in(text), {}, vector)
