"""Stores approved workflows and passed gates, outside the vault.

No route gives either: `approve` and `pass_gate` are called only after asking on a terminal, or for
the passphrase.
"""

import getpass

from hive_aeon.runs.records import RunLog
from hive_aeon.workflows.workflow import Workflow
from hive_brain.core.database import Database


def is_approved(state: Database, workflow: Workflow) -> bool:
    sql = "SELECT digest = ? FROM approvals WHERE path = ?"
    return bool(state.value(sql, workflow.digest, workflow.path))


def approve(state: Database, workflow: Workflow) -> None:
    """Approve the workflow as the person was shown it, whatever its note holds by now."""
    state.execute("REPLACE INTO approvals VALUES (?, ?)", workflow.path, workflow.digest)


def pass_gate(state: Database, run_id: str, position: str) -> None:
    """Mark a waiting gate as succeeded, so that the run can resume past it."""
    run_log = RunLog(state)
    for step in run_log.steps(run_id):
        if step.position == position and step.outcome == "waiting":
            step.outcome = "succeeded"
            step.verified = [f"{getpass.getuser()} agreed to {step.detail!r}"]
            run_log.record(run_id, step, {})
