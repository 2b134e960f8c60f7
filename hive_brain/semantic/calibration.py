"""Puts every model's similarities on one scale, so that one set of weights serves them all.

Unrelated texts have a cosine near 0.05 under one model and near 0.75 under another. A few probes
show where a model puts unrelated and related pairs, and those become 0 and 1.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from hive_brain.semantic.cache import Vectors
from hive_brain.semantic.embedder import Embedder, embed_passages, embed_queries

Similarity = TypeVar("Similarity", float, Vectors)

_ANSWERS = {
    "When does the library close?": "Opening hours are from nine to six, Monday to Saturday.",
    "How do I keep basil alive?": "Herbs like a sunny window and water when the soil is dry.",
    "Why is the build slow?": "Compiling takes long because the cache is cleared on every run.",
    "Who pays for the flights?": "The company refunds travel costs once you hand in receipts.",
    "What helps against a sore knee?": "Rest the leg, cool the joint and avoid running.",
    "Where did we go on holiday?": "We spent two weeks of the summer on the coast of Portugal.",
    "Which guitar suits a beginner?": "Start on an acoustic one with soft nylon strings.",
    "How can I reset my password?": "Choose Forgot login, and we will email you a link.",
}
_SYNONYMS = {
    "car": "automobile", "buy": "purchase", "doctor": "physician", "picture": "image",
    "error": "mistake", "child": "kid", "fast": "quick", "film": "movie", "ocean": "sea",
    "delete": "remove", "job": "career", "cash": "money",
}  # fmt: skip
_TRANSLATIONS = {
    "The train leaves at seven.": "Поезд отправляется в семь.",
    "My sister bakes bread.": "姉はパンを焼きます。",
    "This file is too large.": "这个文件太大了。",
    "It rained all weekend.": "Es hat das ganze Wochenende geregnet.",
}
# Related pairs must stand out by this many standard deviations for the probes to mean anything.
_CLEARLY_APART = 2


class Scale(NamedTuple):
    unrelated: float
    related: float

    def __call__(self, similarity: Similarity) -> Similarity:
        return (similarity - self.unrelated) / (self.related - self.unrelated)


class Calibration(NamedTuple):
    texts: Scale
    # None when the model cannot tell synonyms from other words.
    words: Scale | None
    reads_only_english: bool


def calibrate(embedder: Embedder) -> Calibration:
    def probe(pairs: dict[str, str]) -> Scale | None:
        return _scale(
            embed_queries(embedder, list(pairs)), embed_passages(embedder, list(pairs.values()))
        )

    # Passages go first: they wait patiently while a server loads its model.
    words = _scale(*np.split(embed_passages(embedder, [*_SYNONYMS, *_SYNONYMS.values()]), 2))
    texts, translations = probe(_ANSWERS), probe(_TRANSLATIONS)
    is_multilingual = texts and translations and texts(translations.related) > 0.7
    return Calibration(texts or Scale(0, 0.5), words, bool(texts) and not is_multilingual)


def _scale(left: Vectors, right: Vectors) -> Scale | None:
    similarities = left @ right.T
    unrelated = similarities[~np.eye(len(left), dtype=bool)]
    scale = Scale(float(unrelated.mean()), float(similarities.diagonal().mean()))
    return (
        scale if scale.related - scale.unrelated > _CLEARLY_APART * unrelated.std() + 1e-3 else None
    )
