"""Takes one run through its steps. A step that has succeeded before is never run again."""

import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import datetime
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

import msgspec

from hive_aeon.runs.approvals import is_approved
from hive_aeon.runs.records import Run, RunLog, RunOrigin, StepReport, lock_for
from hive_aeon.workflows.machines import machine_label, writes_shared_notes
from hive_aeon.workflows.plan import Step, with_defaults
from hive_aeon.workflows.step import Context, Effects, Outcome, Result, StepError
from hive_aeon.workflows.templating import evaluate, holds, render, variables_at
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.background import yield_to_queries
from hive_brain.core.secrets import concealed
from hive_brain.hive import Hive
from hive_brain.notes.model import fold
from hive_brain.service.operations import read_request

MAX_ITEMS = 1000
_DETAIL_CHARACTERS = 500
_RETRIED: tuple[Outcome, ...] = ("failed", "timed_out")
# Steps that compute in this process take turns, so that a query competes with one at most.
_COMPUTING = threading.Lock()

Variables = dict[str, Any]


class Execution:
    """One pass over a run's steps, whether it starts or resumes."""

    def __init__(self, hive: Hive, workflow: Workflow, run: Run, origin: RunOrigin) -> None:
        self._hive = hive
        self._workflow = workflow
        self._run = run
        self._origin = origin
        self._run_log = RunLog(hive.state)

    def proceed(self) -> Outcome:
        """Run the steps until one does not succeed, and give the run's outcome."""
        hive, workflow = self._hive, self._workflow
        may_share = partial(writes_shared_notes, hive, workflow)
        context = Context(hive, workflow.path, self._run.id, workflow.kinds, may_share=may_share)
        try:
            self._steps(context, workflow, self._origin.inputs, "")
        except StepError as error:
            return error.outcome
        return "succeeded"

    def _steps(
        self, context: Context, workflow: Workflow, inputs: dict[str, str], prefix: str
    ) -> dict[str, Any]:
        """Run a workflow's steps, and give their values by id. Raises StepError at a failure."""
        context, given = context.within(workflow.plan.timeout), SimpleNamespace()
        started = datetime.fromisoformat(self._run.started)
        variables = variables_at(started, machine_label(self._hive), inputs)
        variables |= {"changed": self._origin.changed, "steps": given}
        for number, step in enumerate(workflow.steps, 1):
            perform = self._once if step.for_each is None else self._for_each
            gives = perform(context, workflow, step, f"{prefix}{number}", variables)
            if step.id and gives is not None:
                setattr(given, step.id, gives)
        return vars(given)

    def _for_each(
        self, context: Context, workflow: Workflow, step: Step, position: str, variables: Variables
    ) -> dict[str, Any] | None:
        try:
            items = _items(step, variables)
        except Exception as error:  # A template can raise anything.
            raise self._fail(_report(step, position), error) from error
        results = [
            self._once(context, workflow, step, f"{position}[{n}]", variables | {"item": item})
            for n, item in enumerate(items, 1)
        ]
        return {"results": [gives for gives in results if gives is not None]}

    def _once(
        self, context: Context, workflow: Workflow, step: Step, position: str, variables: Variables
    ) -> dict[str, Any] | None:
        """Run a step, or one item of it. Gives its values, or None if it was skipped."""
        if (gives := self._run_log.given(self._run.id, position)) is not None:
            return gives
        report = _report(step, position)
        try:
            if step.condition is not None and not holds(step.condition, variables):
                self._run.skipped.append(position)
                return None
            result = self._with_retries(context, workflow, step, report, variables)
        except Exception as error:
            raise self._fail(report, error) from error
        report.outcome, report.detail = "succeeded", _printable(result.detail)
        report.verified = list(map(_printable, result.verified))
        # As they would be read back, so that a resumed run sees the same.
        gives = dict(msgspec.json.decode(msgspec.json.encode(result.values)))
        self._run_log.record(self._run.id, report, gives)
        return gives

    def _with_retries(
        self,
        context: Context,
        workflow: Workflow,
        step: Step,
        report: StepReport,
        variables: Variables,
    ) -> Result:
        kind, typed = workflow.kinds[step.kind], step.arguments
        filled = {name: kind.fill_in(name, typed[name], variables) for name in typed}
        arguments, effects = read_request(kind.arguments, filled), kind.effects(self._hive, filled)
        while True:
            limited = context.within(step.timeout)
            call = partial(self._call, limited, workflow, report.position)
            try:
                return self._attempt(limited._replace(call=call), report, arguments, effects)
            except Exception as error:
                if report.attempts > step.retries or _outcome_of(error) not in _RETRIED:
                    raise
            _sleep(context, step.retry_delay * 2 ** (report.attempts - 1))
            report.attempts += 1

    def _attempt(
        self, context: Context, report: StepReport, arguments: object, effects: Effects
    ) -> Result:
        context.check()
        if effects.needs_approval:
            if not is_approved(self._hive.state, self._workflow):
                command = f'hive-brain workflow approve "{self._workflow.name}"'
                raise StepError("denied", f"it needs a person's approval: `{command}`")
            report.unverified = [_unverifiable(effects)]
            self._run_log.record(self._run.id, report)  # What a crash would leave.
        mostly_waits = effects.needs_approval or report.kind == "workflow"
        with nullcontext() if mostly_waits else _COMPUTING:
            yield_to_queries()
            context.check()
            return context.kinds[report.kind].run(context, arguments)

    def _call(
        self, context: Context, caller: Workflow, position: str, name: str, inputs: dict[str, str]
    ) -> Result:
        callee = caller.callees[fold(name)]
        lock = lock_for(self._hive.dirs, callee.name)
        context.wait_until(lock.acquire)
        try:
            gives = self._steps(context, callee, with_defaults(callee.plan, inputs), f"{position}.")
        finally:
            lock.release()
        return Result(f"ran {callee.name}", gives)

    def _fail(self, report: StepReport, error: Exception) -> StepError:
        """Record the step as failed, and give the error that ends the run."""
        report.outcome = _outcome_of(error)
        unsaid = "it ran out of time; raise `timeout`" if report.outcome == "timed_out" else None
        report.detail = _printable(str(error) or unsaid or type(error).__name__)
        self._run_log.record(self._run.id, report)
        return StepError(report.outcome, report.detail)


def _report(step: Step, position: str) -> StepReport:
    return StepReport(step.kind, step.id, "failed", "it was cut short", position)


def _items(step: Step, variables: Variables) -> list[Any]:
    typed = step.for_each
    items = evaluate(typed, variables) if isinstance(typed, str) else render(typed, variables)
    if isinstance(items, str | Mapping) or not isinstance(items, Iterable):
        raise ValueError("for_each: it must give a list; split a text with .splitlines()")
    if len(items := list(islice(items, MAX_ITEMS + 1))) > MAX_ITEMS:
        raise ValueError(f"for_each: it gives over {MAX_ITEMS:,} items; narrow it down")
    return items


def _sleep(context: Context, seconds: float) -> None:
    end = time.monotonic() + seconds
    context.wait_until(lambda: time.monotonic() >= end)


def _outcome_of(error: Exception) -> Outcome:
    if isinstance(error, StepError):
        return error.outcome
    return "timed_out" if isinstance(error, TimeoutError) else "failed"


def _unverifiable(effects: Effects) -> str:
    """What a step's report cannot vouch for, since it happened outside this process."""
    if effects.runs:
        return "what it changed through the programs that it ran"
    return "the model's reply" if effects.spends else "what the server did with the request"


def _printable(text: str) -> str:
    return " ".join(concealed(text).split())[:_DETAIL_CHARACTERS]
