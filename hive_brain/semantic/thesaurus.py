"""The vault's own words, by meaning: a question about "photos" also counts "pictures".

A passage's one vector blurs its details. Matching word by word keeps them, as late-interaction
models do, at the price of one vector for each distinct word rather than for each token.
"""

import threading
from collections.abc import Iterable

import numpy as np
from cachetools import LRUCache

from hive_brain.language.analyzer import plain_words, terms_of
from hive_brain.semantic.cache import Vectors
from hive_brain.semantic.calibration import Scale
from hive_brain.semantic.embedder import Embedder, embed_passages
from hive_brain.semantic.vector_table import VectorTable

MAX_WORDS = 40_000
# Each word that the vault does not have costs a query one more run of the model.
_MAX_NEW_WORDS = 4
# On the calibrated scale, where 1 is a synonym.
_WEAKEST, _STRONGEST = 0.3, 1.45

Related = dict[str, float]


class Thesaurus:
    def __init__(self, embedder: Embedder, scale: Scale | None) -> None:
        self._embedder = embedder
        self._scale = scale
        self._table: VectorTable[str] = VectorTable()
        self._answers: LRUCache[str, Related] = LRUCache(10_000)
        self._caching = threading.Lock()

    def missing(self, texts: Iterable[str]) -> list[str]:
        """The words of these texts that are still to be added, as far as there is room."""
        words = plain_words(" ".join(texts)) if self._scale else ()
        return sorted(word for word in words if word not in self._table)[
            : MAX_WORDS - len(self._table)
        ]

    def add(self, vectors: dict[str, Vectors]) -> None:
        for word, vector in vectors.items():
            self._table.put(word, vector)
        if vectors:
            with self._caching:
                self._answers = LRUCache(self._answers.maxsize)

    def related(self, words: list[str]) -> dict[str, Related]:
        """For each word, the vault's terms of like meaning, with a strength from 0 to 1."""
        if not (scale := self._scale):
            return {}
        with self._caching:
            answers = self._answers
            found = {word: answers[word] for word in words if word in answers}
        known = {w: v for w in words if w not in found and (v := self._table.get(w)) is not None}
        if new := [word for word in words if word not in found and word not in known]:
            new = new[:_MAX_NEW_WORDS]
            known |= dict(zip(new, embed_passages(self._embedder, new, urgent=True), strict=True))
        if known:
            least = scale.unrelated + _WEAKEST * (scale.related - scale.unrelated)
            neighbours = self._table.within(np.array(list(known.values())), least)
            fresh = {w: _as_terms(near, scale) for w, near in zip(known, neighbours, strict=True)}
            with self._caching:
                answers.update(fresh)
            found |= fresh
        return found


def _as_terms(similarities: dict[str, float], scale: Scale) -> Related:
    nearest = sorted(similarities, key=similarities.__getitem__)[-40:]
    return {
        term: min((scale(similarities[word]) - _WEAKEST) / (_STRONGEST - _WEAKEST), 1)
        for word in nearest
        for term in terms_of(word)
    }
