"""AEON's operations."""

from msgspec import Struct

from hive_aeon import due, runner
from hive_aeon.library import find_workflow, load_workflows
from hive_aeon.runner import Run
from hive_brain.hive import Hive
from hive_brain.status import NoFields

_RUNS_AHEAD = 5


class RunRequest(Struct, forbid_unknown_fields=True):
    name: str


class RunsRequest(Struct, forbid_unknown_fields=True):
    name: str | None = None


class WorkflowSummary(Struct):
    name: str
    path: str
    steps: list[str]
    problem: str | None


class Duty(Struct):
    name: str
    path: str
    enabled: bool
    next_runs: list[str]


def list_workflows(hive: Hive, request: NoFields) -> list[WorkflowSummary]:
    """The saved workflows, each with its fault if it has one."""
    hive.wait_for_edits()
    return [
        WorkflowSummary(w.name, w.path, [step.kind for step in w.steps], w.problem)
        for w in load_workflows(hive)
    ]


def run_workflow(hive: Hive, request: RunRequest) -> Run:
    """Run a workflow now, and return its report."""
    hive.wait_for_edits()
    return runner.run(hive, find_workflow(hive, request.name))


def list_duties(hive: Hive, request: NoFields) -> list[Duty]:
    """The workflows that have a schedule, and their next runs."""
    hive.wait_for_edits()
    duties = []
    for workflow in load_workflows(hive):
        if workflow.timing and not workflow.problem:
            count = _RUNS_AHEAD if workflow.enabled else 0
            runs = due.next_runs(hive.state, workflow.name, workflow.timing, count)
            times = [run.isoformat(timespec="seconds") for run in runs]
            duties.append(Duty(workflow.name, workflow.path, workflow.enabled, times))
    return duties


def list_runs(hive: Hive, request: RunsRequest) -> list[Run]:
    """Past runs, newest first."""
    return runner.past_runs(hive, request.name)
