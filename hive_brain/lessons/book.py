"""All lessons of a vault, with their true status."""

from msgspec.structs import replace

from hive_brain.core.errors import NotFoundError, UsageError
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.index.stores import lesson_notes, notes_of_type
from hive_brain.language.rules import contradicts
from hive_brain.lessons.model import IN_FORCE, Lesson, Rule
from hive_brain.lessons.note import read_versions
from hive_brain.lessons.patterns import may_share_a_file
from hive_brain.lessons.scopes import (
    ORG,
    TEAM,
    canonical_scope,
    normal_scope,
    person_scope,
    repo_scopes,
    scopes_overlap,
)
from hive_brain.lessons.team import BrokenPinsError, Owner, Team, load_team, stored_pins
from hive_brain.lessons.verify import Decisions, verify_lessons
from hive_brain.notes.model import BOOKKEEPING_TYPE, LESSON_TYPE, READINGS, fold
from hive_brain.vault.problem import Problem

_SHORTEST_ID = 4


class Book:
    """Every lesson, checked against its signatures and against the locked rules."""

    def __init__(self, hive: Hive, team: Team | None = None) -> None:
        """With a `team`, only those owners count, whatever this machine has pinned and seen."""
        self.problems: list[Problem] = []
        # For agents too, so these hold none of a note's words.
        self.alarms: list[str] = []
        self.team = team or self._pinned(hive)
        self._teams = [normal_scope(f"{TEAM}:{name}") for name in hive.settings.teams]
        self.decisions = Decisions(None if team else hive.state, self.team)
        notes = [stored.note for stored in hive.catalog.notes(lesson_notes(hive.stores))]
        versions = [version for note in notes for version in read_versions(hive.catalog, note)]
        judged = verify_lessons(versions, self.team, self.decisions)
        # What the index holds of these is not to the letter the reading that was signed.
        ambiguous = {note.path for note in notes if READINGS in note.properties}
        self._locked = [lesson for lesson in judged if lesson.status == "locked"]
        self.lessons = sorted(map(self._unless_blocked, judged), key=_in_order)
        self._sound: dict[str, list[int]] = {}
        for lesson in self.lessons:
            if lesson.status in IN_FORCE and not lesson.problem and lesson.path not in ambiguous:
                self._sound.setdefault(canonical_scope(lesson.scope), []).append(
                    key_of(lesson.path)
                )
        claim_a_lock = {version.note.path for version in versions if version.verdict == "locked"}
        # Until then a note that is missing may just not have been read.
        for lesson in self.lessons if hive.indexer.scanned.is_set() else ():
            if lesson.problem:
                self.problems.append(Problem(lesson.path, f"lesson: {lesson.problem}", "lesson"))
                last = self.decisions.last.get(lesson.id)
                if lesson.path in claim_a_lock or (last and last.verdict == "locked"):
                    self.alarms.append(_alarm(lesson))

    @classmethod
    def of(cls, hive: Hive) -> "Book":
        """The vault's book, read again only when a lesson or the pins have changed."""
        hive.wait_for_edits()
        pins = stored_pins(hive.state)
        notes = [notes_of_type(hive.stores, kind) for kind in (LESSON_TYPE, BOOKKEEPING_TYPE)]
        version = (notes, pins, hive.indexer.scanned.is_set())
        return hive.cached("lessons", version, lambda: cls(hive))

    def scopes_at(self, cwd: str | None) -> set[str]:
        """The scopes whose rules apply in this folder."""
        return {ORG, TEAM, *self._teams, person_scope(self.team.me), *repo_scopes(cwd)}

    def in_force(self, cwd: str | None) -> list[Lesson]:
        """The rules for an agent in this folder: locked ones first, then by rank."""
        scopes = self.scopes_at(cwd)
        signed = (each for each in self.lessons if each.status in IN_FORCE)
        return [each for each in signed if canonical_scope(each.scope) in scopes]

    def sound_notes(self, cwd: str | None) -> set[int]:
        """The notes that are to the letter rules in force in this folder, or with None anywhere."""
        scopes = self.scopes_at(cwd) if cwd else self._sound.keys()
        return {note for scope in scopes for note in self._sound.get(scope, ())}

    def find(self, reference: str) -> Lesson:
        """Find a lesson by its id, the end of its id, or its path."""
        wanted = fold(reference.strip())
        found = [each for each in self.lessons if wanted in (fold(each.id), fold(each.path))]
        if not found and len(wanted) >= _SHORTEST_ID:
            found = [each for each in self.lessons if fold(each.id).endswith(wanted)]
        if len(found) > 1:
            raise UsageError(f"{reference!r} fits {len(found)} lessons; give the whole id")
        if not found:
            raise NotFoundError(f"no lesson has the id {reference!r}; see `hive-brain lesson list`")
        return found[0]

    def locks_against(self, rule: Rule) -> list[Lesson]:
        """The locked rules that contradict this one, but for those that it is excused from."""
        return [lock for lock in self._locked if lock.id not in rule.despite and clash(rule, lock)]

    def may_overrule(self, signer: Owner, rule: Rule) -> bool:
        """Whether the signer owns every locked rule that this one is to hold despite."""
        return all(signer.owns(lock.scope) for lock in self._locked if lock.id in rule.despite)

    def _unless_blocked(self, lesson: Lesson) -> Lesson:
        signer = next((o for o in self.team.owners if o.name == lesson.decided_by), None)
        is_excused = not lesson.despite or (signer and self.may_overrule(signer, lesson))
        rule = lesson if is_excused else replace(lesson, despite=())
        if lesson.status in ("pending", "approved") and (locks := self.locks_against(rule)):
            return replace(lesson, status="blocked", blocked_by=tuple(lock.id for lock in locks))
        return lesson

    def _pinned(self, hive: Hive) -> Team:
        try:
            return load_team(hive.state)
        except BrokenPinsError as error:
            self.problems.append(Problem(".", str(error)))
            self.alarms.append(str(error))
            return Team()


def clash(one: Rule, other: Rule) -> bool:
    """Whether an agent could be under both, and could not obey both."""
    if one.id == other.id or not scopes_overlap(one.scope, other.scope):
        return False
    return contradicts(one.text, other.text) and may_share_a_file(one, other)


def _in_order(lesson: Lesson) -> tuple[bool, float, int, str]:
    return lesson.status != "locked", -lesson.rank, -lesson.decided, lesson.id


def _alarm(lesson: Lesson) -> str:
    if lesson.status == "locked":
        fate = "was tampered with or deleted in the vault; its signed text still holds"
    else:
        fate = "was tampered with, or no pinned owner signed it, so it is not in force"
    return f"locked rule {lesson.id} {fate} (`hive-brain status` has the fix)"
