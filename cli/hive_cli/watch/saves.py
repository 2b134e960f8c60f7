"""Notices which files of a project are saved. Events say where to look; the disk says the rest."""

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from hive_brain.projects.files import not_ignored
from hive_brain.vault.problem import printable
from hive_cli.watch.project import plan_watches

_QUIET_SECONDS = 0.05
_MAX_DEBOUNCE_SECONDS = 0.5
# A file's clock is coarser than ours.
_CLOCK_SLACK_SECONDS = 0.02
_EDITOR_TEMPORARY = re.compile(r".*~|#.*#|\.#.*|\..*\.sw.")
_CHANGES: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileModifiedEvent),
    *(events.FileMovedEvent, events.FileDeletedEvent),
    *(events.DirCreatedEvent, events.DirMovedEvent, events.DirDeletedEvent),
]


class Saves(events.FileSystemEventHandler):
    """Watches a project, and calls back from its own thread.

    `on_saved` gets the files saved or deleted. `on_gap` gets a message on what cannot be watched.
    """

    def __init__(
        self, root: str, on_saved: Callable[[list[str]], object], on_gap: Callable[[str], object]
    ) -> None:
        self._root = root
        self._on_saved = on_saved
        self._on_gap = on_gap
        self._observer = Observer()
        self._watches: dict[tuple[str, bool], ObservedWatch] = {}
        # Paths, and whether each is a folder.
        self._hints: SimpleQueue[tuple[str, bool]] = SimpleQueue()
        self._is_stopping = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="saves", daemon=True).start()

    def stop(self) -> None:
        self._is_stopping = True
        self._hints.put((self._root, True))

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):
            self._hints.put((os.fsdecode(path), event.is_directory))

    def _run(self) -> None:
        with self._observer:
            files = self._renew_watches(time.time(), [])
            while not self._is_stopping:
                files = list(filter(_is_worth_checking, dict.fromkeys(files)))
                if saved := not_ignored(self._root, files):
                    self._on_saved(saved)
                began, hints = self._next_burst()
                files = [path for path, is_folder in hints if not is_folder]
                folders = not_ignored(self._root, [path for path, is_folder in hints if is_folder])
                # An ignored tree may be growing under a watch, as when packages are installed.
                has_folders = len(files) < len(hints)
                if has_folders or any(path.endswith("/.gitignore") for path in files):
                    files += self._renew_watches(began, folders)

    def _next_burst(self) -> tuple[float, list[tuple[str, bool]]]:
        hints = [self._hints.get()]
        began = time.time()
        with suppress(Empty):
            while time.time() < began + _MAX_DEBOUNCE_SECONDS:
                hints.append(self._hints.get(timeout=_QUIET_SECONDS))
        return began, list(dict.fromkeys(hints))

    def _renew_watches(self, since: float, replaced: list[str]) -> list[str]:
        """Brings the watches up to date. Returns the files saved before their watch began."""
        if self._is_stopping:
            return []
        plan = plan_watches(self._root)
        gap = (
            "" if plan.is_complete else "This folder is too large to watch whole: start in a part."
        )
        wanted = {watch for watch in plan.watches if watch[0] not in replaced}
        for watch in self._watches.keys() - wanted:
            self._observer.unschedule(self._watches.pop(watch))
        added = [watch for watch in plan.watches if watch not in self._watches]
        for folder, is_deep in added:
            try:
                self._watches[folder, is_deep] = self._observer.schedule(
                    self, folder, recursive=is_deep, event_filter=_CHANGES
                )
            except (FileNotFoundError, PermissionError):
                continue
            except OSError as error:
                gap = f"Some folders are not watched ({error}): raise fs.inotify.max_user_watches."
                break
        self._on_gap(gap)
        return [path for watch in added for path in _saved_since(*watch, since)]


def _saved_since(folder: str, is_deep: bool, since: float) -> list[str]:
    saved = []
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(OSError):
                if os.lstat(path).st_ctime >= since - _CLOCK_SLACK_SECONDS:
                    saved.append(path)
        if not is_deep:
            break
    return saved


def _is_worth_checking(path: str) -> bool:
    return path == printable(path) and not _EDITOR_TEMPORARY.fullmatch(os.path.basename(path))
