"""What a kind of step is made of."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct

from hive_brain.hive import Hive
from hive_brain.vault.journal import Act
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
    # By `time.monotonic`. A step that can take long gives up then.
    deadline: float = math.inf

    @property
    def act(self) -> Act:
        return Act(self.run_id, self.workflow_path)

    def own_notes(self) -> set[str]:
        """The workflow's note, and those that any of its runs wrote."""
        return {self.workflow_path, *self.hive.writer.journal.paths_written(self.workflow_path)}


class Effects(NamedTuple):
    """What a step would do, a phrase each, for a dry run. The last three need approval."""

    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    contacts: tuple[str, ...] = ()
    spends: tuple[str, ...] = ()


class Kind(NamedTuple):
    arguments: type[Struct]
    # Raises to fail; TimeoutError means that it timed out.
    run: Callable[[Context, Any], Result]
    # From the arguments as typed, whose templates may not be filled in yet.
    effects: Callable[[Hive, dict[str, Any]], Effects] = lambda _hive, _typed: Effects()


def result_of(written: Written) -> Result:
    masked = f" (masked: {', '.join(written.masked)})" if written.masked else ""
    return Result(f"{written.outcome} {written.path}{masked}", written._asdict())
