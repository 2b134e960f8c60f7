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


class Context(NamedTuple):
    hive: Hive
    workflow_path: str
    run_id: str

    @property
    def act(self) -> str:
        """What the run's writes are journalled under."""
        return f"{self._act_prefix}{self.run_id}"

    def own_notes(self) -> set[str]:
        """The workflow's note, and those that any of its runs wrote."""
        return {self.workflow_path, *self.hive.writer.journal.paths_written(self._act_prefix)}

    @property
    def _act_prefix(self) -> str:
        return f"{self.workflow_path}, run "


class Kind(NamedTuple):
    arguments: type[Struct]
    # Raises to fail.
    run: Callable[[Context, Any], Result]


def result_of(written: Written) -> Result:
    masked = f" (masked: {', '.join(written.masked)})" if written.masked else ""
    return Result(f"{written.outcome} {written.path}{masked}", written._asdict())
