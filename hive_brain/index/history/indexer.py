"""Keeps the index of history equal to `history.db`."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Final

from hive_brain.conversations.model import PATH_PREFIX
from hive_brain.conversations.store import HISTORY_FILE, HistoryStore
from hive_brain.core.background import yield_to_queries
from hive_brain.core.dirs import VaultDirs
from hive_brain.index.entry import IndexedFile
from hive_brain.index.stores import DamagedError, Stores
from hive_brain.vault.files import Stamp

_EXCHANGES_PER_COMMIT = 2000
_FIRST_UPDATE_SECONDS = 20
_REVISION = "history revision"


class HistoryIndexer:
    """History's stores lie within the vault's, so whoever owns those owns these."""

    def __init__(self, dirs: VaultDirs, folder: str, is_stopping: Callable[[], bool]) -> None:
        # None while there is no history.
        self.stores: Stores | None = None
        # Conversations still to index.
        self.pending = int(os.path.exists(dirs.file(HISTORY_FILE)))
        # Each takes the paths of the exchanges that changed: none when the stores were opened.
        self.listeners: Final[list[Callable[[list[str]], None]]] = []
        self._dirs = dirs
        self._folder = folder
        self._is_stopping = is_stopping
        self._updating = threading.RLock()
        self._was_updated = threading.Event()

    def update(self, *, wait: bool = True) -> None:
        """Index what has changed. Without `wait`, leave that to a thread that is at it."""
        if not self._updating.acquire(blocking=wait):
            return
        try:
            with closing(HistoryStore(self._dirs)) as history:
                if not self._is_stopping() and (history.exists or os.path.isdir(self._folder)):
                    if not self.stores:
                        self.stores = Stores.open_or_renew(self._folder)
                        self._tell([])
                    self.stores.renew_damaged_engines(thoroughly=True)
                    if not _matches(self.stores, history):
                        self._apply(self.stores, history)
            self.pending = 0
        finally:
            self._was_updated.set()
            self._updating.release()

    def wait_until_open(self) -> None:
        """Give a daemon that has just started the time to compare the index with the history."""
        if self.pending:
            self._was_updated.wait(_FIRST_UPDATE_SECONDS)

    def rebuild(self) -> None:
        """Index everything again, and leave nothing that was removed in the files."""
        with self._updating:
            self.update()
            if stores := self.stores:
                stores.catalog.unsettle(stores.catalog.stamps())
                self.update()
                stores.scrub()

    def open_as_it_is(self) -> bool:
        """Open the stores for reading, and tell whether they match the history."""
        self.pending = 0
        with closing(HistoryStore(self._dirs)) as history:
            if not os.path.isdir(self._folder):
                return not history.exists
            try:
                self.stores = stores = self.stores or Stores(self._folder)
            except DamagedError:
                return False
            return _matches(stores, history) and stores.generation == stores.catalog.generation()

    def close(self) -> None:
        with self._updating:
            if self.stores:
                self.stores.close()

    def _apply(self, stores: Stores, history: HistoryStore) -> None:
        revision, wanted = history.revision(), history.revisions()
        known: dict[str, dict[str, Stamp]] = {}
        for path, stamp in stores.catalog.stamps().items():
            known.setdefault(path[len(PATH_PREFIX) : path.rfind("/")], {})[path] = stamp
        changed = [id for id, at in wanted.items() if {*known.get(id, {}).values()} != {at}]
        self.pending = len(changed) + 1
        self._commit(stores, [], [path for id in known.keys() - wanted for path in known[id]])
        batch: list[IndexedFile] = []
        removed: list[str] = []
        for id in changed:
            if self._is_stopping():
                return
            yield_to_queries()
            digests = stores.catalog.digests(known.get(id, ()))
            batch += (records := list(_records(history, id, wanted[id], digests)))
            removed += known.get(id, {}).keys() - {record.path for record in records}
            self.pending -= 1
            if len(batch) >= _EXCHANGES_PER_COMMIT or id == changed[-1]:
                self._commit(stores, batch, removed)
                batch, removed = [], []
        stores.catalog.set_meta(_REVISION, str(revision))

    def _commit(self, stores: Stores, batch: list[IndexedFile], removed: list[str]) -> None:
        digests = stores.catalog.digests(record.path for record in batch)
        changed = [record for record in batch if record.digest != digests.get(record.path)]
        if changed or removed:
            stores.apply(changed, removed)
            self._tell([record.path for record in changed] + removed)
        if same := [record for record in batch if record.digest == digests.get(record.path)]:
            stores.restamp(same)

    def _tell(self, paths: list[str]) -> None:
        for listener in self.listeners:
            listener(paths)


def _matches(stores: Stores, history: HistoryStore) -> bool:
    catalog = stores.catalog
    return catalog.meta(_REVISION) == str(history.revision()) and not catalog.unsettled()


def _records(
    history: HistoryStore, id: str, revision: int, digests: dict[str, str]
) -> Iterator[IndexedFile]:
    # Not loaded while nothing changes.
    from hive_brain.index.history.exchanges import exchanges, index_exchange

    if conversation := history.get(id):
        for exchange in exchanges(conversation, history.turns(id)):
            yield index_exchange(conversation, exchange, revision, digests.get(exchange.path))
