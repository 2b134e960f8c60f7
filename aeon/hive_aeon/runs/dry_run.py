"""The dry run: what each step would read, write, run and spend. It runs and writes nothing."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from msgspec import Struct

from hive_aeon.runs.approvals import is_approved
from hive_aeon.workflows.machines import machine_label
from hive_aeon.workflows.plan import Step
from hive_aeon.workflows.templating import is_template, variables_at
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.secrets import mask_fields
from hive_brain.hive import Hive


class StepPreview(Struct):
    position: str
    kind: str
    id: str | None
    # Its `if`, `for_each`, retries and time limit, a phrase each.
    control: list[str]
    # The workflow that it calls, whose steps follow it.
    calls: str | None
    # What a gate asks.
    asks: str | None
    needs_approval: bool
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    runs: tuple[str, ...]
    contacts: tuple[str, ...]
    spends: tuple[str, ...]


class Preview(Struct):
    name: str
    path: str
    inputs: dict[str, str | None]
    steps: list[StepPreview]
    needs_approval: bool
    approved: bool


def preview(hive: Hive, workflow: Workflow, inputs: dict[str, str] | None = None) -> Preview:
    """What each step would do. With `inputs`, what is known beforehand is filled in."""
    steps = list(preview_steps(hive, workflow, inputs))
    shown = Preview(
        name=workflow.name,
        path=workflow.path,
        inputs={**workflow.plan.inputs, **(inputs or {})},
        steps=steps,
        needs_approval=any(step.needs_approval for step in steps),
        approved=is_approved(hive.state, workflow),
    )
    return mask_fields(shown)[0]


def awaits_approval(hive: Hive, workflow: Workflow) -> bool:
    """Whether a step needs approval, and the workflow as it is now has none."""
    needs_it = any(step.needs_approval for step in preview_steps(hive, workflow))
    return needs_it and not is_approved(hive.state, workflow)


def preview_steps(
    hive: Hive, workflow: Workflow, inputs: dict[str, str] | None = None, prefix: str = ""
) -> Iterator[StepPreview]:
    """The preview of each step, followed by those of the workflow that it calls."""
    for number, step in enumerate(workflow.steps, 1):
        arguments = (
            step.arguments if inputs is None else _known_arguments(hive, workflow, step, inputs)
        )
        effects, callee = workflow.kinds[step.kind].effects(hive, arguments), workflow.callee(step)
        control = {
            "for each of": step.for_each,
            "if": step.condition,
            "retries": step.retries,
            "within": step.timeout and f"{step.timeout:g}s",
        }
        yield StepPreview(
            position=f"{prefix}{number}",
            kind=step.kind,
            id=step.id,
            control=[f"{what} {str(value).strip()}" for what, value in control.items() if value],
            calls=callee.name if callee else None,
            needs_approval=effects.needs_approval,
            **effects._asdict(),
        )
        if callee:
            passed = None if inputs is None else arguments.get("inputs", {})
            yield from preview_steps(hive, callee, passed, f"{prefix}{number}.")


def gates_of(shown: Preview) -> list[str]:
    """Where a person has a say, a phrase each."""
    gates = []
    for step in shown.steps:
        approval = "approved" if shown.approved else "needs approval"
        for effect in ("runs", "contacts", "spends"):
            gates += [f"{effect} {what} ({approval})" for what in getattr(step, effect)]
        gates += [f"waits for a person: {step.asks}"] if step.asks else []
    return gates


def missing_inputs(shown: Preview) -> list[str]:
    """The flag for each input that has no value."""
    return [f"--input {name}=VALUE" for name, value in shown.inputs.items() if value is None]


def _known_arguments(
    hive: Hive, workflow: Workflow, step: Step, inputs: dict[str, str]
) -> dict[str, Any]:
    """The step's arguments. Those that wait for an earlier step stay as typed."""
    given = {**workflow.plan.inputs, **inputs}.items()
    known = {name: value for name, value in given if value is not None and not is_template(value)}
    variables = variables_at(workflow.now(), machine_label(hive), known)
    arguments = dict(step.arguments)
    for name, value in step.arguments.items():
        with suppress(Exception):  # A template can raise anything.
            arguments[name] = workflow.kinds[step.kind].fill_in(name, value, variables)
    return arguments
