"""A duty that keeps failing is paused on this machine. Its note is left as it is."""

from hive_aeon.runs.records import Run
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.database import Database

LIMIT = 3


def count(state: Database, workflow: Workflow, run: Run) -> None:
    """A success or an edit starts the count again. Trying it by hand does not add to it."""
    before = _in_a_row(state, workflow)
    if run.outcome == "succeeded" and before:
        forgive(state, workflow)
    elif run.outcome in ("failed", "timed_out") and run.trigger != "manual":
        sql = "REPLACE INTO failures VALUES (?, ?, ?)"
        state.execute(sql, workflow.key, workflow.digest, before + 1)


def forgive(state: Database, workflow: Workflow) -> None:
    state.execute("DELETE FROM failures WHERE name = ?", workflow.key)


def is_paused(state: Database, workflow: Workflow) -> bool:
    return _in_a_row(state, workflow) >= LIMIT


def _in_a_row(state: Database, workflow: Workflow) -> int:
    sql = "SELECT count FROM failures WHERE name = ? AND digest = ?"
    return int(state.value(sql, workflow.key, workflow.digest) or 0)
