"""Works out each lesson's status, from its note and the signatures seen on this machine."""

from typing import get_args

import msgspec
from msgspec.structs import asdict, replace

from hive_brain.core.database import Database
from hive_brain.lessons.model import IN_FORCE, Decision, Lesson, Verdict, wilson_lower_bound
from hive_brain.lessons.note import LessonVersion
from hive_brain.lessons.team import Team

_FIX_A_LOCK = "`hive-brain lesson restore {0}` puts it back, `lesson reject {0}` retires it"
_decode = msgspec.json.Decoder(Decision).decode


class Decisions:
    """The last decision on each lesson. With it a lock outlives its note, and an old approval
    that is copied back counts for nothing."""

    def __init__(self, state: Database | None, team: Team) -> None:
        """Load the decisions. With no `state`, nothing is known beforehand or kept afterwards."""
        self._state = state
        self._team = team
        rows = state.rows("SELECT lesson, path, decision FROM decisions") if state else []
        self.paths: dict[str, str] = {lesson: path for lesson, path, _ in rows}
        self.last = {lesson: _decode(decision) for lesson, _, decision in rows}
        self._new: list[str] = []

    def admits(self, decision: Decision) -> bool:
        """Whether a decision is genuine and, if it replaces one, by someone who may."""
        if not (signer := self._team.signer_of(decision)):
            return False
        last = self.last.get(decision.rule.id)
        if not last or not self._team.signer_of(last):
            return True
        return decision.serial > last.serial and signer.owns(last.rule.scope)

    def add_signed(self, version: LessonVersion) -> None:
        """Add a note's genuine decisions. A merge may have left it the status of only one."""
        identifier, others = version.lesson.id, get_args(Verdict) * (len(version.signatures) > 1)
        decisions = [
            d for verdict in {version.verdict, *others} for d in version.decisions(verdict)
        ]
        for decision in sorted(decisions, key=lambda each: (each.serial, each.signature)):
            last = self.last.get(identifier)
            if not (last and last.signature == decision.signature) and self.admits(decision):
                self.last[identifier], self.paths[identifier] = decision, version.note.path
                self._new.append(identifier)

    def save(self) -> None:
        """Store the decisions that were added."""
        if self._state and self._new:
            rows = [(n, self.paths[n], msgspec.json.encode(self.last[n])) for n in self._new]
            with self._state.transaction() as connection:
                connection.executemany("REPLACE INTO decisions VALUES (?, ?, ?)", rows)


def verify_lessons(versions: list[LessonVersion], team: Team, decisions: Decisions) -> list[Lesson]:
    """A lesson for each id, and for each lock whose note is gone. None is blocked yet."""
    for version in versions:
        decisions.add_signed(version)
    decisions.save()

    def is_signed(version: LessonVersion) -> bool:
        return decisions.last.get(version.lesson.id) in version.decisions(version.verdict)

    lessons: dict[str, Lesson] = {}
    # Of a note's copies and sides, the one that matches the last signature is the lesson.
    for version in sorted(
        versions, key=lambda v: (not is_signed(v), len(v.note.path), v.note.path)
    ):
        if (identifier := version.lesson.id) not in lessons:
            lessons[identifier] = _verify(version, decisions.last.get(identifier), team)
    for identifier, last in decisions.last.items():
        if identifier not in lessons and last.verdict == "locked":
            path, rank = decisions.paths[identifier], wilson_lower_bound(1, 0)
            gone = Lesson(**asdict(last.rule), path=path, status="pending", rank=rank)
            lessons[identifier] = _still_locked(gone, last, team, "was deleted or excluded")
    return [replace(each, approvers=team.approvers(each.scope)) for each in lessons.values()]


def _verify(version: LessonVersion, last: Decision | None, team: Team) -> Lesson:
    """The lesson with the status that its signatures support, and any problem with its note."""
    lesson, verdict = version.lesson, version.verdict
    signer = team.signer_of(last) if last else None
    claims = version.decisions(verdict)
    if last and last.verdict == "locked" and (last not in claims or not signer):
        return _still_locked(lesson, last, team, "was edited")
    if last and signer:
        lesson = replace(lesson, decided=last.serial)
        is_unchanged = (lesson.text, lesson.scope) == (last.rule.text, last.rule.scope)
        # Of two verdicts on one text, a person who merged them may have kept the earlier.
        was_signed = lesson.as_rule() == last.rule and verdict in IN_FORCE
        stands = last in claims or (was_signed and any(map(team.signer_of, claims)))
        if stands or (last.verdict == "rejected" and is_unchanged):
            return replace(lesson, status=last.verdict, decided_by=signer.name)
        if last.verdict == verdict == "approved" and was_signed:
            fix = f"`hive-brain lesson restore {lesson.id}` puts it back"
            return replace(lesson, problem=f"its signature is gone from the vault; {fix}")
        if last.verdict == "approved":
            fix = f"`hive-brain lesson approve {lesson.id}` approves it as it is now"
            return replace(lesson, problem=f"edited since its approval, which is void; {fix}")
    if verdict == "rejected":  # That serves nothing to anyone, so it needs no proof.
        return replace(lesson, status="rejected")
    if claims:
        problem = f"{verdict}, but edited since or not signed by a pinned owner of {lesson.scope}"
        return replace(lesson, problem=f"{problem}; see `hive-brain team list`")
    if verdict:
        fix = f"`hive-brain lesson approve {lesson.id}` does"
        return replace(lesson, problem=f"editing `status` approves nothing; {fix}")
    return lesson


def _still_locked(lesson: Lesson, lock: Decision, team: Team, fate: str) -> Lesson:
    """The lesson as it was locked, though its note has changed or gone."""
    if not (signer := team.signer_of(lock)):
        problem = "locked by someone who is no longer a pinned owner; lock it again or reject it"
        return replace(lesson, decided=lock.serial, problem=problem)
    fix = _FIX_A_LOCK.format(lesson.id)
    return replace(
        lesson,
        **asdict(lock.rule),
        status="locked",
        decided_by=signer.name,
        decided=lock.serial,
        problem=f"this locked rule's note {fate}, and the signed text still holds; {fix}",
    )
