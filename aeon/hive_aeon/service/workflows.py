"""The operations on workflows and their runs. None of them approves, or passes a gate."""

from msgspec import Struct

from hive_aeon.duties.problems import problems_of
from hive_aeon.runs import runner
from hive_aeon.runs.dry_run import Preview, awaits_approval, preview
from hive_aeon.runs.records import Run, RunLog, StepReport
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import find_workflow, load_workflows
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.llm.ledger import calls_of_run
from hive_brain.notes.model import fold
from hive_brain.service.diffs import Change, changes_of
from hive_brain.vault.problem import Problem


class RunRequest(Struct, forbid_unknown_fields=True):
    name: str
    inputs: dict[str, str] = {}


class RunsRequest(Struct, forbid_unknown_fields=True):
    name: str | None = None


class RunReference(Struct, forbid_unknown_fields=True):
    run: str


class WorkflowSummary(Struct):
    name: str
    path: str
    steps: list[str]
    inputs: dict[str, str | None]
    awaits_approval: bool
    problem: str | None


class ActiveRun(Struct):
    id: str
    name: str
    started: str


class StepDetail(Struct):
    report: StepReport
    cost: float = 0
    changes: list[Change] = []


class RunDetail(Struct):
    run: Run
    is_running: bool
    cost: float
    steps: list[StepDetail]


def list_workflows(hive: Hive, request: NoFields) -> list[WorkflowSummary]:
    """The saved workflows, each with its fault if it has one."""
    hive.wait_for_edits()
    return [
        WorkflowSummary(
            name=workflow.name,
            path=workflow.path,
            steps=[step.kind for step in workflow.steps],
            inputs=workflow.plan.inputs,
            awaits_approval=not workflow.problem and awaits_approval(hive, workflow),
            problem=workflow.problem,
        )
        for workflow in load_workflows(hive, KINDS)
    ]


def list_problems(hive: Hive, request: NoFields) -> list[Problem]:
    """Faulty workflows, and duties that are held up."""
    hive.wait_for_edits()
    runner.close_abandoned(hive)
    return problems_of(hive, load_workflows(hive, KINDS))


def dry_run(hive: Hive, request: RunRequest) -> Preview:
    """What each step of a workflow would read, write, run and spend."""
    return preview(hive, find_workflow(hive, KINDS, request.name), request.inputs)


def run_workflow(hive: Hive, request: RunRequest) -> Run:
    """Run a workflow now, and return its report."""
    return runner.run(hive, find_workflow(hive, KINDS, request.name), request.inputs)


def resume_run(hive: Hive, request: RunReference) -> Run:
    """Go on with a run from its first step that has not succeeded. A gate stays shut."""
    report, _ = RunLog(hive.state).find(request.run)
    return runner.resume(hive, find_workflow(hive, KINDS, report.name), report.id)


def list_runs(hive: Hive, request: RunsRequest) -> list[Run]:
    """The runs that have ended, newest first."""
    return runner.past_runs(hive, request.name)


def list_active_runs(hive: Hive, request: RunsRequest) -> list[ActiveRun]:
    """The runs that are under way."""
    runner.close_abandoned(hive)
    return [
        ActiveRun(run.id, run.name, run.started)
        for run, _ in RunLog(hive.state).unended()
        if not request.name or fold(run.name) == fold(request.name)
    ]


def describe_run(hive: Hive, request: RunReference) -> RunDetail:
    """A run, with each step's outcome, cost and diffs."""
    run_log = RunLog(hive.state)
    run, _ = run_log.find(request.run)
    is_running = any(other.id == run.id for other, _ in run_log.unended())
    steps = [StepDetail(report) for report in (run_log.steps(run.id) if is_running else run.steps)]
    calls = calls_of_run(hive.state, run.id)
    for called, cost in calls if steps else ():
        _step_at(steps, called).cost += cost
    for change in changes_of(hive, run.id) if steps else ():
        _step_at(steps, change.written).changes.append(change)
    return RunDetail(run, is_running, sum(cost for _, cost in calls), steps)


def _step_at(steps: list[StepDetail], moment: float) -> StepDetail:
    """The step that was running at a moment: the last to have begun, so the innermost."""
    begun = (step for step in steps if step.report.started <= moment)
    return max(begun, key=lambda step: step.report.started, default=steps[0])
