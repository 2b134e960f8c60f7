"""What a kind of step is made of."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct

from hive_brain.hive import Hive
from hive_brain.vault.writer import Written


class Result(NamedTuple):
    # For the run's report.
    detail: str
    # For later steps, as `steps.<id>.<name>`.
    values: dict[str, Any]


class Kind(NamedTuple):
    arguments: type[Struct]
    # Takes the hive, the arguments and the act that its writes belong to. Raises to fail.
    run: Callable[[Hive, Any, str], Result]


def result_of(written: Written) -> Result:
    masked = f" (masked: {', '.join(written.masked)})" if written.masked else ""
    return Result(f"{written.outcome} {written.path}{masked}", written._asdict())
