"""`digest`: sum up a period. Gives `.text`, a whole note."""

from typing import Any

from msgspec import Struct

from hive_aeon.workflows.step import Context, Effects, Result
from hive_brain.core.dates import local_day, read_period
from hive_brain.hive import Hive


class Arguments(Struct, forbid_unknown_fields=True):
    since: str = "7d"


def run(context: Context, arguments: Arguments) -> Result:
    from hive_aeon.service.digest import (
        digest,  # It reads workflows, which need every kind of step.
    )

    since = read_period("since", arguments.since)[0]
    return Result(f"since {local_day(since)}", {"text": digest(context.hive, since)})


def effects(_hive: Hive, _typed: dict[str, Any]) -> Effects:
    return Effects(reads=("every memory, lesson and run",))
