"""One open vault: the parts that every operation works with."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING

from hive_brain.database import Database
from hive_brain.errors import HiveError, WriteRefusedError
from hive_brain.feed import Feed
from hive_brain.index.access import LONG_USE_LOCK, MAIN, read_if_current, writable_index
from hive_brain.index.indexer import Indexer
from hive_brain.index.stores import Stores
from hive_brain.locks import Lock
from hive_brain.memory.usage import Usage
from hive_brain.place import Place
from hive_brain.recall.requests import Via
from hive_brain.settings import Settings, load_settings
from hive_brain.state import open_state
from hive_brain.vault.disks import disk_problems, naming_a_full_disk
from hive_brain.vault.presence import identity_of
from hive_brain.vault.problem import Problem

if TYPE_CHECKING:
    from hive_brain.semantic.vector_index import VectorIndex
    from hive_brain.vault.writer import Writer

VAULT_IS_MISSING = "the vault's folder is missing, cannot be listed or was swapped for an empty one"


class Hive:
    """Operations are functions of a hive and a request; see `routes`."""

    def __init__(self, place: Place, settings: Settings, indexer: Indexer) -> None:
        self.place = place
        self.settings = settings
        self.indexer = indexer
        self.stores = indexer.stores
        self.catalog = indexer.stores.catalog
        self.usage = Usage(lambda: self.state)
        self.feed = Feed()
        # The daemon fills in the rest.
        self.url: str | None = None
        self.vectors: VectorIndex | None = None
        self.wait_for_edits: Callable[[], None] = lambda: None
        # Runs a job after the reply, or with no daemon at once.
        self.later: Callable[[Callable[[], object]], object] = lambda job: job()
        self.problem_sources: list[Callable[[], list[Problem]]] = [
            indexer.problems,
            partial(disk_problems, place.vault, place.state),
        ]

    @classmethod
    @contextmanager
    def open(cls, place: Place, *, read_only: bool = False) -> Iterator["Hive"]:
        """The vault in this process, with keyword indexes that match the disk."""
        settings = load_settings(place.home)
        with naming_a_full_disk(place.state), ExitStack() as stack:
            place.create_state()
            if read_only and (indexer := read_if_current(place, settings)):
                stack.callback(indexer.stores.close)
            else:
                indexer = stack.enter_context(writable_index(place, settings))
                indexer.update()
            yield stack.enter_context(closing(cls(place, settings, indexer)))

    @classmethod
    @contextmanager
    def for_indexing(cls, place: Place, *, afresh: bool) -> Iterator["Hive"]:
        """The vault in this process, not yet compared with the disk."""
        settings = load_settings(place.home)
        discard = afresh and identity_of(place.vault) is not None
        with naming_a_full_disk(place.state), ExitStack() as stack:
            place.create_state()
            indexer = stack.enter_context(writable_index(place, settings, discard=discard))
            indexer.may_start_workers = True
            stack.callback(indexer.stop)
            yield stack.enter_context(closing(cls(place, settings, indexer)))

    @classmethod
    @contextmanager
    def for_embedding(cls, place: Place) -> Iterator["Hive"]:
        """Embeds what the index holds. That can take minutes, so others may update it meanwhile."""
        settings = load_settings(place.home)
        with closing(Stores(place.file(MAIN))) as stores:
            indexer = Indexer(place, settings, stores)
            indexer.accept()
            with closing(cls(place, settings, indexer)) as hive, hive.embedding():
                yield hive

    @contextmanager
    def embedding(self) -> Iterator[None]:
        """Keep vectors up to date in the background, unless the settings say no."""
        if not self.settings.embeddings.enabled:
            yield
            return
        from hive_brain.semantic.vector_index import VectorIndex

        self.vectors = VectorIndex(self.place, self.settings, self.indexer)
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
        with naming_a_full_disk(self.place.state):
            return open_state(self.place)

    @cached_property
    def machine_id(self) -> str:
        """Tells this copy of the vault from every other. Host names change, and are shared."""
        return str(self.state.value("SELECT id FROM machine"))

    @cached_property
    def writer(self) -> "Writer":
        """The only way to change the vault. What it writes is indexed before it returns."""
        from hive_brain.vault.writer import Writer

        return Writer(self.place, self.state, self.check_vault, self.indexer.update)

    def taking_long(self) -> AbstractContextManager[None]:
        """Tells other commands not to wait for the index that this one holds."""
        if self.url or self.indexer.is_spare:
            return nullcontext()
        return Lock(self.place.file(LONG_USE_LOCK))

    def wait_until_current(self, *, for_lessons: bool = False) -> None:
        """For what must see every note, however long the first indexing takes.

        Raises HiveError while notes are withheld, which lessons never are.
        """
        self.wait_for_edits()
        self.indexer.wait()
        if not for_lessons and (withheld := self.indexer.why_withheld):
            raise HiveError(withheld)

    def close(self) -> None:
        self.usage.save()
        if "state" in vars(self):
            self.state.close()

    def check_vault(self) -> None:
        self.indexer.update(())
        if self.indexer.vault_is_missing:
            raise WriteRefusedError(f"nothing was written: {VAULT_IS_MISSING}; bring it back")
