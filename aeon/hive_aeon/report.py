"""How a run ends: what changed, what was verified, and what was not."""

from hive_aeon.history import History, Origin, Run
from hive_aeon.workflow import Workflow
from hive_brain.errors import WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.vault.journal import Act


def conclude(hive: Hive, run: Run, origin: Origin, workflow: Workflow | None = None) -> None:
    """Complete the run's report from what is on disk, and record it."""
    history = History(hive.state)
    run.steps = history.steps(run.id)
    run.verified = [f"step {s.position}: {text}" for s in run.steps for text in s.verified]
    run.unverified = [f"step {s.position}: {text}" for s in run.steps for text in s.unverified]
    writes = reversed(hive.writer.journal.writes_of(Act(run.id, origin.path)))
    last_written = {write.path: write.digest for write in writes}
    run.changed = list(last_written)
    for path, digest in last_written.items():
        if _digest_on_disk(hive, path) == digest:
            run.verified.append(f"{path} reads back as it was written")
        else:
            run.unverified.append(f"{path} has changed since it was written")
    if workflow and run.outcome != "succeeded":
        run.unverified += _not_reached(run, workflow)
    history.end(run)


def _digest_on_disk(hive: Hive, path: str) -> str | None:
    try:
        note = hive.writer.read(path)
    except WriteRefusedError:
        return None
    return note.digest if note else None


def _not_reached(run: Run, workflow: Workflow) -> list[str]:
    positions = [step.position for step in run.steps] + run.skipped
    reached = max((int(p.partition(".")[0].partition("[")[0]) for p in positions), default=0)
    rest = enumerate(workflow.steps[reached:], reached + 1)
    return [f"step {number}: {step.kind} was not reached" for number, step in rest]
