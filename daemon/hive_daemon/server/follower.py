"""Reads agents' transcripts into history as they grow, once the person has agreed."""

import logging
import os
import threading
import time
from contextlib import suppress

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from hive_brain.agents.transcripts.find import Transcript, folders_to_watch, transcript_at
from hive_brain.core.errors import HiveError
from hive_brain.history.backlog import Backlog
from hive_brain.history.consent import history_settings, is_following
from hive_brain.history.importer import catch_up
from hive_brain.hive import Hive
from hive_brain.vault.problem import Problem
from hive_daemon.server.watcher import CHANGES

# An agent at work writes all the time. What it writes within a tick is read at once.
_TICK_SECONDS = 1.0
# How often every transcript is looked at: with file events, without, and after a failure.
_SCAN_SECONDS, _POLL_SECONDS, _RETRY_SECONDS = 300, 5, 30

log = logging.getLogger(__name__)


class Follower(events.FileSystemEventHandler):
    """Gathers the transcripts that file events name, and has history catch up with them."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._backlog = Backlog.of(hive)
        self._homes: tuple[str, ...] = ()
        self._observer: BaseObserver | None = None
        self._observed: dict[str, bool] = {}
        self._written: set[Transcript] = set()
        self._next_scan = 0.0
        self._last_state: object = None
        self._fault = ""
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="follower", daemon=True)

    def start(self) -> None:
        self._backlog.is_behind = self._hive.history.exists
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._observe({})

    def problems(self) -> list[Problem]:
        """Why following fails, and the transcripts that cannot be read."""
        return [Problem(".", self._fault)] * bool(self._fault) + self._backlog.problems

    def dispatch(self, event: events.FileSystemEvent) -> None:
        """Note which transcript was written. Watchdog calls this."""
        if isinstance(event, events.EventsLostEvent | events.DirMovedEvent):
            self._next_scan = 0
        for path in filter(None, (event.src_path, event.dest_path)):
            if transcript := transcript_at(self._homes, os.fsdecode(path)):
                with self._lock:
                    self._written.add(transcript)
                    self._backlog.is_behind = True

    def _run(self) -> None:
        pause = 0.0
        while not self._stopping.wait(pause):
            pause = _TICK_SECONDS
            try:
                self._tick()
                self._fault = ""
            except Exception as error:
                is_ours = isinstance(error, HiveError)  # Such as a setting that is being edited.
                if (fault := f"history is not followed: {error}") != self._fault:
                    log.error(fault, exc_info=not is_ours)
                self._fault, self._next_scan, self._backlog.is_behind = fault, 0, False
                pause = _TICK_SECONDS if is_ours else _RETRY_SECONDS

    def _tick(self) -> None:
        hive = self._hive
        if not hive.history.exists:
            return
        consent = hive.history.consent()
        self._homes = consent.homes if is_following(hive) else ()
        # The observer comes first, so that nothing slips by between the scan and the watch.
        self._observe(folders := folders_to_watch(self._homes))
        if (state := (consent, history_settings(hive), folders)) != self._last_state:
            self._last_state, self._next_scan = state, 0
        with self._lock:
            written, self._written = self._written, set()
        if is_scan := time.monotonic() >= self._next_scan:
            has_events = self._observer or not folders
            self._next_scan = time.monotonic() + (_SCAN_SECONDS if has_events else _POLL_SECONDS)
        if (is_scan or written) and not catch_up(hive, None if is_scan else written):
            self._next_scan = 0
        with self._lock:
            self._backlog.is_behind = bool(self._written) or not self._next_scan

    def _observe(self, folders: dict[str, bool]) -> None:
        observer = self._observer
        # A folder that was deleted and made again has lost its emitter.
        has_died = observer and not all(t.is_alive() for t in (observer, *observer.emitters))
        if folders == self._observed and not has_died:
            return
        self._observer, self._observed, self._next_scan = None, folders, 0
        if observer:
            observer.stop()
            observer.join()
        if folders and self._hive.settings.watch.events:
            observer = Observer()
            try:
                for folder, is_deep in folders.items():
                    observer.schedule(self, folder, recursive=is_deep, event_filter=CHANGES)
                observer.start()
                self._observer = observer
            except OSError as error:
                log.warning("transcripts are polled, as there are no file events: %s", error)
                with suppress(OSError, RuntimeError):
                    observer.stop()
