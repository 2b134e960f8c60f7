"""The background thread that loads the model and keeps the vectors in step with the catalog."""

import logging
import shutil
import threading
from contextlib import closing, suppress
from pathlib import Path

from hive_brain.errors import ModelUnavailableError
from hive_brain.index.catalog import VectorSlot
from hive_brain.index.entry import key_of
from hive_brain.index.indexer import Indexer
from hive_brain.locks import Lock
from hive_brain.place import Place
from hive_brain.semantic.backlog import Backlog
from hive_brain.semantic.state import EmbeddingState, failure_file, vectors_folder
from hive_brain.semantic.stores import BATCH, VectorStores
from hive_brain.settings import Embeddings

_RETRY_SECONDS = 120
_STOP_SECONDS = 15
_LOADING = EmbeddingState(False, 1, "loading the model")

log = logging.getLogger(__name__)


class VectorIndex:
    def __init__(self, place: Place, settings: Embeddings, indexer: Indexer) -> None:
        # Set while the model and the stores are ready for queries.
        self.stores: VectorStores | None = None
        self._place = place
        self._settings = settings
        self._indexer = indexer
        self._catalog = indexer.stores.catalog
        # None while the backlog is being worked off.
        self._state: EmbeddingState | None = _LOADING
        self._backlog = Backlog()
        self._is_stopping = self._must_rebuild = False
        self._steering = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="vectors", daemon=True)
        indexer.listeners.append(self._notice)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        with self._steering:
            self._is_stopping = True
            self._backlog.interrupt()
        # A download cannot be interrupted, and holds nothing that needs closing.
        self._thread.join(_STOP_SECONDS if self.state().semantic else 2)

    def refresh(self, *, rebuild: bool) -> None:
        """Try a failed model again. `rebuild` also refills Chroma from the cached vectors."""
        with self._steering:
            if rebuild or (self._state and not self._state.pending):
                self._must_rebuild |= rebuild
                self._state = _LOADING
                self._backlog.interrupt()

    def state(self) -> EmbeddingState:
        return self._state or EmbeddingState(True, self._backlog.passages)

    def _notice(self, paths: list[str], former: set[VectorSlot]) -> None:
        notes = dict.fromkeys(map(key_of, paths), 0)
        self._backlog.add(notes | self._catalog.passage_counts(notes), former)

    def _run(self) -> None:
        self._indexer.scanned.wait()  # Keywords first.
        while True:
            with self._steering:
                if self._is_stopping:
                    return
                rebuild, self._must_rebuild = self._must_rebuild, False
                self._backlog = Backlog()
            try:
                with Lock(self._place.file("vectors.lock")):
                    self._serve(rebuild=rebuild)
            except Exception as error:
                level = logging.INFO if isinstance(error, ModelUnavailableError) else logging.ERROR
                log.log(level, "keywords only: %s", error, exc_info=level == logging.ERROR)
                with suppress(OSError):
                    Path(failure_file(self._place)).write_text(str(error), encoding="utf-8")
                self._announce(EmbeddingState(False, 0, str(error)))
                self._backlog.sleep(_RETRY_SECONDS)

    def _serve(self, *, rebuild: bool) -> None:
        from hive_brain.semantic.embedder import Embedder

        with closing(Embedder(self._settings, self._report)) as embedder:
            Path(failure_file(self._place)).unlink(missing_ok=True)
            self._announce(EmbeddingState(True, 1, "opening the vector store"))
            folder = self._prepare_folder(rebuild=rebuild)
            with VectorStores.open(folder, embedder, self._catalog) as stores:
                stores.prune()
                self._backlog.add(self._catalog.passage_counts(), set())
                self.stores = stores
                self._announce(None)
                try:
                    while work := self._backlog.take(BATCH):
                        stores.update(work, lambda: self._backlog.is_interrupted)
                finally:
                    self.stores = None

    def _report(self, progress: str) -> None:
        self._announce(EmbeddingState(False, 1, progress))

    def _announce(self, state: EmbeddingState | None) -> None:
        with self._steering:
            # After `refresh`, this round's state must not pass for that of the next.
            if self._is_stopping or not self._backlog.is_interrupted:
                self._state = state

    def _prepare_folder(self, *, rebuild: bool) -> Path:
        folder = Path(vectors_folder(self._place, self._settings))
        folder.mkdir(parents=True, exist_ok=True)
        unwanted = [other for other in folder.parent.iterdir() if other != folder]
        for path in [*unwanted, folder / "chroma"] if rebuild else unwanted:
            shutil.rmtree(path, ignore_errors=True)
        return folder
