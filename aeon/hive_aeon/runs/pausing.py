"""Pausing a duty that has failed too often in a row."""

from hive_aeon.runs.records import Run
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.database import Database

MAX_FAILURES = 3


def count_outcome(state: Database, workflow: Workflow, run: Run) -> None:
    """Count a duty's failure. A success or an edit resets the count; manual runs add none."""
    before = _failures_in_a_row(state, workflow)
    if run.outcome == "succeeded" and before:
        reset_failures(state, workflow)
    elif run.outcome in ("failed", "timed_out") and run.trigger != "manual":
        sql = "REPLACE INTO failures VALUES (?, ?, ?)"
        state.execute(sql, workflow.key, workflow.digest, before + 1)


def reset_failures(state: Database, workflow: Workflow) -> None:
    state.execute("DELETE FROM failures WHERE name = ?", workflow.key)


def is_paused(state: Database, workflow: Workflow) -> bool:
    """Whether a duty has failed so often that it is paused on this machine."""
    return _failures_in_a_row(state, workflow) >= MAX_FAILURES


def _failures_in_a_row(state: Database, workflow: Workflow) -> int:
    sql = "SELECT count FROM failures WHERE name = ? AND digest = ?"
    return int(state.value(sql, workflow.key, workflow.digest) or 0)
