"""The loop inside the daemon: it follows the workflow notes and runs duties when they are due."""

import logging
import threading
import time
from datetime import UTC, datetime

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from hive_aeon import due, runner
from hive_aeon.library import load_workflows, workflow_notes
from hive_aeon.timing import Timing
from hive_aeon.workflow import Workflow
from hive_brain.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.vault.problem import Problem

_WORKERS = 4
# The scheduler's timer stands still while the machine sleeps; this makes it look at the clock.
_WAKE_SECONDS = 30
_POLL_SECONDS = 0.1

log = logging.getLogger(__name__)


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, timing: Timing) -> None:
        self.timing = timing

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        # Counting from now, not from `previous`, folds all missed runs into the one in hand.
        coming = next(self.timing.after(now), None)
        return coming and coming.astimezone(UTC)


class Aeon:
    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._workflows: list[Workflow] = []
        self._duties: dict[str, Workflow] = {}
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(_WORKERS)},
            job_defaults={"misfire_grace_time": None, "coalesce": True, "max_instances": 1},
        )
        self._must_reload = threading.Event()
        self._is_stopping = False
        self._thread = threading.Thread(target=self._follow, name="aeon", daemon=True)
        hive.indexer.listeners.append(lambda paths, _slots: self._notice(paths))

    def start(self) -> None:
        self._scheduler.start()
        self._must_reload.set()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._must_reload.set()
        self._thread.join()
        self._scheduler.shutdown()

    def problems(self) -> list[Problem]:
        return [Problem(w.path, f"workflow: {w.problem}") for w in self._workflows if w.problem]

    def _notice(self, paths: list[str]) -> None:
        known = workflow_notes(self._hive) | {key_of(w.path) for w in self._workflows}
        if not known.isdisjoint(map(key_of, paths)):
            self._must_reload.set()

    def _follow(self) -> None:
        while not self._is_stopping:
            indexer = self._hive.indexer
            if not indexer.scanned.is_set() or indexer.vault_is_missing:
                time.sleep(_POLL_SECONDS)  # The notes cannot be read yet.
            elif not self._must_reload.wait(_WAKE_SECONDS):
                self._scheduler.wakeup()
            elif not self._is_stopping:
                self._must_reload.clear()
                try:
                    self._reload()
                except Exception:
                    log.exception("the duties could not be loaded")

    def _reload(self) -> None:
        self._workflows = load_workflows(self._hive)
        timings = {
            w.name: w.timing for w in self._workflows if w.timing and w.enabled and not w.problem
        }
        before = {name: duty.timing for name, duty in self._duties.items()}
        self._duties = {w.name: w for w in self._workflows if w.name in timings}
        due.track(self._hive.state, timings)
        for job in self._scheduler.get_jobs():
            if timings.get(job.id) != before[job.id]:
                job.remove()
        for name, timing in timings.items():
            if timing != before.get(name):
                for first in due.next_runs(self._hive.state, name, timing, 1):
                    self._scheduler.add_job(
                        self._run, _Trigger(timing), [name], id=name, next_run_time=first
                    )

    def _run(self, name: str) -> None:
        if not (duty := self._duties.get(name)) or not duty.timing:
            return
        try:
            log.info("duty %s %s", name, runner.run(self._hive, duty).outcome)
        except HiveError as error:
            log.warning("duty %s was skipped: %s", name, error)
        due.mark_due(self._hive.state, name, duty.timing)
