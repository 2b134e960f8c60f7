"""What stands between a saved workflow and a run."""

from hive_aeon.runs.dry_run import Preview, preview
from hive_aeon.workflows.library import find_workflow
from hive_brain.core.errors import HiveError
from hive_brain.hive import Hive


def review(hive: Hive, name: str) -> tuple[list[str], list[str]]:
    """Its side effects and gates, and what it lacks."""
    try:
        shown = preview(hive, find_workflow(hive, name))
    except HiveError as error:
        return [], [str(error)]
    writes = [f"writes {what}" for step in shown.steps for what in step.writes]
    return gates_of(shown) + writes, missing_inputs(shown)


def gates_of(shown: Preview) -> list[str]:
    """Where a person has a say."""
    gates = []
    for step in shown.steps:
        standing = "approved" if shown.approved else "needs approval"
        for effect in ("runs", "contacts", "spends"):
            gates += [f"{effect} {what} ({standing})" for what in getattr(step, effect)]
        gates += [f"waits for a person: {step.asks}"] if step.asks else []
    return gates


def missing_inputs(shown: Preview) -> list[str]:
    return [f"--input {name}=VALUE" for name, value in shown.inputs.items() if value is None]
