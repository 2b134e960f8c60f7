"""One open vault: the parts that every operation works with."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from hive_brain.conversations.store import HistoryStore
from hive_brain.core.database import Database
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, WriteRefusedError
from hive_brain.core.feed import Feed
from hive_brain.core.fields import Via
from hive_brain.core.locks import Lock
from hive_brain.core.settings import Settings, load_settings
from hive_brain.core.state import open_hook_state, open_state, read_machine_id
from hive_brain.index.access import (
    LONG_USE_LOCK,
    MAIN,
    read_if_current,
    remove_unused_indexes,
    writable_index,
)
from hive_brain.index.indexer import Indexer
from hive_brain.index.last_used import LastUsed
from hive_brain.index.stores import Stores
from hive_brain.location.find import create_state
from hive_brain.semantic.progress import HISTORY_CACHE, erase_unused_vectors
from hive_brain.vault.disks import disk_problems, reporting_full_disk, reporting_unwritable
from hive_brain.vault.missing import folder_identity
from hive_brain.vault.problem import Problem

if TYPE_CHECKING:
    from hive_brain.semantic.vector_index import VectorIndex
    from hive_brain.vault.writer import Writer

VAULT_IS_MISSING = "the vault's folder is missing, cannot be listed or was swapped for an empty one"

T = TypeVar("T")


class DaemonParts(NamedTuple):
    """What a hive has only in the daemon."""

    url: str
    # Returns once the edits that were just saved have reached the index.
    wait_for_edits: Callable[[], None]
    # Hands a job to the background worker.
    run_later: Callable[[Callable[[], object]], object]
    # What is wrong with the daemon's own parts, for `status`.
    problems: Callable[["Hive"], list[Problem]]


class Hive:
    """An open vault. Every operation is a function of a hive and a request; see `core.routes`."""

    def __init__(
        self,
        dirs: VaultDirs,
        settings: Settings,
        indexer: Indexer,
        *,
        vectors: "VectorIndex | None" = None,
        daemon: DaemonParts | None = None,
    ) -> None:
        """With no `vectors`, recall is by keywords. The caller starts and stops the parts."""
        self.dirs: Final = dirs
        self.settings: Final = settings
        self.indexer: Final = indexer
        self.stores: Final = indexer.stores
        self.catalog: Final = indexer.stores.catalog
        self.vectors: Final = vectors
        self.daemon: Final = daemon
        self.last_used: Final = LastUsed(lambda: self.state)
        self.feed: Final = Feed()
        self._cache: dict[str, tuple[object, Any]] = {}

    @classmethod
    @contextmanager
    def open(
        cls, dirs: VaultDirs, *, read_only: bool = False, with_vectors: bool = False
    ) -> Iterator["Hive"]:
        """Open the vault in this process, with keyword indexes that match the disk."""
        settings = load_settings(dirs.home)
        with (
            reporting_full_disk(dirs.state),
            reporting_unwritable(dirs.state),
            ExitStack() as stack,
        ):
            create_state(dirs)
            if read_only and (indexer := read_if_current(dirs, settings)):
                stack.callback(indexer.close)
            else:
                indexer = stack.enter_context(writable_index(dirs, settings))
                indexer.update()
            embedding = running_vectors(dirs, settings, indexer) if with_vectors else nullcontext()
            vectors = stack.enter_context(embedding)
            yield stack.enter_context(closing(cls(dirs, settings, indexer, vectors=vectors)))

    @classmethod
    @contextmanager
    def for_indexing(cls, dirs: VaultDirs, *, afresh: bool) -> Iterator["Hive"]:
        """Open the vault in this process, without comparing the indexes with the disk yet."""
        settings = load_settings(dirs.home)
        discard = afresh and folder_identity(dirs.vault) is not None
        with (
            reporting_full_disk(dirs.state),
            reporting_unwritable(dirs.state),
            ExitStack() as stack,
        ):
            create_state(dirs)
            index = writable_index(dirs, settings, discard=discard, may_start_workers=True)
            indexer = stack.enter_context(index)
            stack.callback(indexer.stop)
            yield stack.enter_context(closing(cls(dirs, settings, indexer)))

    @classmethod
    @contextmanager
    def for_embedding(cls, dirs: VaultDirs) -> Iterator["Hive"]:
        """Embed what the index holds. That can take minutes, so others may update it meanwhile."""
        settings = load_settings(dirs.home)
        with closing(Indexer(dirs, settings, Stores(dirs.file(MAIN)))) as indexer:
            indexer.assume_current()
            with (
                running_vectors(dirs, settings, indexer) as vectors,
                closing(cls(dirs, settings, indexer, vectors=vectors)) as hive,
            ):
                yield hive

    @property
    def is_daemon(self) -> bool:
        return self.daemon is not None

    @property
    def via(self) -> Via:
        """How a reply says that it was served."""
        return "api" if self.is_daemon else "vault"

    @cached_property
    def state(self) -> Database:
        """This machine's database of all that cannot be worked out from the notes."""
        with reporting_full_disk(self.dirs.state):
            return open_state(self.dirs)

    @cached_property
    def hook_state(self) -> Database:
        """The database of what the hooks know about agents' current conversations."""
        return open_hook_state(self.dirs)

    @cached_property
    def history(self) -> HistoryStore:
        """The agents' past conversations."""
        return HistoryStore(self.dirs)

    @cached_property
    def machine_id(self) -> str:
        """The id of this copy of the vault. Host names change, and are shared."""
        return read_machine_id(self.state)

    @cached_property
    def writer(self) -> "Writer":
        """The only way to change the vault. What it writes is indexed before it returns."""
        from hive_brain.vault.writer import Writer  # Recall does not load it.

        return Writer(self.dirs, self.state, self.check_vault, self.indexer.update)

    def problems(self) -> list[Problem]:
        """What is wrong with the files, the disks and the daemon's parts."""
        found = self.indexer.problems() + disk_problems(self.dirs.vault, self.dirs.state)
        return found + self.daemon.problems(self) if self.daemon else found

    def cached(self, name: str, version: object, compute: Callable[[], T]) -> T:
        """A value that is computed again only when its `version` changes.

        `Stores.memo` is for values that any change to the index makes stale.
        """
        known = self._cache.get(name)
        if not known or known[0] != version:
            known = self._cache[name] = (version, compute())
        value: T = known[1]
        return value

    def later(self, job: Callable[[], object]) -> None:
        """Run a job after the reply, or with no daemon at once."""
        if self.daemon:
            self.daemon.run_later(job)
        else:
            job()

    def taking_long(self) -> AbstractContextManager[None]:
        """Tell other commands not to wait for the index that this one holds."""
        if self.is_daemon or self.indexer.is_spare:
            return nullcontext()
        return Lock(self.dirs.file(LONG_USE_LOCK))

    def wait_for_edits(self) -> None:
        """Give an edit that was just saved the moment it needs to reach the daemon's index."""
        if self.daemon:
            self.daemon.wait_for_edits()

    def wait_until_current(self, *, for_lessons: bool = False) -> None:
        """Wait until the index holds every note, however long the first indexing takes.

        Raises HiveError while notes are withheld, which lessons never are.
        """
        self.wait_for_edits()
        if not (self.is_daemon or self.indexer.scanned.is_set()):
            self.indexer.update()  # Only the daemon does this in the background.
        self.indexer.wait()
        if not for_lessons and (withheld := self.indexer.why_withheld):
            raise HiveError(withheld)

    def index_history(self, *, scrub: bool = False) -> None:
        """Bring history's keywords up to date; its vectors follow.

        With `scrub`, what was removed is erased from the files too, which takes a rebuild.
        """
        with reporting_full_disk(self.dirs.state):
            if not scrub:
                self.indexer.history.update()
                return
            self.indexer.history.rebuild()
            remove_unused_indexes(self.dirs, self.indexer)
            with self.vectors_closed():
                erase_unused_vectors(self.dirs, HISTORY_CACHE, self.indexer.history.stores)

    @contextmanager
    def vectors_closed(self) -> Iterator[None]:
        """Keep the vectors' files closed within the block, in every process."""
        paused = self.vectors.paused() if self.vectors else nullcontext()
        with paused, Lock(self.dirs.file("vectors.lock")):
            yield

    def check_vault(self) -> None:
        """Raise WriteRefusedError if the vault is missing."""
        self.indexer.recover()
        if self.indexer.vault_is_missing:
            raise WriteRefusedError(f"nothing was written: {VAULT_IS_MISSING}; bring it back")

    def close(self) -> None:
        self.last_used.save()
        for name in vars(self).keys() & {"state", "hook_state", "history"}:
            getattr(self, name).close()


@contextmanager
def running_vectors(
    dirs: VaultDirs, settings: Settings, indexer: Indexer
) -> Iterator["VectorIndex | None"]:
    """Keep vectors up to date in the background. Gives None if the settings turn them off."""
    if not settings.embeddings.enabled:
        yield None
        return
    from hive_brain.semantic.vector_index import VectorIndex  # Slow to load, and seldom needed.

    vectors = VectorIndex(dirs, settings, indexer)
    vectors.start()
    try:
        yield vectors
    finally:
        vectors.stop()
