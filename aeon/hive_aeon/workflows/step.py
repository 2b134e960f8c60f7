"""What every kind of step is made of: `Kind`, and the `Context` that it runs in."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from hive_aeon.workflows.templating import Role, render
from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive
from hive_brain.vault.generated import shared_path
from hive_brain.vault.journal import Act

Outcome = Literal["succeeded", "failed", "denied", "timed_out", "waiting"]

# Set when this process is about to end.
STOPPING = threading.Event()
_POLL_SECONDS = 0.05
_ROLES: dict[str, Role] = {"path": "path", "cwd": "folder", "folder": "folder", "url": "address"}


class StepError(HiveError):
    """Ends a step with an outcome of its choice."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome = outcome


class Interrupted(BaseException):
    """The process is ending. Like Ctrl-C it is no fault of the step's, and is not retried."""


class Result(NamedTuple):
    """What a step that succeeded gives."""

    # For the run's report.
    detail: str
    # For later steps, as `steps.<id>.<name>`.
    values: dict[str, Any]
    # What the step checked for itself, a phrase each.
    verified: tuple[str, ...] = ()


class Context(NamedTuple):
    """What a running step knows of its run."""

    hive: Hive
    workflow_path: str
    run_id: str
    # For a step that reads other workflows.
    kinds: "Kinds"
    # By `time.monotonic`. A step that can take long gives up then.
    deadline: float = math.inf
    # Runs another workflow, given its name and inputs, as a part of this run.
    call: Callable[[str, dict[str, str]], Result] | None = None
    # Whether this run may write notes that the same duty would write on another machine.
    may_share: Callable[[], bool] = lambda: True

    @property
    def act(self) -> Act:
        """What the journal files this run's writes under."""
        return Act(self.run_id, self.workflow_path)

    def own_notes(self) -> set[str]:
        """The workflow's note, and those that any of its runs wrote, here or on another machine."""
        written = self.hive.writer.journal.paths_written(self.workflow_path)
        return {self.workflow_path, *written, *map(shared_path, written)}

    def within(self, seconds: float | None) -> "Context":
        """A copy whose deadline is at most this far off."""
        if seconds is None:
            return self
        return self._replace(deadline=min(self.deadline, time.monotonic() + seconds))

    def check(self) -> None:
        """Raises when the step has to give up."""
        if STOPPING.is_set():
            raise Interrupted
        if time.monotonic() >= self.deadline:
            raise TimeoutError

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Poll a condition. Raises as `check` does."""
        while not condition():
            self.check()
            time.sleep(_POLL_SECONDS)


class Effects(NamedTuple):
    """What a step would do, a phrase each, for a dry run."""

    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    # These three need approval.
    runs: tuple[str, ...] = ()
    contacts: tuple[str, ...] = ()
    spends: tuple[str, ...] = ()
    # What a gate asks.
    asks: str | None = None

    @property
    def needs_approval(self) -> bool:
        return bool(self.runs or self.contacts or self.spends)


class Kind(NamedTuple):
    """A kind of step: its arguments, how it runs, and what a dry run says of it."""

    arguments: type[Struct]
    # Raises to fail; TimeoutError means that it timed out.
    run: Callable[[Context, Any], Result]
    # From the arguments as typed, whose templates may not be filled in yet.
    effects: Callable[[Hive, dict[str, Any]], Effects] = lambda _hive, _typed: Effects()
    # The argument that is meant by `kind: value`.
    shorthand: str | None = None
    # Sees the arguments as typed when the note is saved, and raises ValueError for a fault.
    check: Callable[[dict[str, Any]], None] = lambda _typed: None
    # The arguments in which a filled-in value is not plain text.
    roles: Mapping[str, Role] = _ROLES

    def fill_in(self, name: str, typed: Any, variables: Mapping[str, Any]) -> Any:
        """An argument's value with its templates filled in, escaped as its role needs."""
        return render(typed, variables, self.roles.get(name, "text"))


# By the name that a workflow gives them. The steps lie above this package, so theirs is passed in.
Kinds = Mapping[str, Kind]


def may_be_on(typed: dict[str, Any], switch: str) -> bool:
    """Whether a switch is on, or is a template that could turn out true."""
    return str(typed.get(switch, False)).lower() != "false"


def from_environment(names: Iterable[str]) -> dict[str, str]:
    """The values of these environment variables. Credentials reach a step only this way."""
    try:
        return {name: os.environ[name] for name in names}
    except KeyError as error:
        raise HiveError(f"{error.args[0]} is not set; set it where the daemon starts") from error
