"""One open vault: the parts that every operation works with."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING

from hive_brain.core.database import Database
from hive_brain.core.dirs import VaultDirs
from hive_brain.core.errors import HiveError, WriteRefusedError
from hive_brain.core.feed import Feed
from hive_brain.core.fields import Via
from hive_brain.core.locks import Lock
from hive_brain.core.settings import Settings, load_settings
from hive_brain.core.state import open_conversations, open_state, read_machine_id
from hive_brain.index.access import LONG_USE_LOCK, MAIN, read_if_current, writable_index
from hive_brain.index.indexer import Indexer
from hive_brain.index.last_used import LastUsed
from hive_brain.index.stores import Stores
from hive_brain.location.find import create_state
from hive_brain.vault.disks import disk_problems, reporting_full_disk
from hive_brain.vault.missing import identity_of
from hive_brain.vault.problem import Problem

if TYPE_CHECKING:
    from hive_brain.semantic.vector_index import VectorIndex
    from hive_brain.vault.writer import Writer

VAULT_IS_MISSING = "the vault's folder is missing, cannot be listed or was swapped for an empty one"


class Hive:
    """Operations are functions of a hive and a request; see `routes`."""

    def __init__(self, dirs: VaultDirs, settings: Settings, indexer: Indexer) -> None:
        self.dirs = dirs
        self.settings = settings
        self.indexer = indexer
        self.stores = indexer.stores
        self.catalog = indexer.stores.catalog
        self.last_used = LastUsed(lambda: self.state)
        self.feed = Feed()
        # The daemon fills in the rest.
        self.url: str | None = None
        self.vectors: VectorIndex | None = None
        self.wait_for_edits: Callable[[], None] = lambda: None
        # Runs a job after the reply, or with no daemon at once.
        self.later: Callable[[Callable[[], object]], object] = lambda job: job()
        self.problem_sources: list[Callable[[], list[Problem]]] = [
            indexer.problems,
            partial(disk_problems, dirs.vault, dirs.state),
        ]

    @classmethod
    @contextmanager
    def open(cls, dirs: VaultDirs, *, read_only: bool = False) -> Iterator["Hive"]:
        """The vault in this process, with keyword indexes that match the disk."""
        settings = load_settings(dirs.home)
        with reporting_full_disk(dirs.state), ExitStack() as stack:
            create_state(dirs)
            if read_only and (indexer := read_if_current(dirs, settings)):
                stack.callback(indexer.stores.close)
            else:
                indexer = stack.enter_context(writable_index(dirs, settings))
                indexer.update()
            yield stack.enter_context(closing(cls(dirs, settings, indexer)))

    @classmethod
    @contextmanager
    def for_indexing(cls, dirs: VaultDirs, *, afresh: bool) -> Iterator["Hive"]:
        """The vault in this process, not yet compared with the disk."""
        settings = load_settings(dirs.home)
        discard = afresh and identity_of(dirs.vault) is not None
        with reporting_full_disk(dirs.state), ExitStack() as stack:
            create_state(dirs)
            indexer = stack.enter_context(writable_index(dirs, settings, discard=discard))
            indexer.may_start_workers = True
            stack.callback(indexer.stop)
            yield stack.enter_context(closing(cls(dirs, settings, indexer)))

    @classmethod
    @contextmanager
    def for_embedding(cls, dirs: VaultDirs) -> Iterator["Hive"]:
        """Embeds what the index holds. That can take minutes, so others may update it meanwhile."""
        settings = load_settings(dirs.home)
        with closing(Stores(dirs.file(MAIN))) as stores:
            indexer = Indexer(dirs, settings, stores)
            indexer.accept()
            with closing(cls(dirs, settings, indexer)) as hive, hive.embedding():
                yield hive

    @contextmanager
    def embedding(self) -> Iterator[None]:
        """Keep vectors up to date in the background, unless the settings say no."""
        if not self.settings.embeddings.enabled:
            yield
            return
        from hive_brain.semantic.vector_index import VectorIndex

        self.vectors = VectorIndex(self.dirs, self.settings, self.indexer)
        self.vectors.start()
        try:
            yield
        finally:
            self.vectors.stop()

    @property
    def via(self) -> Via:
        return "api" if self.url else "vault"

    @cached_property
    def state(self) -> Database:
        with reporting_full_disk(self.dirs.state):
            return open_state(self.dirs)

    @cached_property
    def conversations(self) -> Database:
        return open_conversations(self.dirs)

    @cached_property
    def machine_id(self) -> str:
        """Tells this copy of the vault from every other. Host names change, and are shared."""
        return read_machine_id(self.state)

    @cached_property
    def writer(self) -> "Writer":
        """The only way to change the vault. What it writes is indexed before it returns."""
        from hive_brain.vault.writer import Writer

        return Writer(self.dirs, self.state, self.check_vault, self.indexer.update)

    def taking_long(self) -> AbstractContextManager[None]:
        """Tells other commands not to wait for the index that this one holds."""
        if self.url or self.indexer.is_spare:
            return nullcontext()
        return Lock(self.dirs.file(LONG_USE_LOCK))

    def wait_until_current(self, *, for_lessons: bool = False) -> None:
        """For what must see every note, however long the first indexing takes.

        Raises HiveError while notes are withheld, which lessons never are.
        """
        self.wait_for_edits()
        self.indexer.wait()
        if not for_lessons and (withheld := self.indexer.why_withheld):
            raise HiveError(withheld)

    def close(self) -> None:
        self.last_used.save()
        for name in vars(self).keys() & {"state", "conversations"}:
            getattr(self, name).close()

    def check_vault(self) -> None:
        self.indexer.update(())
        if self.indexer.vault_is_missing:
            raise WriteRefusedError(f"nothing was written: {VAULT_IS_MISSING}; bring it back")
