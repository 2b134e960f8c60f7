"""Gets a process an up-to-date keyword index, whoever else is using the vault.

One process at a time owns the index, by a lock. Others may read it while it matches the disk.
When it does not and the lock is held for long, by a workflow's run or by a daemon that is hung or
passed over with `--no-api`, they keep a spare index up to date instead.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from hive_brain.core.daemon import DAEMON_LOCK
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError
from hive_brain.core.locks import Lock
from hive_brain.core.settings import Settings
from hive_brain.index.indexer import Indexer
from hive_brain.index.stores import DamagedError, Stores

MAIN, SPARE = "index", "spare-index"
# Held beside the main index by a command that will not be done soon.
LONG_USE_LOCK = "long-use.lock"
HELD_ELSEWHERE = "a run or a daemon that is not asked holds the index; end it, then retry"
# A working daemon has caught up with an edit by then.
_DAEMON_GRACE_SECONDS = 0.3


@contextmanager
def own_index(
    dirs: VaultDirs, settings: Settings, name: str = MAIN, *, may_start_workers: bool = False
) -> Iterator[Indexer]:
    """Wait for the lock and open the index for writing. It is not updated yet."""
    with Lock(dirs.file(f"{name}.lock")):
        stores = Stores.open_or_renew(dirs.file(name))
        indexer = Indexer(
            dirs, settings, stores, is_spare=name == SPARE, may_start_workers=may_start_workers
        )
        with closing(indexer):
            yield indexer


@contextmanager
def writable_index(
    dirs: VaultDirs, settings: Settings, *, discard: bool = False, may_start_workers: bool = False
) -> Iterator[Indexer]:
    """The main index if it is free soon, else the spare one. It is not updated yet."""
    lock = Lock(dirs.file(f"{MAIN}.lock"))
    with ExitStack() as stack:
        stack.callback(lock.release)
        while not lock.acquire(timeout=0.1):
            holders = (Lock(dirs.file(name)) for name in (DAEMON_LOCK, LONG_USE_LOCK))
            if any(holder.is_held_elsewhere() for holder in holders):
                spare = own_index(dirs, settings, SPARE, may_start_workers=may_start_workers)
                yield stack.enter_context(spare)
                return
        stores = Stores.open_or_renew(dirs.file(MAIN), discard=discard)
        indexer = Indexer(dirs, settings, stores, may_start_workers=may_start_workers)
        yield stack.enter_context(closing(indexer))


def read_if_current(dirs: VaultDirs, settings: Settings) -> Indexer | None:
    """The main index, without its lock, if it matches the disk. The caller closes it."""
    indexer = _read_if_current(dirs, settings)
    if not indexer and Lock(dirs.file(DAEMON_LOCK)).is_held_elsewhere():
        time.sleep(_DAEMON_GRACE_SECONDS)
        return _read_if_current(dirs, settings)
    return indexer


def _read_if_current(dirs: VaultDirs, settings: Settings) -> Indexer | None:
    try:
        stores = Stores(dirs.file(MAIN)) if os.path.isdir(dirs.file(MAIN)) else None
    except DamagedError:
        stores = None
    if not stores:
        return None
    indexer = Indexer(dirs, settings, stores)
    if indexer.is_current():
        indexer.stop()  # What this process writes to the vault is for the owner to index.
        return indexer
    indexer.close()
    return None


def remove_unused_indexes(dirs: VaultDirs, indexer: Indexer) -> None:
    """Delete the spare index and those that were set aside, since they may hold erased text."""
    if indexer.is_spare:
        raise HiveError(HELD_ELSEWHERE)
    with Lock(dirs.file(f"{SPARE}.lock")):
        for name in (SPARE, f"{SPARE}.damaged", f"{MAIN}.damaged", f"{MAIN}/history.damaged"):
            shutil.rmtree(dirs.file(name), ignore_errors=True)
