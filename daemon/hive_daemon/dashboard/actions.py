"""What the dashboard's buttons do. Approving takes the passphrase, as it does on a terminal."""

from msgspec import Struct
from msgspec.structs import asdict, replace

from hive_aeon import routes as aeon
from hive_aeon.runs import approvals
from hive_aeon.runs.records import Run
from hive_aeon.service.workflows import RunReference, resume_run
from hive_aeon.skills.drafts import accept, find_draft
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import find_workflow
from hive_brain.core import routes as core
from hive_brain.core.errors import HiveError
from hive_brain.core.fields import NoFields
from hive_brain.hive import Hive
from hive_brain.lessons.book import Book
from hive_brain.lessons.keys import Signer, unlock_key
from hive_brain.lessons.model import Lesson, Rule, Verdict
from hive_brain.lessons.signing import refuse_unsignable, sign
from hive_brain.rules.decide import DecideRequest, decide
from hive_brain.service.operations import Operation


class WithPassphrase(Struct, kw_only=True, forbid_unknown_fields=True):
    """A request that only a person can make."""

    passphrase: str


class LessonDecision(WithPassphrase):
    # As the page showed it.
    rule: Rule
    verdict: Verdict


class WorkflowApproval(WithPassphrase):
    name: str
    # Of what the page showed.
    digest: str


class DraftAcceptance(WithPassphrase):
    name: str
    # As the page showed it.
    text: str


class GatePass(WithPassphrase):
    run: str
    position: str


def decide_lesson(hive: Hive, request: LessonDecision) -> list[Lesson]:
    book = Book.of(hive)
    lesson = replace(book.find(request.rule.id), **asdict(request.rule))
    refuse_unsignable(lesson, request.verdict, book.team)
    decision = sign(lesson, request.verdict, _unlock_own_key(hive, request))
    return decide(hive, DecideRequest((decision,)))


def approve_workflow(hive: Hive, request: WorkflowApproval) -> NoFields:
    _unlock_own_key(hive, request)
    if (workflow := find_workflow(hive, KINDS, request.name)).digest != request.digest:
        raise HiveError(f"{workflow.name} was edited meanwhile: look at it again")
    approvals.approve(hive.state, workflow)
    return NoFields()


def accept_draft(hive: Hive, request: DraftAcceptance) -> str:
    _unlock_own_key(hive, request)
    if (draft := find_draft(hive, request.name)).text != request.text:
        raise HiveError(f"{draft.name} has changed meanwhile: look at it again")
    return accept(hive, draft)


def pass_gate(hive: Hive, request: GatePass) -> Run:
    _unlock_own_key(hive, request)
    approvals.pass_gate(hive.state, request.run, request.position)
    return resume_run(hive, RunReference(request.run))


def _unlock_own_key(hive: Hive, request: WithPassphrase) -> Signer:
    """Opens the person's key. Raises if the passphrase is wrong, or the key is not pinned."""
    (team := Book.of(hive).team).require_owners()
    team.require_own_key(signer := unlock_key(hive.dirs.home, request.passphrase))
    return signer


_FROM_THE_API = {
    "evolve": core.EVOLVE,
    "forget": core.FORGET,
    "forget-conversation": core.FORGET_CONVERSATION,
    "resolve": core.RESOLVE,
    "undo": core.UNDO,
    "restore": core.RESTORE,
    "dismiss-draft": aeon.DISMISS_DRAFT,
    "run": aeon.RUN_WORKFLOW,
    "resume-run": aeon.RESUME_RUN,
    "pause": aeon.PAUSE_DUTY,
    "resume": aeon.RESUME_DUTY,
}
ACTIONS = {name: Operation.at(route) for name, route in _FROM_THE_API.items()} | {
    "decide-lesson": Operation(decide_lesson),
    "approve-workflow": Operation(approve_workflow),
    "accept-draft": Operation(accept_draft),
    "pass-gate": Operation(pass_gate),
}
