"""Runs duties on worker threads. Changes that come during a run add up to one more run."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from hive_aeon.duties import due
from hive_aeon.duties.problems import last_run
from hive_aeon.runs import runner
from hive_aeon.runs.pausing import is_paused
from hive_aeon.runs.records import BusyError, Run
from hive_aeon.runs.runner import Cause
from hive_aeon.workflows.step import STOPPING
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.background import yield_to_queries
from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.vault.disks import is_full, reporting_full_disk

# Most slow duties only wait, for a program or a server.
_WORKERS = 8

log = logging.getLogger(__name__)


class Dispatcher:
    """Queues requests to run duties, and runs each duty at most once at a time."""

    def __init__(self, hive: Hive) -> None:
        # By folded name. The loop replaces it as the notes change.
        self.duties: dict[str, Workflow] = {}
        self._hive = hive
        self._pending: dict[str, Cause] = {}
        self._active: set[str] = set()
        self._lock = threading.Lock()
        self._workers = ThreadPoolExecutor(_WORKERS, "duty")

    def can_run(self) -> bool:
        """Whether the vault and the disk allow a run. While not, requests are kept for later."""
        is_away = self._hive.indexer.vault_is_missing or self._hive.indexer.is_withholding
        return not is_away and not is_full(self._hive.dirs.state)

    def fall_due(self, key: str) -> None:
        """Ask for a scheduled run, unless the duty is running."""
        if key not in self._active:
            self.request(key, Cause("schedule"))

    def request(self, key: str, cause: Cause) -> None:
        """Ask for a run. It is merged with one that is still pending."""
        with self._lock:
            if earlier := self._pending.get(key):
                cause.changed = list(dict.fromkeys(earlier.changed + cause.changed))
                cause.chain |= earlier.chain
            self._pending[key] = cause
        self._start(key)

    def retry_pending(self) -> None:
        for key in list(self._pending):
            self._start(key)

    def resume_interrupted(self) -> None:
        """Resume the duties that a crash or a stop cut short, where that is safe."""
        runner.close_abandoned(self._hive)
        for key, duty in self.duties.items():
            if (last := last_run(self._hive.state, duty)) and _resumes_unasked(last):
                self._active.add(key)
                self._workers.submit(self._resume, duty, last.id)

    def stop(self) -> None:
        STOPPING.set()
        self._workers.shutdown(cancel_futures=True)

    def _start(self, key: str) -> None:
        with self._lock:
            if key in self._pending and key not in self._active and self.can_run():
                self._active.add(key)
                self._workers.submit(self._work, key)

    @contextmanager
    def _working(self, key: str) -> Iterator[None]:
        try:
            yield_to_queries()
            with reporting_full_disk(self._hive.dirs.state):
                yield
        except HiveError as error:
            log.warning("duty %s was skipped: %s", key, error)
        except Exception:
            log.exception("duty %s could not run", key)
        finally:
            self._active.discard(key)

    def _resume(self, duty: Workflow, run_id: str) -> None:
        with self._working(duty.key):
            outcome = runner.resume(self._hive, duty, run_id).outcome
            log.info("duty %s was resumed and %s", duty.name, outcome)

    def _work(self, key: str) -> None:
        with self._working(key):
            with self._lock:
                cause = self._pending.pop(key)
            try:
                if duty := self.duties.get(key):
                    self._run(duty, cause)
            except BusyError:  # Someone is running it by hand.
                if cause.trigger != "schedule":
                    self.request(key, cause)

    def _run(self, duty: Workflow, cause: Cause) -> None:
        hive = self._hive
        # Before the run, or one that a crash cut short would be both resumed and made up.
        due.mark_due(hive.state, duty)
        last = last_run(hive.state, duty)
        if is_paused(hive.state, duty) or (last and last.outcome == "waiting"):
            return
        log.info("duty %s %s", duty.name, runner.run(hive, duty, cause=cause).outcome)


def _resumes_unasked(run: Run) -> bool:
    """Whether a run resumes by itself. Only a person repeats a program or request in doubt."""
    is_in_doubt = any(step.outcome != "succeeded" and step.unverified for step in run.steps)
    return run.interrupted and run.trigger != "manual" and not is_in_doubt
