"""The evidence that a passage, or a whole note, answers a query. Most signals run from 0 to 1."""

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hive_brain.index.entry import facet_value
from hive_brain.language.analyzer import term_id
from hive_brain.notes.model import fold, stem_of
from hive_brain.projects.names import canonical_project
from hive_brain.recall.pool import Floats, Lexicon, Pool
from hive_brain.recall.query import Query

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

# How much a word counts for a passage when it stands this many passages away.
_CONTEXT = {-2: 0.25, -1: 0.5, 1: 0.3, 2: 0.15}
_TYPICAL_PASSAGE_TERMS = 30
_NAME_COUNTS = 3
_LINKING_NOTES = 3


class Signals:
    """The signals by name: in `passage` a value for each passage, in `note` one for each note."""

    def __init__(self, pool: Pool, query: Query, vectors: "VectorStores | None") -> None:
        self.passage: dict[str, Floats] = {}
        self.note: dict[str, Floats] = {}
        # For each query term and passage: 1 if it stands there, less for a word of like meaning.
        self.like: Floats
        # The same without its headings and its note's names, and how often the term stands there.
        self.like_own: Floats
        self.counts: Floats
        self._pool = pool
        self._query = query
        self._words()
        self._phrase()
        self._structure()
        if query.period:
            self.note["date"] = query.period.closeness(np.array([n.date for n in pool.notes]))
        if vectors and query.vector is not None:
            self._meaning(vectors, query.vector)
        if pool.is_history:
            return
        self._links()
        if query.project:
            self._project(query.project)

    def _words(self) -> None:
        pool, query = self._pool, self._query
        lexicon, weights = Lexicon.of(query.terms), query.weights
        (body, like_body), (headings, like_headings), (names, like_names) = (
            field.tally(lexicon) for field in (pool.body, pool.headings, pool.names)
        )
        # Matching half of a long query says more than matching half of a short one.
        volume = math.log(1 + len(weights))
        length = pool.body.sizes / _TYPICAL_PASSAGE_TERMS
        own = body + headings + names[:, pool.note_of]
        around = own + sum(share * pool.neighbour(body, step) for step, share in _CONTEXT.items())
        like_text = np.maximum(like_body, like_headings)
        like = np.maximum(like_text, like_names[:, pool.note_of])
        beside = np.maximum(0.7 * pool.neighbour(like_text, -1), 0.5 * pool.neighbour(like_text, 1))
        asked = weights @ np.minimum(body, 1) * pool.asks
        identifiers = np.array([term.is_identifier for term in query.terms], np.float32)
        identifiers /= max(float(identifiers.sum()), 1) * volume
        self.like, self.like_own, self.counts = like, like_body, body
        self.passage |= {
            "coverage": weights @ np.minimum(own, 1),
            "words": volume * weights @ _saturate(around, length, 0.9, 0.2),
            "related words": volume * weights @ np.maximum(like, beside),
            "reply": pool.neighbour(asked, -1),
            "identifier": identifiers @ (own >= 1),
        }
        in_note = pool.sum_by_note(body) + pool.best_by_note(headings) + _NAME_COUNTS * names
        note_length = pool.sum_by_note(length) + 1
        # A word that every candidate has cannot tell them apart.
        telling = weights * np.log(1.2 + len(pool.notes) / (1 + (in_note > 0).sum(axis=1)))
        sat = _saturate(in_note, note_length / note_length.mean(), 1.2, 0.75)
        self.note |= {
            "note words": telling @ sat / telling.sum(),
            "note related words": weights @ pool.best_by_note(like),
            "title": np.minimum(names.sum(axis=0) / np.maximum(pool.names.sizes, 1), 1),
            "note length": np.log(note_length),
        }

    def _phrase(self) -> None:
        """The weight of the query's word pairs that stand side by side in a passage."""
        query, body = self._query, self._pool.body
        weight = dict(zip((term.text for term in query.terms), query.weights, strict=True))
        shares = {
            term_id(first) << 31 ^ term_id(second): share
            for first, second in pairwise(query.sequence)
            if (share := (weight.get(first, 0) + weight.get(second, 0)) / 2)
        }
        self.passage["phrase"] = phrase = np.zeros(len(body.sizes))
        if shares:
            places, _ = body.find(
                np.unique([term_id(term) for term in query.sequence]).astype(np.uint32)
            )
            places = places[:-1][np.diff(places) == 1]
            pairs = body.ids[places].astype(np.int64) << 31 ^ body.ids[places + 1]
            for owner, pair in set(zip(body.owners[places].tolist(), pairs.tolist(), strict=True)):
                phrase[owner] += shares.get(pair, 0)

    def _structure(self) -> None:
        pool = self._pool
        self.passage |= {
            "length": np.log1p(pool.body.sizes),
            "opening": 1 / (1 + pool.position),
            "question": pool.asks * 1.0,
        }

    def _meaning(self, vectors: "VectorStores", query: Floats) -> None:
        pool, scale = self._pool, vectors.calibration.texts
        matrices = vectors.matrices(pool.notes, len(query))
        typical = vectors.whole_notes.mean()
        probes = np.stack([query, query * 0 if typical is None else typical], axis=1)
        near, common = np.concatenate([matrix @ probes for matrix in matrices]).T
        # A passage that still waits for its vector is neither near nor far.
        ready = near != 0
        meaning, generic = (_filled(scale(values), ready) for values in (near, common))
        self.passage |= {
            "meaning": meaning,
            "generic": generic,
            "context meaning": (pool.neighbour(meaning, -1) + 2 * pool.neighbour(meaning, 1)) / 3,
        }
        centres = [vectors.whole_notes.get(note.id) for note in pool.notes]
        whole = np.array([0 if centre is None else centre @ query for centre in centres], float)
        self.note["note meaning"] = _filled(scale(whole), whole != 0)
        self.note["best meaning"] = pool.best_by_note(meaning)

    def _project(self, names: tuple[str, ...]) -> None:
        """Mark the memories of this project, and those of others, which may well be false here."""
        ours = set(map(canonical_project, names))
        notes = [each.note for each in self._pool.notes]
        stored = [facet_value(note.first("project") or "") if note.memory else "" for note in notes]
        theirs = list(map(canonical_project, stored))
        self.note["this project"] = np.array([name in ours for name in theirs], float)
        self.note["other project"] = np.array([name not in ("", *ours) for name in theirs], float)

    def _links(self) -> None:
        """Mark the notes that the best keyword matches link to: they are likely on the subject."""
        notes = [stored.note for stored in self._pool.notes]
        strength = self.note["note words"]
        linked: dict[str, float] = {}
        for best in np.argsort(strength)[-_LINKING_NOTES:].tolist():
            targets = {fold(stem_of(link)) for link in notes[best].links[:200]}
            linked |= dict.fromkeys(targets - {fold(stem_of(notes[best].path))}, strength[best])
        self.note["linked"] = np.array([linked.get(fold(stem_of(n.path)), 0) for n in notes])


def _saturate(counts: Floats, relative_length: Floats, k: float, b: float) -> Floats:
    """BM25's term frequency, scaled to end at 1."""
    return counts / (counts + k * (1 - b + b * relative_length))


def _filled(values: Floats, ready: NDArray[np.bool]) -> Floats:
    if ready.all():
        return values
    return np.where(ready, values, np.median(values[ready]) if ready.any() else 0)
