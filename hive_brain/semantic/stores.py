"""One model's vectors: cached by text, summed up for each note, and for the vault in Chroma."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from cachetools import LRUCache

from hive_brain.core.background import yield_to_queries
from hive_brain.core.settings import Chroma
from hive_brain.index.catalog import Catalog, Stored, VectorSlot
from hive_brain.index.engine import CandidateRequest
from hive_brain.index.entry import NO_VECTOR, key_of, text_to_embed
from hive_brain.semantic.cache import VectorCache, Vectors
from hive_brain.semantic.calibration import Calibration, calibrate
from hive_brain.semantic.chroma import ChromaStore, chroma_on_server, embedded_chroma
from hive_brain.semantic.embedder import Embedder, embed_passages, embed_queries, unit
from hive_brain.semantic.progress import HISTORY_CACHE, NOTES_CACHE
from hive_brain.semantic.thesaurus import Thesaurus
from hive_brain.semantic.vector_table import VectorTable

T = TypeVar("T")

# Small, so that a query never waits long behind a write to Chroma.
BATCH = 32
_CACHED_BYTES = 32_000_000
# A passage that many notes share is boilerplate, and a few of them stand for all.
_NOTES_PER_VECTOR = 4
_NEAREST_PASSAGES = 48
_QUERY_THREADS = ThreadPoolExecutor(thread_name_prefix="query")


class Model(NamedTuple):
    embedder: Embedder
    calibration: Calibration
    embed_query: Callable[[str], Vectors]

    @classmethod
    def of(cls, embedder: Embedder) -> "Model":
        # A prompt is searched several times in a row: for rules, notes and history.
        embed_query = lru_cache(1)(lambda text: embed_queries(embedder, [text]))
        return cls(embedder, calibrate(embedder), embed_query)


class NoteVectors(VectorTable[int]):
    """Each note's mean vector.

    Chroma's graph loses a lone note among thousands of look-alikes, such as daily notes or
    tickets. An exact scan of these cannot.
    """

    def propose(self, request: CandidateRequest) -> list[int]:
        if request.vector is None:
            return []
        return self.nearest(request.vector, request.selection.admits, request.limit)


class VectorStores:
    """The vectors of one catalog. One thread calls `prune` and `update`; any may search."""

    def __init__(
        self, model: Model, cache: VectorCache, chroma: ChromaStore | None, catalog: Catalog
    ) -> None:
        self.embedder, self.calibration, self.embed_query = self._model = model
        # Those of history, once it has any.
        self.history: VectorStores | None = None
        self.thesaurus = Thesaurus(self.embedder, self.calibration.words)
        self.whole_notes = NoteVectors()
        # For the parts of a query that can run side by side.
        self.query_threads = _QUERY_THREADS
        # Whether single passages can be searched, beside whole notes.
        self.has_passages = chroma is not None
        self._used: set[int] = set()
        self._cache = cache
        self._chroma = chroma
        self._catalog = catalog
        self._matrices: LRUCache[str, Vectors] = LRUCache(
            _CACHED_BYTES, getsizeof=lambda matrix: min(matrix.nbytes, _CACHED_BYTES)
        )
        self._searching = threading.Lock()
        self._is_closed = False

    @classmethod
    @contextmanager
    def open(
        cls, folder: Path, embedder: Embedder, catalog: Catalog, server: Chroma
    ) -> Iterator["VectorStores"]:
        if server.url:
            opening = chroma_on_server(folder / "chroma", server)
        else:
            opening = embedded_chroma(folder / "chroma")
        with (
            closing(VectorCache(f"{folder}/{NOTES_CACHE}")) as cache,
            opening as chroma,
            closing(cls(Model.of(embedder), cache, chroma, catalog)) as stores,
        ):
            yield stores

    @contextmanager
    def with_history(self, folder: Path, catalog: Catalog) -> Iterator[None]:
        """Open `history`. It does without Chroma, which would keep every passage in memory."""
        with (
            closing(VectorCache(f"{folder}/{HISTORY_CACHE}")) as cache,
            closing(VectorStores(self._model, cache, None, catalog)) as self.history,
        ):
            yield

    def close(self) -> None:
        """Waits for the query in hand; later ones find nothing."""
        with self._searching:
            self._is_closed = True

    def prune(self) -> None:
        """Drop the vectors that no note holds. Only when all were seen: a moved note may return."""
        if unused := self._cache.keys - self._used - self._catalog.vector_keys():
            self._cache.drop(unused)
        if self._chroma:
            self._chroma.remove(self._chroma.slots() - self._catalog.vector_slots())

    def update(
        self, note_ids: list[int], former: set[VectorSlot], should_stop: Callable[[], bool]
    ) -> None:
        """Embed what these notes lack, and remove the `former` vectors that no note holds."""
        if chroma := self._chroma:
            chroma.remove(self._catalog.unused(former))
        notes = self._catalog.notes(note_ids)
        texts = dict(_texts(notes))
        slots = [s for s in texts if s.key not in self._cache.keys or (chroma and s not in chroma)]
        for batch in _batches(slots, should_stop):
            vectors = self._vectors([texts[slot] for slot in batch])
            if chroma:
                yield_to_queries()
                pairs = zip(batch, vectors, strict=True)
                chroma.add({slot: vector for slot, vector in pairs if slot not in chroma})
        for words in _batches(self.thesaurus.missing(texts.values()), should_stop):
            self.thesaurus.add(dict(zip(words, self._vectors(words), strict=True)))
        centres = {}
        for note in notes:
            yield_to_queries()
            if cached := self._cache.get(note.entry.vector_keys):
                centres[note.id] = unit(np.sum(list(cached.values()), axis=0))
        for note_id in note_ids:
            if note_id in centres:
                self.whole_notes.put(note_id, centres[note_id])
            else:
                self.whole_notes.remove(note_id)

    def propose(self, request: CandidateRequest) -> list[int]:
        """The notes of the passages that Chroma finds nearest."""
        is_memory = request.memories_only
        with self._searching:
            if self._is_closed or request.vector is None or not self._chroma:
                return []
            keys = self._chroma.nearest(request.vector, _NEAREST_PASSAGES, is_memory=is_memory)
        notes = self._catalog.notes_with_vectors(keys, is_memory=is_memory, most=_NOTES_PER_VECTOR)
        return list(filter(request.selection.admits, dict.fromkeys(notes)))[: request.limit]

    def matrices(self, notes: list[Stored], width: int) -> list[Vectors]:
        """For each note, a row for each passage. A passage with no vector yet has zeros."""
        with self._searching:
            known = {note.digest: self._matrices.get(note.digest) for note in notes}
            loaded = self._load([note for note in notes if known[note.digest] is None], width)
        return [loaded[n.digest] if (m := known[n.digest]) is None else m for n in notes]

    def _vectors(self, texts: list[str]) -> list[Vectors]:
        """The vectors of these texts, from the cache or else from the model."""
        keys = list(map(key_of, texts))
        self._used.update(keys)
        vectors = self._cache.get(keys)
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}:
            made = dict(zip(new, embed_passages(self.embedder, list(new.values())), strict=True))
            self._cache.put(made)
            vectors |= made
        return [vectors[key] for key in keys]

    def _load(self, notes: list[Stored], width: int) -> dict[str, Vectors]:
        """The notes' matrices by digest. Those that are whole are kept for later queries."""
        wanted = {key for note in notes for key in note.entry.vector_keys}
        vectors = self._cache.get(wanted) if wanted and not self._is_closed else {}
        vectors[NO_VECTOR] = blank = np.zeros(width, np.float32)
        loaded = {}
        for note in notes:
            keys = note.entry.vector_keys
            loaded[note.digest] = np.array([vectors.get(key, blank) for key in keys])
            if all(key in vectors for key in keys):
                self._matrices[note.digest] = loaded[note.digest]
        return loaded


def _texts(notes: Iterable[Stored]) -> Iterator[tuple[VectorSlot, str]]:
    for stored in notes:
        note = stored.note
        for key, passage in zip(stored.entry.vector_keys, note.passages, strict=True):
            if key != NO_VECTOR:
                yield VectorSlot(note.memory is not None, key), text_to_embed(passage)


def _batches(items: list[T], should_stop: Callable[[], bool]) -> Iterator[list[T]]:
    for start in range(0, len(items), BATCH):
        yield_to_queries()
        if not should_stop():
            yield items[start : start + BATCH]
