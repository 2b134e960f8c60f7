"""The steps that direct a run: `workflow` and `gate`."""

from typing import Any

from msgspec import Struct

from hive_aeon.workflows.step import Context, Effects, Kind, Result, StepError
from hive_aeon.workflows.templating import is_template
from hive_brain.hive import Hive


class WorkflowArguments(Struct, forbid_unknown_fields=True):
    name: str
    inputs: dict[str, str] = {}


def _workflow(context: Context, arguments: WorkflowArguments) -> Result:
    """Run another workflow as a part of this run. Gives what its steps gave, by id."""
    assert context.call
    return context.call(arguments.name, arguments.inputs)


def _check_workflow(typed: dict[str, Any]) -> None:
    if not isinstance(typed["name"], str) or is_template(typed["name"]):
        raise ValueError("name: spell the workflow's name out, since an approval covers it")
    if not isinstance(typed.get("inputs", {}), dict):
        raise ValueError("inputs: write them as {name: value}")


class GateArguments(Struct, forbid_unknown_fields=True):
    message: str = "Go on?"


def _gate(context: Context, arguments: GateArguments) -> Result:
    """Wait for a person. The step never succeeds by itself; see `approvals.pass_gate`."""
    raise StepError("waiting", arguments.message)


def _gate_effects(_hive: Hive, typed: dict[str, Any]) -> Effects:
    return Effects(asks=GateArguments(**typed).message)


WORKFLOW = Kind(WorkflowArguments, _workflow, shorthand="name", check=_check_workflow)
GATE = Kind(GateArguments, _gate, _gate_effects, "message")
