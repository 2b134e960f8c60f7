"""When each duty last fell due. Stored, so that a run that was missed is made up, once."""

from datetime import UTC, datetime
from itertools import islice

from hive_aeon.timing import Timing
from hive_brain.database import Database
from hive_brain.dates import now
from hive_brain.notes.model import fold


def next_runs(state: Database, name: str, timing: Timing, count: int) -> list[datetime]:
    """The coming runs. If any were missed, the first is now."""
    sql = "SELECT last_due FROM duties WHERE name = ? AND timing = ?"
    stored, present = state.value(sql, fold(name), str(timing)), now()
    # A last run in the future means that the clock was set back.
    last = min(datetime.fromtimestamp(stored, UTC), present) if stored else present
    runs = list(islice(timing.after(last), count))
    if runs and runs[0] <= present:
        return [present.astimezone(timing.zone), *islice(timing.after(present), count - 1)]
    return runs


def mark_due(state: Database, name: str, timing: Timing) -> None:
    sql = "REPLACE INTO duties VALUES (?, ?, ?)"
    state.execute(sql, fold(name), str(timing), now().timestamp())


def track(state: Database, timings: dict[str, Timing]) -> None:
    """Count from now for duties that are new or newly timed, and forget all but these."""
    wanted = {(fold(name), str(timing)) for name, timing in timings.items()}
    known = set(state.rows("SELECT name, timing FROM duties"))
    with state.transaction() as connection:
        connection.executemany("DELETE FROM duties WHERE name = ? AND timing = ?", known - wanted)
        new = [(*duty, now().timestamp()) for duty in wanted - known]
        connection.executemany("INSERT INTO duties VALUES (?, ?, ?)", new)
