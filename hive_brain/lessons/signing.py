"""A person's side of a decision. It is signed where the passphrase is typed, and only then sent."""

import time

from msgspec.structs import replace

from hive_brain.core.errors import HiveError
from hive_brain.lessons.keys import Signer
from hive_brain.lessons.model import Decision, Lesson, Verdict
from hive_brain.lessons.patterns import refuse_unusable
from hive_brain.lessons.team import Team


def without_unsigned_exceptions(lesson: Lesson) -> Lesson:
    """The lesson to sign, less any exception to a lock that no approval covers.

    Such an exception is only the note's own claim.
    """
    is_approved = lesson.decided_by and lesson.status != "rejected"
    return replace(lesson, despite=()) if lesson.despite and not is_approved else lesson


def refuse_unsignable(lesson: Lesson, verdict: Verdict, team: Team) -> None:
    """Raise HiveError for a decision that would be refused, before the passphrase is asked for."""
    team.require_owners()
    if not team.owners[0].owns(lesson.scope):
        owners = " or ".join(team.approvers(lesson.scope)) or "its owner"
        raise HiveError(f"you do not own {lesson.scope}: ask {owners}")
    if verdict != "rejected":
        refuse_unusable(lesson)
        refuse_contradiction(lesson.id, [n for n in lesson.blocked_by if n not in lesson.despite])


def refuse_contradiction(lesson: str, locks: list[str]) -> None:
    """Raise HiveError if there are locked rules that the lesson contradicts."""
    if locks:
        raise HiveError(
            f"lesson {lesson} is blocked, as it contradicts the locked rule {locks[0]}: "
            f"reject one of them, or pass --despite {locks[0]} if both can hold"
        )


def sign(lesson: Lesson, verdict: Verdict, signer: Signer) -> Decision:
    """Make a signed decision on a lesson, later than any before it."""
    # The last decision may have been made by a clock that runs ahead.
    serial = max(int(time.time() * 1000), lesson.decided + 1)
    decision = Decision(lesson.as_rule(), verdict, serial)
    return replace(decision, signature=signer.sign(decision.message()))
