"""Finds faulty workflows and held-up duties, for `status` and `doctor`."""

from typing import NamedTuple

from hive_aeon.runs.dry_run import awaits_approval
from hive_aeon.runs.pausing import MAX_FAILURES, is_paused
from hive_aeon.runs.records import Run, RunLog
from hive_aeon.workflows.machines import is_on_duty_here, is_this_machine, keeper
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.database import Database
from hive_brain.hive import Hive
from hive_brain.vault.problem import Problem


class Holdup(NamedTuple):
    """Why a duty does not get its work done."""

    reason: str
    is_routine: bool = False


def problems_of(hive: Hive, workflows: list[Workflow]) -> list[Problem]:
    found = ((w.path, Holdup(w.problem) if w.problem else held_up(hive, w)) for w in workflows)
    return [
        Problem(path, f"workflow: {holdup.reason}", "workflow", holdup.is_routine)
        for path, holdup in found
        if holdup
    ]


def held_up(hive: Hive, duty: Workflow) -> Holdup | None:
    """Why a duty does not get its work done on this machine, and the fix."""
    if not is_on_duty_here(hive, duty):
        return None
    last = last_run(hive.state, duty)
    if is_paused(hive.state, duty):
        cause = f" ({last.steps[-1].detail})" if last and last.steps else ""
        fix = f'edit it, or `hive-brain aeon resume "{duty.name}"`'
        return Holdup(f"paused after {MAX_FAILURES} failures in a row{cause}; {fix}")
    if awaits_approval(hive, duty):
        return Holdup(f'it needs approval: `hive-brain workflow approve "{duty.name}"`')
    if last and (last.outcome == "waiting" or last.interrupted):
        state = "was cut short" if last.interrupted else "waits at a gate"
        reason = f"its last run {state}: `hive-brain workflow resume {last.id}`"
        return Holdup(reason, is_routine=True)
    is_shared = not duty.machine and any(map(duty.arguments_of, ("fuse_skill", "list_conflicts")))
    claim = keeper(hive) if is_shared else None
    if claim and claim.is_silent and not is_this_machine(hive, claim.machine):
        return Holdup(
            f"its notes are written by {claim.machine}, last heard of on {claim.updated:%Y-%m-%d}; "
            "if that machine is gone, run `hive-brain aeon take-over`"
        )
    return None


def last_run(state: Database, workflow: Workflow) -> Run | None:
    """The latest run that has ended, unless the workflow was edited since."""
    latest = RunLog(state).ended(workflow.name, 1)
    return next((run for run, origin in latest if origin.digest == workflow.digest), None)
