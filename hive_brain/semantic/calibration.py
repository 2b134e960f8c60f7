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
# Two sentences in each language, which have nothing to do with each other.
_TRANSLATIONS = {
    "The train leaves at seven.": "Поезд отправляется в семь.",
    "Where can I buy paint?": "Где можно купить краску?",
    "My sister bakes bread.": "姉はパンを焼きます。",
    "Why is the meeting cancelled?": "会議はなぜ中止ですか。",
    "This file is too large.": "这个文件太大了。",
    "Who feeds the cat?": "谁来喂猫？",
    "It rained all weekend.": "Es hat das ganze Wochenende geregnet.",
    "How do I pay the invoice?": "Wie bezahle ich die Rechnung?",
}
# Related pairs must stand out by this many standard deviations for the probes to mean anything.
_CLEARLY_APART = 2
_TRANSLATES = 0.7


class Scale(NamedTuple):
    unrelated: float
    related: float

    def __call__(self, similarity: Similarity) -> Similarity:
        return (similarity - self.unrelated) / (self.related - self.unrelated)


_GUESS = Scale(0, 0.5)


class Calibration(NamedTuple):
    texts: Scale
    # For other languages, where sharing the language alone brings two texts closer. None for a
    # model that reads only English.
    foreign_texts: Scale | None
    # None when the model cannot tell synonyms from other words.
    words: Scale | None


def calibrate(embedder: Embedder) -> Calibration:
    # Passages go first: they wait patiently while a server loads its model.
    synonyms, answers, foreign = (
        embed_passages(embedder, list(pairs.values()))
        for pairs in (_SYNONYMS, _ANSWERS, _TRANSLATIONS)
    )
    words = _scale(embed_passages(embedder, list(_SYNONYMS)), synonyms)
    if not (texts := _scale(embed_queries(embedder, list(_ANSWERS)), answers)):
        return Calibration(_GUESS, _GUESS, words)
    translations = _scale(embed_queries(embedder, list(_TRANSLATIONS)), foreign)
    if not translations or texts(translations.related) < _TRANSLATES:
        return Calibration(texts, None, words)
    shift = float((foreign[::2] * foreign[1::2]).sum(axis=1).mean()) - texts.unrelated
    return Calibration(texts, Scale(texts.unrelated + shift, texts.related + shift), words)


def _scale(left: Vectors, right: Vectors) -> Scale | None:
    similarities = left @ right.T
    unrelated = similarities[~np.eye(len(left), dtype=bool)]
    scale = Scale(float(unrelated.mean()), float(similarities.diagonal().mean()))
    return (
        scale if scale.related - scale.unrelated > _CLEARLY_APART * unrelated.std() + 1e-3 else None
    )
