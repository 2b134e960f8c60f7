"""The background thread that loads the model and keeps the vectors in step with the catalog."""

import logging
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, ModelUnavailableError
from hive_brain.core.locks import Lock
from hive_brain.core.settings import Embeddings, Settings
from hive_brain.index.catalog import VectorSlot
from hive_brain.index.entry import key_of
from hive_brain.index.indexer import Indexer
from hive_brain.semantic.embedder import Embedder
from hive_brain.semantic.model_choice import models_to_try, open_embedder
from hive_brain.semantic.progress import (
    EmbeddingState,
    failure_file,
    label_file,
    model_in_use,
    vectors_folder,
)
from hive_brain.semantic.stores import VectorStores
from hive_brain.vault.disks import reporting_full_disk

_PASSAGES_AT_ONCE = 128
_RETRY_SECONDS = 30
_STOP_SECONDS = 15
_LOADING = EmbeddingState(False, 1, "loading the model")

log = logging.getLogger(__name__)


class VectorIndex:
    """The daemon's embedding thread. `stores` is set while queries can use the vectors."""

    def __init__(self, dirs: VaultDirs, settings: Settings, indexer: Indexer) -> None:
        # Set while the model and the stores are ready for queries.
        self.stores: VectorStores | None = None
        self._dirs = dirs
        self._settings, self._chroma = settings.embeddings, settings.chroma
        self._indexer = indexer
        self._catalog = indexer.stores.catalog
        # None while the backlog is being worked off.
        self._state: EmbeddingState | None = _LOADING
        self._backlog = Backlog()
        self._is_stopping = self._must_rebuild = False
        self._steering = threading.Lock()
        self._pause = threading.Lock()
        self._thread = threading.Thread(target=self._run, name="vectors", daemon=True)
        indexer.subscribe(self._notice)
        indexer.history.listeners.append(self._notice_in_history)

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
        if rebuild or (self._state and not self._state.pending):
            self.reopen(rebuild=rebuild)

    def reopen(self, *, rebuild: bool = False) -> None:
        """Close the model and the stores, and have the thread open them again."""
        with self._steering:
            self._must_rebuild |= rebuild
            self.stores, self._state = None, _LOADING
            self._backlog.interrupt()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Close the stores, and keep them closed until the block ends."""
        with self._pause:
            self.reopen()
            yield

    def state(self) -> EmbeddingState:
        return self._state or EmbeddingState(True, self._backlog.passages)

    def _notice(self, paths: list[str], former: set[VectorSlot]) -> None:
        notes = dict.fromkeys(map(key_of, paths), 0)
        self._backlog.add(notes | self._catalog.passage_counts(notes), former)

    def _notice_in_history(self, paths: list[str]) -> None:
        """Have these exchanges embedded, or with no paths all."""
        if history := self._indexer.history.stores:
            notes = dict.fromkeys(map(key_of, paths), 0)
            self._backlog.add(notes | history.catalog.passage_counts(notes or None), set())

    def _run(self) -> None:
        self._indexer.scanned.wait()  # Keywords first.
        while True:
            with self._pause, self._steering:
                if self._is_stopping:
                    return
                rebuild, self._must_rebuild = self._must_rebuild, False
                self._backlog = Backlog()
            try:
                with reporting_full_disk(self._dirs.state), Lock(self._dirs.file("vectors.lock")):
                    self._serve(rebuild=rebuild)
            except Exception as error:
                level = logging.INFO if isinstance(error, HiveError) else logging.ERROR
                log.log(level, "keywords only: %s", error, exc_info=level == logging.ERROR)
                with suppress(OSError):
                    Path(failure_file(self._dirs)).write_text(str(error), encoding="utf-8")
                self._announce(EmbeddingState(False, 0, str(error)))
                self._backlog.sleep(_RETRY_SECONDS)

    def _serve(self, *, rebuild: bool) -> None:
        settings, embedder = self._open_model()
        with closing(embedder):
            Path(failure_file(self._dirs)).unlink(missing_ok=True)
            self._announce(EmbeddingState(True, 1, "opening the vector store"))
            folder = self._prepare_folder(settings, rebuild=rebuild)
            with VectorStores.open(folder, embedder, self._catalog, self._chroma) as stores:
                self._notice_in_history([])  # First in, so that the vault's notes go before it.
                self._backlog.add(self._catalog.passage_counts(), set())
                self.stores = stores
                self._announce(None)
                try:
                    self._work(stores, folder)
                finally:
                    self.stores = None

    def _work(self, stores: VectorStores, folder: Path) -> None:
        is_pruned = False
        with ExitStack() as stack:
            while work := self._backlog.take(_PASSAGES_AT_ONCE):
                if not stores.history and (history := self._indexer.history.stores):
                    stack.enter_context(stores.with_history(folder, history.catalog))
                # Each passes over the notes that are not in its catalog.
                for each in filter(None, (stores, stores.history)):
                    each.update(work.notes, work.former, lambda: self._backlog.is_interrupted)
                if is_pruned or self._indexer.has_gaps():  # Notes that are withheld will be back.
                    continue
                if self._backlog.is_empty() and not self._backlog.is_interrupted:
                    stores.prune()
                    is_pruned = True

    def _open_model(self) -> tuple[Embeddings, Embedder]:
        *preferred, last = models_to_try(self._settings, self._catalog, model_in_use(self._dirs))
        for settings in preferred:
            try:
                return settings, open_embedder(settings, self._dirs.home, self._report)
            except ModelUnavailableError as error:
                if settings.model == model_in_use(self._dirs):
                    raise  # Its vectors are worth waiting for.
                log.info("%s; trying the next model", error)
        return last, open_embedder(last, self._dirs.home, self._report)

    def _report(self, progress: str) -> None:
        self._announce(EmbeddingState(False, 1, progress))

    def _announce(self, state: EmbeddingState | None) -> None:
        with self._steering:
            # After `refresh`, this round's state must not pass for that of the next.
            if self._is_stopping or not self._backlog.is_interrupted:
                self._state = state

    def _prepare_folder(self, settings: Embeddings, *, rebuild: bool) -> Path:
        """Make the vectors' folder. Those of another model are deleted first, as two never mix."""
        folder, label = Path(vectors_folder(self._dirs)), Path(label_file(self._dirs))
        made_by = msgspec.json.encode(msgspec.structs.replace(settings, api_key_env=None))
        if not label.exists() or label.read_bytes() != made_by:
            shutil.rmtree(folder, ignore_errors=True)
        elif rebuild:
            shutil.rmtree(folder / "chroma", ignore_errors=True)
        folder.mkdir(exist_ok=True)
        label.write_bytes(made_by)
        return folder


class Work(NamedTuple):
    notes: list[int]
    # Vectors that notes had before they changed. Those that no note has now are removed.
    former: set[VectorSlot]


class Backlog:
    """The notes whose vectors need another look, from the indexer to the embedding thread."""

    def __init__(self) -> None:
        # Passages in notes that wait or are in hand.
        self.passages = 0
        self.is_interrupted = False
        self._notes: dict[int, int] = {}
        self._former: set[VectorSlot] = set()
        self._in_hand = 0
        self._changed = threading.Condition()

    def add(self, passages_by_note: Mapping[int, int], former: set[VectorSlot]) -> None:
        with self._changed:
            for note, passages in passages_by_note.items():
                # A deleted note has no passages but is work all the same.
                self.passages += max(passages, 1) - self._notes.pop(note, 0)
                self._notes[note] = max(passages, 1)
            self._former |= former
            self._changed.notify()

    def take(self, passages: int) -> Work | None:
        """Waits for about this much work, the newest first. None when interrupted."""
        with self._changed:
            self.passages -= self._in_hand
            self._in_hand = 0
            self._changed.wait_for(lambda: self._notes or self._former or self.is_interrupted)
            if self.is_interrupted:
                return None
            work, self._former = Work([], self._former), set()
            while self._notes and self._in_hand < passages:
                note, size = self._notes.popitem()
                work.notes.append(note)
                self._in_hand += size
            return work

    def is_empty(self) -> bool:
        return not self._notes

    def interrupt(self) -> None:
        with self._changed:
            self.is_interrupted = True
            self._changed.notify()

    def sleep(self, seconds: float) -> None:
        """Wait, unless or until interrupted."""
        with self._changed:
            self._changed.wait_for(lambda: self.is_interrupted, seconds)
