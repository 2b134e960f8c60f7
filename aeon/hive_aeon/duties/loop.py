"""The loop inside the daemon: it follows the workflow notes and sets duties off."""

import logging
import threading
import time
from datetime import UTC, datetime
from queue import SimpleQueue

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from hive_aeon.duties import due, triggers
from hive_aeon.duties.dispatch import Dispatcher
from hive_aeon.duties.due import Clock, rewind
from hive_aeon.duties.problems import problems_of
from hive_aeon.runs.runner import Cause
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import load_workflows, workflow_notes
from hive_aeon.workflows.machines import is_on_duty_here
from hive_aeon.workflows.timing import Timing
from hive_aeon.workflows.workflow import Workflow
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.vault.problem import Problem

# Changes within one tick set a duty off once.
_TICK_SECONDS = 0.2
# The scheduler's timer stands still while the machine sleeps; this makes it look at the clock.
_WAKE_SECONDS = 5
_NOTICE_SECONDS = 2

log = logging.getLogger(__name__)


class _Trigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, timing: Timing) -> None:
        self.timing = timing

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime | None:
        # Counting from now, not from `previous`, folds all missed runs into the one in hand.
        coming = next(self.timing.after(now), None)
        return coming and coming.astimezone(UTC)


class DutyLoop:
    """A thread that runs duties on their schedules, on changed notes and after other runs."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._workflows: list[Workflow] = []
        self._dispatcher = Dispatcher(hive)
        self._successes = triggers.SucceededRuns(hive)
        self._scheduler = BackgroundScheduler(
            timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True}
        )
        self._indexed: SimpleQueue[triggers.Digests] = SimpleQueue()
        self._withheld: SimpleQueue[list[str]] = SimpleQueue()
        # None until the first comparison with the disk has ended.
        self._changes: triggers.NoteChanges | None = None
        self._started = time.time()
        self._clock = Clock()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="aeon", daemon=True)
        hive.indexer.subscribe(lambda paths, _slots: self._note_indexed(paths))

    def start(self) -> None:
        self._scheduler.start()
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        self._scheduler.shutdown()
        self._dispatcher.stop()

    def problems(self) -> list[Problem]:
        """The faulty workflows and held-up duties, as last loaded."""
        return problems_of(self._hive, self._workflows)

    def _note_indexed(self, paths: list[str]) -> None:
        """Queue their digests at once: a run may read a change that is undone by the next tick."""
        if self._hive.indexer.is_withholding:  # Those that come back as they were have not changed.
            self._withheld.put(paths)
            return
        digests = self._hive.catalog.last_digests(paths)
        self._indexed.put([(path, digests.get(path)) for path in paths])

    def _follow(self) -> None:
        indexer, woken = self._hive.indexer, time.time()
        while not self._stopping.wait(_TICK_SECONDS):
            if abs(time.time() - woken) > _WAKE_SECONDS:
                woken = time.time()
                self._scheduler.wakeup()
            if indexer.scanned.is_set() and self._dispatcher.can_run():
                try:
                    self._tick()
                except Exception:
                    log.exception("the duties could not be followed")

    def _tick(self) -> None:
        if self._clock.was_set_back():
            self._start_over()
        for _ in range(self._withheld.qsize()):
            self._note_indexed(self._withheld.get())
        indexed: triggers.Digests = []
        while not self._indexed.empty():
            indexed += self._indexed.get()
        if not self._changes:
            self._changes = self._catch_up()
        elif indexed:
            self._notice(self._changes, indexed)
        for duty, cause in self._successes.followers(self._dispatcher.duties.values()):
            self._dispatcher.request(duty.key, cause)
        self._dispatcher.retry_pending()

    def _catch_up(self) -> triggers.NoteChanges:
        """Resume what a crash cut short, then act on what happened while no daemon ran."""
        changes = triggers.NoteChanges(self._hive)
        self._load()
        watchers = [duty for duty in self._dispatcher.duties.values() if duty.on_change]
        causes = {duty.key: changes.cause(duty, changes.missed_by(duty)) for duty in watchers}
        self._dispatcher.resume_interrupted()
        self._start_over()
        self._request(causes)
        return changes

    def _start_over(self) -> None:
        """Plan by the clock as it is now."""
        rewind(self._hive.state, list(self._dispatcher.duties.values()))
        self._successes = triggers.SucceededRuns(self._hive)
        self._schedule({})

    def _notice(self, changes: triggers.NoteChanges, indexed: triggers.Digests) -> None:
        """Reload the workflows if one changed, and set off the duties that watch these paths."""
        known = workflow_notes(self._hive.catalog) | {key_of(w.path) for w in self._workflows}
        if not known.isdisjoint(key_of(path) for path, _ in indexed):
            before = self._dispatcher.duties
            self._load()
            self._schedule(before)
        paths, duties = changes.among(indexed), self._dispatcher.duties.values()
        self._request({duty.key: changes.cause(duty, paths) for duty in duties if duty.on_change})

    def _request(self, causes: dict[str, Cause | None]) -> None:
        for key, cause in causes.items():
            if cause:
                self._dispatcher.request(key, cause)

    def _saved(self, duty: Workflow) -> float:
        """When a new duty was saved, which is a moment before it is noticed."""
        changed = triggers.changed_at(self._hive.dirs.vault, duty.path)
        is_first_load = self._changes is None
        earliest = self._started if is_first_load else time.time() - _NOTICE_SECONDS
        return min(max(changed, earliest), time.time())  # A file server's clock may be ahead.

    def _load(self) -> None:
        workflows = load_workflows(self._hive, KINDS)
        duties = {w.key: w for w in workflows if is_on_duty_here(self._hive, w) and not w.problem}
        due.track(self._hive.state, duties.values(), self._saved)
        self._workflows, self._dispatcher.duties = workflows, duties

    def _schedule(self, before: dict[str, Workflow]) -> None:
        """Bring the scheduler's jobs in line with the duties. Unchanged ones are left alone."""
        duties = self._dispatcher.duties
        kept = {
            key for key, old in before.items() if key in duties and duties[key].timing == old.timing
        }
        for job in self._scheduler.get_jobs():
            if job.id not in kept:
                job.remove()
        for key, duty in duties.items():
            if duty.timing and key not in kept:
                for first in due.next_runs(self._hive.state, duty, 1):
                    trigger, action = _Trigger(duty.timing), self._dispatcher.fall_due
                    self._scheduler.add_job(action, trigger, [key], id=key, next_run_time=first)
