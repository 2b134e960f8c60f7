"""The operations on duties: list them, make one of a workflow, pause it and resume it."""

from collections.abc import Mapping

from msgspec import Struct

from hive_aeon.duties import due
from hive_aeon.duties.problems import held_up
from hive_aeon.runs.pausing import is_paused, reset_failures
from hive_aeon.steps import KINDS
from hive_aeon.workflows import machines
from hive_aeon.workflows.library import as_if_saved, find_workflow, load_workflows
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.errors import HiveError, UsageError
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.memory.edits import prepare_edit, write
from hive_brain.notes.edit_properties import Value
from hive_brain.vault.journal import Act

_RUNS_AHEAD = 5


class DutyReference(Struct, forbid_unknown_fields=True):
    name: str


class FuseRequest(DutyReference):
    schedule: str | None = None
    every: str | None = None
    on_change: str | None = None
    after: str | None = None
    timezone: str | None = None
    machine: str | None = None


class Duty(Struct):
    name: str
    path: str
    # False when its note says so, and after too many failures.
    enabled: bool
    # Empty when it is paused, pinned to another machine or has no schedule.
    next_runs: list[str]
    on_change: tuple[str, ...]
    after: str | None
    machine: str | None
    problem: str | None


class Keeper(Struct):
    machine: str


def list_duties(hive: Hive, request: NoFields) -> list[Duty]:
    """The workflows that run by themselves, and their next runs."""
    hive.wait_for_edits()
    return [_describe(hive, w) for w in load_workflows(hive, KINDS) if w.is_duty and not w.problem]


def fuse_duty(hive: Hive, request: FuseRequest) -> Duty:
    """Make a workflow a duty, by setting the properties of its note."""
    workflow = find_workflow(hive, KINDS, request.name)
    says_when = request.schedule or request.every or request.on_change or request.after
    if not (says_when or (request.machine and workflow.is_duty)):
        raise UsageError("say when it runs: give schedule, every, on_change or after")
    given = {name: getattr(request, name) for name in request.__struct_fields__ if name != "name"}
    values: dict[str, Value] = {name: value for name, value in given.items() if value}
    if request.schedule or request.every:  # One replaces the other.
        values |= {"schedule": request.schedule, "every": request.every}
    if request.machine and machines.is_this_machine(hive, request.machine):
        values["machine"] = machines.machine_label(hive)
    return _edit(hive, workflow, values | (_enabling(workflow) if says_when else {}), "aeon fuse")


def pause_duty(hive: Hive, request: DutyReference) -> Duty:
    """Set `enabled: false` in a duty's note, which pauses it on every machine."""
    return _edit(hive, _find_duty(hive, request.name), {"enabled": False}, "aeon pause")


def resume_duty(hive: Hive, request: DutyReference) -> Duty:
    """End a duty's pause, whether a person or its failures began it."""
    duty = _find_duty(hive, request.name)
    reset_failures(hive.state, duty)
    return _edit(hive, duty, _enabling(duty), "aeon resume")


def take_over(hive: Hive, request: NoFields) -> Keeper:
    """Make this the machine whose duties write the notes that all machines share."""
    machines.take_over(hive)
    return Keeper(machines.machine_label(hive))


def _find_duty(hive: Hive, name: str) -> Workflow:
    if not (workflow := find_workflow(hive, KINDS, name)).is_duty:
        raise HiveError(f"{workflow.name} is no duty; `hive-brain aeon fuse` makes it one")
    return workflow


def _enabling(workflow: Workflow) -> dict[str, Value]:
    return {} if workflow.enabled else {"enabled": True}


def _edit(hive: Hive, workflow: Workflow, values: Mapping[str, Value], what: str) -> Duty:
    """Set properties of a workflow's note, unless that would make it faulty."""
    (stored,) = hive.catalog.notes([key_of(workflow.path)])
    edit = prepare_edit(hive.writer, stored.note, values)
    try:
        edited = as_if_saved(hive, KINDS, workflow.path, edit.text)
    except HiveError as error:
        raise UsageError(f"nothing was changed, as it would give {error}") from error
    write(hive.writer, [edit], Act.new(what))
    return _describe(hive, edited)


def _describe(hive: Hive, duty: Workflow) -> Duty:
    enabled = duty.enabled and not is_paused(hive.state, duty)
    runs_here = enabled and machines.is_on_duty_here(hive, duty)
    runs = due.next_runs(hive.state, duty, _RUNS_AHEAD if runs_here else 0)
    return Duty(
        name=duty.name,
        path=duty.path,
        enabled=enabled,
        next_runs=[run.isoformat(timespec="seconds") for run in runs],
        on_change=duty.on_change,
        after=duty.after,
        machine=duty.machine,
        problem=holdup.reason if (holdup := held_up(hive, duty)) else None,
    )
