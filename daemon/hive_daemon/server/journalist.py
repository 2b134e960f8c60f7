"""Keeps the journal current while the daemon runs."""

import threading
from contextlib import suppress

from hive_brain.core.background import run_and_log_failure
from hive_brain.core.errors import HiveError
from hive_brain.history.backlog import Backlog
from hive_brain.history.journal.write import write_journal
from hive_brain.hive import Hive

_TICK_SECONDS = 2
# A model may be in the middle of an answer. Its note is then written after the next start.
_PATIENCE_SECONDS = 3


class Journalist:
    """A thread of its own, since a model that words a note can take minutes."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="journal", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_PATIENCE_SECONDS)

    def _run(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            # Until an import has ended, it may not know a conversation's project.
            if self._hive.indexer.scanned.is_set() and not Backlog.of(self._hive).files:
                run_and_log_failure(self._write)

    def _write(self) -> None:
        with suppress(HiveError):  # A setting that is being edited, which the follower reports.
            write_journal(self._hive, should_stop=self._stopping.is_set)
