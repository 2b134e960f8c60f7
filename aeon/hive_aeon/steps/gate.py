"""`gate`: wait for a person. The step never succeeds by itself; see `consent.pass_gate`."""

from msgspec import Struct

from hive_aeon.workflows.step import Context, Result, StepError


class Arguments(Struct, forbid_unknown_fields=True):
    message: str = "Go on?"


def run(context: Context, arguments: Arguments) -> Result:
    raise StepError("waiting", arguments.message)
