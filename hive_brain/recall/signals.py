"""The evidence that a passage answers a query: one number per passage for each signal."""

from itertools import pairwise

import numpy as np

from hive_brain.index.analyzer import term_id
from hive_brain.recall.pool import Floats, Pool
from hive_brain.recall.query import Query

Signals = dict[str, Floats]

# How much a word counts for a passage when it stands this many passages away.
_CONTEXT = {-2: 0.25, -1: 0.5, 1: 0.3, 2: 0.15}
_TYPICAL_PASSAGE_TERMS = 30


def keyword_signals(pool: Pool, query: Query) -> Signals:
    ids = np.array([term_id(term) for term in query.terms], np.uint32)
    body, headings, names = (field.counts(ids) for field in (pool.body, pool.headings, pool.names))
    own = body + headings + names[:, pool.note_of]
    around = own + sum(share * pool.neighbour(body, offset) for offset, share in _CONTEXT.items())
    length = pool.body.sizes / _TYPICAL_PASSAGE_TERMS
    in_note = pool.sum_by_note(body) + pool.best_by_note(headings) + 3 * names
    note_length = pool.sum_by_note(length) + 1
    note = query.weights @ _saturate(in_note, note_length / note_length.mean(), 1.2, 0.75)
    return {
        "coverage": query.weights @ (own > 0),
        "words": query.weights @ _saturate(around, length, 0.9, 0.2),
        "phrase": _phrase(pool, query),
        "note words": note[pool.note_of],
        "length": np.log1p(pool.body.sizes),
    }


def meaning_signals(pool: Pool, query: Floats, matrices: list[Floats]) -> Signals:
    similarity = np.concatenate([matrix @ query for matrix in matrices])
    # A passage that still waits for its vector is neither near nor far.
    waiting = similarity == 0
    similarity[waiting] = 0 if waiting.all() else np.median(similarity[~waiting])
    centres = np.array([matrix.sum(axis=0) for matrix in matrices])
    note = centres @ query / np.maximum(np.linalg.norm(centres, axis=1), 1e-9)
    return {"meaning": similarity, "note meaning": note[pool.note_of]}


def date_signals(pool: Pool, query: Query) -> Signals:
    if not query.period:
        return {}
    dates = np.array([note.date for note in pool.notes])
    return {"date": query.period.closeness(dates)[pool.note_of]}


def _saturate(counts: Floats, relative_length: Floats, k: float, b: float) -> Floats:
    """BM25's term frequency, scaled to end at 1."""
    return counts / (counts + k * (1 - b + b * relative_length))


def _phrase(pool: Pool, query: Query) -> Floats:
    """The weight of the query's word pairs that stand side by side in a passage."""
    weight = dict(zip(query.terms, query.weights, strict=True))
    phrase = np.zeros(len(pool.note_of))
    ids = pool.body.ids
    for first, second in set(pairwise(query.sequence)):
        if share := (weight.get(first, 0) + weight.get(second, 0)) / 2:
            places = np.flatnonzero(ids[:-1] == term_id(first))
            phrase[pool.body.owners[places[ids[places + 1] == term_id(second)]]] += share
    return phrase
