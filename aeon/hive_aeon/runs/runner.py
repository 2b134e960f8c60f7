"""Starts and resumes runs, one at a time for each workflow."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from msgspec import Struct

from hive_aeon.runs.dry_run import preview_steps
from hive_aeon.runs.execution import Execution
from hive_aeon.runs.pausing import count_outcome
from hive_aeon.runs.records import BusyError, Run, RunLog, RunOrigin, Trigger, lock_for
from hive_aeon.workflows.plan import with_defaults
from hive_aeon.workflows.step import Interrupted
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.errors import HiveError, UsageError, WriteRefusedError
from hive_brain.core.secrets import find_secrets
from hive_brain.hive import Hive
from hive_brain.memory.purge.purge import purge_lock
from hive_brain.notes.model import fold
from hive_brain.vault.disks import is_writable_folder
from hive_brain.vault.journal import Act
from hive_brain.vault.writer import Writer

# Whoever lists the runs holds a workflow's lock for an instant.
_LOCK_SECONDS = 0.2


class Cause(Struct):
    """Why a run starts."""

    trigger: Trigger = "manual"
    changed: list[str] = []
    # The workflows whose runs led to this one. None of them is set off by it in turn.
    chain: set[str] = set()


def run(
    hive: Hive, workflow: Workflow, inputs: dict[str, str] | None = None, cause: Cause | None = None
) -> Run:
    """Run a workflow until a step does not succeed. Raises BusyError rather than overlap."""
    cause, inputs = cause or Cause(), with_defaults(workflow.plan, inputs or {})
    for name, value in inputs.items():
        if find_secrets(value):
            raise UsageError(f"the input {name} holds a credential; pass it by the environment")
    runs_programs = any(step.runs for step in preview_steps(hive, workflow))
    chain = cause.chain | workflow.with_callees().keys()
    with _exclusively(hive, workflow.name, _LOCK_SECONDS):
        changed = hive.writer.journal.without_purged(cause.changed)
        origin = RunOrigin(workflow.path, workflow.digest, inputs, changed, chain, runs_programs)
        started = workflow.now().isoformat(timespec="seconds")
        report = Run(uuid.uuid4().hex[:12], workflow.name, "failed", started, trigger=cause.trigger)
        return _proceed(hive, workflow, report, origin)


def resume(hive: Hive, workflow: Workflow, run_id: str) -> Run:
    """Go on from the first step that has not succeeded."""
    with _exclusively(hive, workflow.name, _LOCK_SECONDS):
        report, origin = RunLog(hive.state).find(run_id)
        if report.outcome == "succeeded":
            return report
        if origin.digest != workflow.digest:
            raise HiveError(f"{workflow.name} was edited after run {run_id} began; run it anew")
        return _proceed(hive, workflow, report, origin)


def past_runs(hive: Hive, name: str | None) -> list[Run]:
    """The runs that have ended, newest first."""
    close_abandoned(hive)
    return [report for report, _ in RunLog(hive.state).ended(name)]


def close_abandoned(hive: Hive) -> None:
    """Give the runs whose process died their reports."""
    for name in {report.name for report, _ in RunLog(hive.state).unended()}:
        with suppress(BusyError), _exclusively(hive, name, 0):
            pass


@contextmanager
def _exclusively(hive: Hive, name: str, wait_seconds: float) -> Iterator[None]:
    """Hold the workflow's lock, and first close any run of it that a crash left open."""
    lock = lock_for(hive.dirs, name)
    # Only a run that starts waits for a purge; a listing must not.
    with purge_lock(hive.dirs) if wait_seconds else nullcontext():
        if not lock.acquire(wait_seconds):
            raise BusyError(f"{name} is running already; wait for it to end")
    try:
        for report, origin in RunLog(hive.state).unended():
            if fold(report.name) == fold(name):  # We hold its lock, so its process is gone.
                report.outcome, report.interrupted = "failed", True
                _conclude(hive, report, origin)
        yield
    finally:
        lock.release()


def _proceed(hive: Hive, workflow: Workflow, report: Run, origin: RunOrigin) -> Run:
    report.outcome, report.interrupted, report.skipped = "failed", True, []
    RunLog(hive.state).begin(report, origin)
    try:
        with hive.taking_long(), suppress(Interrupted):
            report.outcome = Execution(hive, workflow, report, origin).proceed()
            report.interrupted = False
            # A duty is not paused for the disk's fault, or it would stay so when that is fixed.
            if report.outcome == "succeeded" or is_writable_folder(hive.dirs.vault):
                count_outcome(hive.state, workflow, report)
    finally:
        _conclude(hive, report, origin, workflow)
        ending = "interrupted" if report.interrupted else report.outcome.replace("_", " ")
        hive.feed.publish("run", f"Run of {report.name}: {ending}")
    return report


def _conclude(hive: Hive, run: Run, origin: RunOrigin, workflow: Workflow | None = None) -> None:
    """Complete the run's report from what is on disk, and record it."""
    run_log = RunLog(hive.state)
    run.steps = run_log.steps(run.id)
    run.verified = [f"step {s.position}: {text}" for s in run.steps for text in s.verified]
    run.unverified = [f"step {s.position}: {text}" for s in run.steps for text in s.unverified]
    writes = reversed(hive.writer.journal.writes_of(Act(run.id, origin.path)))
    last_written = {write.path: write.digest for write in writes}
    run.changed = list(last_written)
    for path, digest in last_written.items():
        if _digest_on_disk(hive.writer, path) == digest:
            run.verified.append(f"{path} reads back as it was written")
        else:
            run.unverified.append(f"{path} has changed since it was written")
    if workflow and run.outcome != "succeeded":
        run.unverified += _not_reached(run, workflow)
    run_log.end(run)


def _digest_on_disk(writer: Writer, path: str) -> str | None:
    try:
        note = writer.read(path)
    except WriteRefusedError:
        return None
    return note.digest if note else None


def _not_reached(run: Run, workflow: Workflow) -> list[str]:
    positions = [step.position for step in run.steps] + run.skipped
    reached = max((int(p.partition(".")[0].partition("[")[0]) for p in positions), default=0)
    rest = enumerate(workflow.steps[reached:], reached + 1)
    return [f"step {number}: {step.kind} was not reached" for number, step in rest]
