"""All that waits for a person."""

from msgspec import Struct

from hive_aeon.runs.dry_run import awaits_approval
from hive_aeon.runs.records import Run, RunLog, StepReport
from hive_aeon.skills.drafts import list_drafts
from hive_aeon.workflows.library import load_workflows
from hive_aeon.workflows.step import Kinds
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.index.memory.conflicts import open_conflicts
from hive_brain.lessons.book import Book


class Gate(Struct):
    """A gate at which a run waits."""

    run: Run
    step: StepReport


class ApprovalQueue:
    """The lessons, skill drafts, workflows, gates and conflicts that wait for a person."""

    def __init__(self, hive: Hive, kinds: Kinds) -> None:
        book = Book.of(hive)
        self.can_sign = bool(book.team.owners)
        self.pending = [lesson for lesson in book.lessons if lesson.status == "pending"]
        self.blocked = [lesson for lesson in book.lessons if lesson.status == "blocked"]
        self.drafts = list_drafts(hive, NoFields())
        workflows = [workflow for workflow in load_workflows(hive, kinds) if not workflow.problem]
        self.workflows = [workflow for workflow in workflows if awaits_approval(hive, workflow)]
        # A run cannot go on once its workflow is edited or gone.
        current = {workflow.digest for workflow in workflows}
        self.gates = [
            Gate(run, step)
            for run, origin in RunLog(hive.state).waiting()
            if origin.digest in current
            for step in run.steps
            if (step.kind, step.outcome) == ("gate", "waiting")
        ]
        self.conflicts = len(open_conflicts(hive.stores))
        self.approvals = len([*self.pending, *self.drafts, *self.workflows, *self.gates])
