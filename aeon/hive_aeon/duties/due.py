"""When each duty last fell due. Stored, so that a run that was missed is made up, once."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import islice

from hive_aeon.runs.records import redate_runs
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.database import Database
from hive_brain.core.dates import now

# As in cron: after a step back of less than this, a scheduled time that comes again is not rerun.
_SMALL_STEP_SECONDS = 3 * 3600
_SLACK_SECONDS = 1


def last_due(state: Database, duty: Workflow, *, seconds_ahead: float = 0) -> datetime:
    """When the duty last fell due, or else became a duty.

    A time over `seconds_ahead` in the future means that the clock was set back, and counts as now.
    """
    sql = "SELECT last_due FROM duties WHERE name = ? AND timing = ?"
    stored, present = state.value(sql, *_identity(duty)), now()
    is_usable = stored and stored <= present.timestamp() + seconds_ahead
    return datetime.fromtimestamp(stored, UTC) if is_usable else present


def next_runs(state: Database, duty: Workflow, count: int) -> list[datetime]:
    """The coming runs. If any were missed, the first is now."""
    if not (timing := duty.timing):
        return []
    last = last_due(state, duty, seconds_ahead=_allowed_seconds_ahead(duty))
    runs, present = list(islice(timing.after(last), count)), now()
    if runs and runs[0] <= present:
        return [present.astimezone(timing.zone), *islice(timing.after(present), count - 1)]
    return runs


def mark_due(state: Database, duty: Workflow) -> None:
    """Record that the duty has fallen due now."""
    sql = "UPDATE duties SET last_due = ? WHERE name = ? AND timing = ?"
    state.execute(sql, now().timestamp(), *_identity(duty))


def track(state: Database, duties: Iterable[Workflow], start: Callable[[Workflow], float]) -> None:
    """Count from `start` for duties that are new or newly timed, and forget all but these."""
    wanted = {_identity(duty): duty for duty in duties}
    known = set(state.rows("SELECT name, timing FROM duties"))
    new = [(*identity, start(wanted[identity])) for identity in wanted.keys() - known]
    with state.transaction() as connection:
        gone = known - wanted.keys()
        connection.executemany("DELETE FROM duties WHERE name = ? AND timing = ?", gone)
        connection.executemany("INSERT INTO duties VALUES (?, ?, ?)", new)


def rewind(state: Database, duties: list[Workflow]) -> None:
    """Bring the times that now lie in the future back to the present. Reports keep their own."""
    with state.transaction() as connection:
        present = time.time()
        redate_runs(connection, present - 0.001)  # No follower takes them for new.
        for duty in duties:
            sql = "UPDATE duties SET last_due = ? WHERE name = ? AND last_due > ?"
            connection.execute(sql, (present, duty.key, present + _allowed_seconds_ahead(duty)))


class Clock:
    """Notices when the wall clock is set back."""

    def __init__(self) -> None:
        self._offset = _clock_offset()

    def was_set_back(self) -> bool:
        """Whether the clock was set back since the last call."""
        before, self._offset = self._offset, _clock_offset()
        return self._offset < before - _SLACK_SECONDS


def _identity(duty: Workflow) -> tuple[str, str]:
    return duty.key, f"{duty.timing} {duty.on_change} {duty.after}"


def _allowed_seconds_ahead(duty: Workflow) -> float:
    """How many seconds in the future its last due time may lie and still count."""
    return _SMALL_STEP_SECONDS if duty.timing and duty.timing.cron else 0


def _clock_offset() -> float:
    """How far the wall clock is ahead of the monotonic one."""
    return time.time() - time.monotonic()
