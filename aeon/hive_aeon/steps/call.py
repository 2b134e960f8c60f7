"""`workflow`: run another workflow as a part of this run. Gives what its steps gave, by id."""

from typing import Any

from msgspec import Struct

from hive_aeon.workflows.step import Context, Result
from hive_aeon.workflows.templating import is_template


class Arguments(Struct, forbid_unknown_fields=True):
    name: str
    inputs: dict[str, str] = {}


def run(context: Context, arguments: Arguments) -> Result:
    assert context.call
    return context.call(arguments.name, arguments.inputs)


def check(typed: dict[str, Any]) -> None:
    if not isinstance(typed["name"], str) or is_template(typed["name"]):
        raise ValueError("name: spell the workflow's name out, since an approval covers it")
    if not isinstance(typed.get("inputs", {}), dict):
        raise ValueError("inputs: write them as {name: value}")
