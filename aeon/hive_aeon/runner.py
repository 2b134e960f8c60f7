"""Runs a workflow's steps in order, and keeps the record of each run."""

import uuid
from types import SimpleNamespace
from typing import Any, Literal

import msgspec
from msgspec import Struct

from hive_aeon.steps import KINDS
from hive_aeon.steps.kind import Context
from hive_aeon.templating import render
from hive_aeon.workflow import Step, Workflow
from hive_brain.dates import now
from hive_brain.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.locks import Lock
from hive_brain.notes.model import fold
from hive_brain.operations import read_request

Outcome = Literal["succeeded", "failed"]
RUNS_KEPT = 200


class StepReport(Struct):
    kind: str
    id: str | None
    outcome: Outcome
    detail: str


class Run(Struct):
    id: str
    name: str
    outcome: Outcome
    started: str
    steps: list[StepReport]


def run(hive: Hive, workflow: Workflow) -> Run:
    """Stops at the first step that fails. Refuses to overlap another run of the same workflow."""
    lock = Lock(hive.place.file(f"run-{key_of(fold(workflow.name)):x}.lock"))
    if not lock.acquire():
        raise HiveError(f"{workflow.name} is running already; wait for it to end")
    try:
        return _run_steps(hive, workflow)
    finally:
        lock.release()


def past_runs(hive: Hive, name: str | None) -> list[Run]:
    """Newest first."""
    sql = "SELECT report FROM runs WHERE ?1 IS NULL OR name = ?1 ORDER BY started DESC LIMIT ?2"
    reports = hive.state.column(sql, name and fold(name), RUNS_KEPT)
    return [msgspec.json.decode(report, type=Run) for report in reports]


def _run_steps(hive: Hive, workflow: Workflow) -> Run:
    started = now().astimezone(workflow.timing.zone if workflow.timing else None)
    moment = started.isoformat(timespec="seconds")
    report = Run(uuid.uuid4().hex[:12], workflow.name, "succeeded", moment, [])
    variables = {"today": started.date().isoformat(), "now": moment, "steps": SimpleNamespace()}
    context = Context(hive, workflow.path, report.id)
    for step in workflow.steps:
        report.steps.append(_run_step(context, step, variables))
        if (outcome := report.steps[-1].outcome) != "succeeded":
            report.outcome = outcome
            break
    _record(hive, report, started.timestamp())
    return report


def _run_step(context: Context, step: Step, variables: dict[str, Any]) -> StepReport:
    kind = KINDS[step.kind]
    try:
        arguments = read_request(kind.arguments, render(step.arguments, variables))
        result = kind.run(context, arguments)
    except Exception as error:  # A template can raise anything.
        return StepReport(step.kind, step.id, "failed", str(error))
    if step.id:
        setattr(variables["steps"], step.id, result.values)
    return StepReport(step.kind, step.id, "succeeded", result.detail)


def _record(hive: Hive, report: Run, started: float) -> None:
    name = fold(report.name)
    with hive.state.transaction() as connection:
        connection.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?)",
            (report.id, name, started, msgspec.json.encode(report)),
        )
        connection.execute(
            """DELETE FROM runs WHERE id IN (
                SELECT id FROM runs WHERE name = ? ORDER BY started DESC LIMIT -1 OFFSET ?
            )""",
            (name, RUNS_KEPT),
        )
