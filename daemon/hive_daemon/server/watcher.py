"""Keeps the index in step with edits. Events say where to look; the disk says what is there."""

import logging
import os
import threading
import time

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from hive_brain.core.settings import Watch
from hive_brain.index.indexer import Indexer
from hive_brain.vault.disks import DiskFullError
from hive_brain.vault.exclusions import may_change_rules
from hive_brain.vault.files import is_hidden
from hive_brain.vault.missing import folder_identity
from hive_brain.vault.problem import Problem, printable

# An editor's save is several events. Wait for a pause in them, but not for long.
_QUIET_SECONDS = 0.02
_MAX_DEBOUNCE_SECONDS = 0.15
_TICK_SECONDS = 1.0
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 30.0
# How long a query waits for edits that were seen before it.
_EDIT_WAIT_SECONDS = 0.25
# New exclusions take a comparison of the whole vault, and no query should get in before it.
_RULES_WAIT_SECONDS = 5.0
# A file that is saved in place is empty at first, and would withhold every note if read then.
_RULES_SAVE_SECONDS = 0.2
_EVERYTHING = ""

CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileAttribEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
    *(events.DirAttribEvent, events.EventsLostEvent),
]

log = logging.getLogger(__name__)


class Watcher(events.FileSystemEventHandler):
    """Gathers the paths that file events name, as hints, and has the indexer look at them."""

    def __init__(self, vault: str, settings: Watch, indexer: Indexer) -> None:
        self._vault = vault
        self._settings = settings
        self._indexer = indexer
        self._observer: BaseObserver | None = None
        self._observed_folder: str | None = None
        self._faults: dict[str, str] = {}
        self._hints = {_EVERYTHING}
        self._hints_seen = self._hints_done = 0
        self._last_hint = 0.0
        # The count of hints, and the time, at the latest change to the exclusions.
        self._rules_seen, self._rules_changed = 0, 0.0
        self._is_stopping = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._indexer.stop()
        self._hint(_EVERYTHING)
        self._thread.join()
        self._stop_observer()

    def wait_for_edits(self) -> None:
        """Give an edit that was just saved the moment it needs to reach the index."""
        with self._changed:
            seen = self._hints_seen
            self._changed.wait_for(lambda: self._hints_done >= seen, _EDIT_WAIT_SECONDS)
            left = self._rules_changed + _RULES_WAIT_SECONDS - time.monotonic()
            self._changed.wait_for(lambda: self._hints_done >= self._rules_seen, left)

    def problems(self) -> list[Problem]:
        """Why indexing fails, or why there are no file events."""
        return [Problem(".", reason) for reason in list(self._faults.values())]

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Turn a file event into hints. Watchdog calls this."""
        if isinstance(event, events.EventsLostEvent):
            self._hint(_EVERYTHING)
            return
        for absolute in filter(None, (event.src_path, event.dest_path)):
            path = os.fsdecode(absolute)[len(self._vault) + 1 :]
            if may_change_rules(path, is_folder=event.is_directory):
                self._hint(_EVERYTHING, is_of_rules=True)
            elif path != printable(path):
                self._hint(_EVERYTHING)
            elif not is_hidden(path):
                self._hint(path)

    def _hint(self, path: str, *, is_of_rules: bool = False) -> None:
        with self._changed:
            self._hints.add(path)
            self._hints_seen += 1
            self._last_hint = time.monotonic()
            if is_of_rules:
                self._rules_seen, self._rules_changed = self._hints_seen, self._last_hint
            self._changed.notify_all()

    def _run(self) -> None:
        next_scan, retry = 0.0, _RETRY_SECONDS
        while not self._is_stopping:
            hints, seen = self._take_hints()
            # The observer comes first, so that nothing slips by between the scan and the watch.
            is_renewed = self._renew_observer()
            # A write may have found the vault gone for an instant that we slept through.
            if is_renewed or self._indexer.vault_is_missing or time.monotonic() >= next_scan:
                hints.add(_EVERYTHING)
            if hints and not self._update(hints):
                next_scan = time.monotonic() + retry
                retry = min(2 * retry, _LONGEST_RETRY_SECONDS)
            elif _EVERYTHING in hints:
                retry = _RETRY_SECONDS
                next_scan = time.monotonic() + self._settings.scan_seconds
            with self._changed:
                self._hints_done = seen
                self._changed.notify_all()

    def _take_hints(self) -> tuple[set[str], int]:
        with self._changed:
            tick = min(_TICK_SECONDS, self._settings.scan_seconds)
            self._changed.wait_for(lambda: self._hints, tick)
        deadline = time.monotonic() + _MAX_DEBOUNCE_SECONDS
        while (pause := min(self._last_hint + _QUIET_SECONDS, deadline) - time.monotonic()) > 0:
            time.sleep(pause)
        if self._rules_seen > self._hints_done:
            time.sleep(_RULES_SAVE_SECONDS)
        with self._changed:
            hints, self._hints = self._hints, set()
            return hints, self._hints_seen

    def _update(self, hints: set[str]) -> bool:
        try:
            self._indexer.update(hints)
        except BaseException as error:  # A panic in Rust is not an Exception.
            fault = f"indexing failed and will be tried again: {error}"
            if fault != self._faults.get("indexing"):
                log.error(fault, exc_info=not isinstance(error, DiskFullError))
            self._faults["indexing"] = fault
            self._indexer.release_waiters()
            return False
        if _EVERYTHING in hints:
            self._faults.pop("indexing", None)
        return True

    def _renew_observer(self) -> bool:
        """Watch the folder that is now at the vault's path. True if that is another one."""
        folder = folder_identity(self._vault)
        observer = self._observer
        # A root that was deleted and made again may reuse its inode; its emitter has then ended.
        has_died = observer and not all(t.is_alive() for t in (observer, *observer.emitters))
        if folder == self._observed_folder and not has_died:
            return False
        self._stop_observer()
        self._observed_folder = folder
        if folder and self._settings.events:
            self._start_observer()
        return True

    def _start_observer(self) -> None:
        observer = Observer()
        try:
            observer.schedule(self, self._vault, recursive=True, event_filter=CHANGES)
            observer.start()
        except OSError as error:
            self._faults["events"] = (
                f"no file events ({error}), so edits are found only by the timed scan; "
                "raise fs.inotify.max_user_watches and restart"
            )
        else:
            self._observer = observer
            self._faults.pop("events", None)

    def _stop_observer(self) -> None:
        observer, self._observer = self._observer, None
        if observer:
            observer.stop()
            observer.join()
