"""Keeps the keyword stores equal to the disk."""

import os
import threading
from collections.abc import Callable, Collection, Generator
from contextlib import closing
from itertools import islice, repeat
from typing import Final, NamedTuple

from hive_brain.core.dirs import VaultDirs
from hive_brain.core.settings import Settings
from hive_brain.index.catalog import VectorSlot
from hive_brain.index.entry import IndexedFile, key_of, read_for_index
from hive_brain.index.history.indexer import HistoryIndexer
from hive_brain.index.stores import Stores
from hive_brain.notes.model import LESSON_TYPE, LESSONS_FOLDER, Parsed
from hive_brain.vault.disks import reporting_full_disk
from hive_brain.vault.exclusions import Exclusions
from hive_brain.vault.files import UNSURE, Listing, Stamp, UnreadableError, is_denied, read_file
from hive_brain.vault.missing import VaultFolder, folder_identity, why_unlistable
from hive_brain.vault.problem import Problem, printable

_FILES_PER_COMMIT = 2000
# Starting worker processes takes about as long as parsing this many notes.
_FILES_WORTH_WORKERS = 600
_MAX_WORKERS = 6
# Past this many hints, listing the whole vault is quicker than visiting each.
_MAX_HINTS = 1000
# In the catalog, since the process that embeds need not be the one that listed the vault.
_HAS_GAPS = "has gaps"

# Takes the paths that changed, and the vectors that they had before.
Listener = Callable[[list[str], set[VectorSlot]], None]


class _Changes(NamedTuple):
    changed: dict[str, Stamp]
    removed: list[str]


class Indexer:
    """Compares the vault with the stores, and stores what has changed."""

    def __init__(
        self,
        dirs: VaultDirs,
        settings: Settings,
        stores: Stores,
        *,
        is_spare: bool = False,
        may_start_workers: bool = False,
    ) -> None:
        """`is_spare`: these stores stand in for those that another process holds.

        Workers import the main module again, so only our own commands `may_start_workers`.
        """
        self.stores: Final = stores
        self.is_spare: Final = is_spare
        # Files still to read. Above zero until the first comparison with the disk has ended.
        self.pending = 1
        self.vault_is_missing = False
        # From when notes are withheld until all of them are back in the index.
        self.is_withholding = False
        # Set once the first comparison with the disk has ended.
        self.scanned: Final = threading.Event()
        self._stopping = threading.Event()
        self.history: Final = HistoryIndexer(
            dirs, f"{stores.folder}/history", self._stopping.is_set
        )
        self._listeners: list[Listener] = []
        self.may_start_workers: Final = may_start_workers
        self._dirs = dirs
        self._patterns = settings.exclude
        self._exclusions = self._read_exclusions()
        self._listing_problems: list[Problem] = []
        self._unseen: dict[str, int | None] = {}
        self._updating = threading.RLock()

    def update(self, hints: Collection[str] | None = None, parsed: Collection[Parsed] = ()) -> None:
        """Make the stores match the disk: at and below the hinted paths, or everywhere.

        A file that holds just the text of a `parsed` note is not parsed again.
        """
        with self._updating, reporting_full_disk(self._dirs.state):
            if self._stopping.is_set():
                return
            self.stores.renew_damaged_engines(thoroughly=hints is None or "" in hints)
            folder = VaultFolder(self._dirs)
            changes = self._compare(hints, folder)
            if has_gaps := bool(self.vault_is_missing or self._exclusions.doubts or self._unseen):
                self.stores.catalog.set_meta(_HAS_GAPS, "yes")
            self.is_withholding |= bool(self.why_withheld)
            self._apply(changes, {each.note.path: each for each in parsed})
            self.is_withholding &= bool(self.why_withheld)
            if not has_gaps and self.has_gaps() and not self._stopping.is_set():
                self.stores.catalog.set_meta(_HAS_GAPS, "")
            if not self.vault_is_missing and not self._exclusions.doubts:
                folder.save(has_notes=self.stores.catalog.has_files())
            self.scanned.set()
            if self.stores.catalog.needs_review():
                # Not loaded while nothing changes.
                from hive_brain.index.memory.pairs import review

                review(self.stores, self._stopping.is_set)
            self.pending = 0
        if hints is None or "" in hints:
            with reporting_full_disk(self._dirs.state):
                self.history.update(wait=False)

    def recover(self) -> None:
        """Update the stores only if the vault's folder has changed or an update was cut short."""
        with self._updating:
            catalog, is_known = self.stores.catalog, VaultFolder(self._dirs).is_known_folder
            if (
                self.vault_is_missing
                or not is_known
                or catalog.unsettled()
                or catalog.needs_review()
            ):
                self.update(())

    def subscribe(self, listener: Listener) -> None:
        """Have a listener called after each commit."""
        self._listeners.append(listener)

    def wait(self) -> None:
        """Wait until the first comparison with the disk, and the update in hand, have ended."""
        self.scanned.wait()
        with self._updating:
            pass

    def release_waiters(self) -> None:
        """Let those who wait for the first comparison go on, as it has failed."""
        self.scanned.set()

    def excludes(self, path: str) -> bool:
        """Whether the vault's exclusions keep this path out of the index."""
        return self._exclusions.excludes(path)

    @property
    def why_withheld(self) -> str | None:
        """Why all notes are kept out of the index, if they are. It quotes no rule."""
        if self.vault_is_missing or not (doubts := self._exclusions.doubts):
            return None
        return (
            f"all notes are withheld, as the exclusions in {doubts[0].path} cannot be read "
            "(`hive-brain status` has the fix)"
        )

    def notices(self) -> list[str]:
        """What a reply must say about notes that could not be looked at."""
        if withheld := self.why_withheld:
            return [withheld]
        if self.vault_is_missing:
            return []
        if self._unseen:
            return ["part of the vault cannot be read, so notes may be missing or out of date"]
        if self.is_withholding:
            return ["the vault is being read again, so notes may be missing"]
        return []

    def has_gaps(self) -> bool:
        """Whether notes may be absent from the index only because of a fault."""
        return bool(self.stores.catalog.meta(_HAS_GAPS))

    def rebuild(self) -> None:
        """Read every file again, and accept the folder as the vault even if it is empty."""
        with self._updating, reporting_full_disk(self._dirs.state):
            if folder_identity(self._dirs.vault):
                self.stores.catalog.unsettle(self.stores.catalog.stamps())
                VaultFolder(self._dirs).save(has_notes=False)
            self.update()
            self.history.rebuild()

    def stop(self) -> None:
        """End the update in hand after its current batch, and make later ones do nothing."""
        self._stopping.set()
        with self._updating:
            self.scanned.set()

    def is_current(self) -> bool:
        """Whether the stores match the disk. Writes nothing, so any process may ask."""
        changes = self._compare(None, VaultFolder(self._dirs))
        catalog = self.stores.catalog
        if any(changes) or catalog.needs_review() or catalog.generation() != self.stores.generation:
            return False
        return self.assume_current()

    def assume_current(self) -> bool:
        """Take the stores as they are, with nothing left to read. False if history's lag."""
        self.pending = 0
        self.scanned.set()
        return self.history.open_as_it_is()

    def close(self) -> None:
        """Close the stores, history's too."""
        self.history.close()
        self.stores.close()

    def problems(self) -> list[Problem]:
        """The files and folders that could not be read in full, each with the reason."""
        found = [*self._exclusions.problems, *self._listing_problems]
        if not self.vault_is_missing:
            found += self._exclusions.doubts
        elif reason := why_unlistable(self._dirs.vault):
            found.append(Problem(".", reason, "place"))
        return sorted(found + self.stores.catalog.problems())

    def _compare(self, hints: Collection[str] | None, folder: VaultFolder) -> _Changes:
        catalog = self.stores.catalog
        hinted = set(hints or ())
        hints_suffice = "" not in hinted and len(hinted) <= _MAX_HINTS
        if not hints_suffice or not folder.is_known_folder or catalog.unsettled():
            hints = None
        if hints is None:
            self._exclusions = self._read_exclusions()
        doubts = len(self._exclusions.doubts)
        listing = self._list(hints)
        if len(self._exclusions.doubts) > doubts:  # A rule was given up on the way.
            listing = self._list(hints := None)
        known = catalog.stamps(hints)
        has_notes = bool(listing.stamps or self._exclusions.doubts)
        self.vault_is_missing = "" in listing.unseen or folder.is_missing(has_notes=has_notes)
        if self.vault_is_missing or (not hinted and listing.stamps == known):
            return _Changes({}, [])
        # A hinted file is read whatever its stamp: two saves can fall within one clock tick.
        changed = {
            path: stamp
            for path, stamp in listing.stamps.items()
            if known.get(path, UNSURE) != stamp or path in hinted
        }
        gone = [path for path in known if path not in listing.stamps]
        if away := tuple(f"{p}/" for p, error in listing.unseen.items() if not is_denied(error)):
            # As with a missing vault, what was indexed there is kept.
            kept = {p for p in gone if f"{p}/".startswith(away) and not self.excludes(p)}
            kept.difference_update(catalog.unsettled())
            gone = [path for path in gone if path not in kept]
        return _Changes(changed, gone)

    def _read_exclusions(self) -> Exclusions:
        return Exclusions(self._dirs.vault, self._patterns, self._is_lesson)

    def _is_lesson(self, path: str) -> bool:
        """Whether a file is a lesson. Those stay indexed while the exclusions are in doubt."""
        from hive_brain.notes.lesson import is_lesson_file  # Not loaded while all is well.

        lessons = self.stores.memo(
            "lesson ids", lambda: self.stores.catalog.having(".type", LESSON_TYPE)
        )
        if path != printable(path) or not (
            path.startswith(f"{LESSONS_FOLDER}/") or key_of(path) in lessons
        ):
            return False
        try:
            return is_lesson_file(read_file(self._dirs.vault, path).data.decode(errors="replace"))
        except UnreadableError as error:
            return isinstance(error.__cause__, FileNotFoundError)  # One is about to be written.

    def _apply(self, changes: _Changes, parsed: dict[str, Parsed]) -> None:
        self.pending = len(changes.changed) + len(changes.removed)
        digests = self.stores.catalog.digests(changes.changed)
        removed = changes.removed
        with closing(self._read(changes.changed, digests, parsed)) as records:
            while not self._stopping.is_set():
                batch = []
                for record in islice(records, _FILES_PER_COMMIT):
                    batch.append(record)
                    self.pending = max(self.pending - 1, 1)
                if not batch and not removed:
                    break
                self._commit(batch, removed, digests)
                removed = []

    def _list(self, hints: Collection[str] | None) -> Listing:
        if hints is None:
            listing = Listing(self._dirs.vault, self._exclusions)
            self._listing_problems, self._unseen = listing.problems, listing.unseen
        else:
            listing = Listing(self._dirs.vault, self._exclusions, hints)
            below = tuple(f"{hint}/" for hint in hints)
            kept = [p for p in self._listing_problems if not f"{p.path}/".startswith(below)]
            self._listing_problems = list({*kept, *listing.problems})
            unseen = {p: e for p, e in self._unseen.items() if not f"{p}/".startswith(below)}
            self._unseen = unseen | listing.unseen
        return listing

    def _read(
        self, files: dict[str, Stamp], digests: dict[str, str], parsed: dict[str, Parsed]
    ) -> Generator[IndexedFile, None, None]:
        arguments = (repeat(self._dirs.vault), files, files.values(), map(digests.get, files))
        workers = min(os.cpu_count() or 1, _MAX_WORKERS)
        if not self.may_start_workers or workers < 2 or len(files) < _FILES_WORTH_WORKERS:
            yield from map(read_for_index, *arguments, map(parsed.get, files))
            return
        from hive_brain.index.workers import worker_pool  # Not loaded for a few files.

        with worker_pool(workers) as pool:
            yield from pool.map(read_for_index, *arguments, chunksize=64)

    def _commit(
        self, batch: list[IndexedFile], removed: list[str], digests: dict[str, str]
    ) -> None:
        same = [r for r in batch if r.digest and r.digest == digests.get(r.path)]
        changed = [r for r in batch if not r.digest or r.digest != digests.get(r.path)]
        if same:
            self.stores.restamp(same)
        if changed or removed:
            slots = self.stores.apply(changed, removed)
            for listener in self._listeners:
                listener([record.path for record in changed] + removed, slots)
