"""Turns a correction into a pending lesson, or counts it for and against those there are."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from ulid import ULID

from hive_brain.core.errors import UsageError
from hive_brain.core.fields import FilePath, Line, Lines
from hive_brain.core.secrets import mask_fields
from hive_brain.hive import Hive
from hive_brain.index.entry import key_of
from hive_brain.index.memory.bookkeeping import total
from hive_brain.index.memory.links import link_to
from hive_brain.language.rules import repeats
from hive_brain.lessons.book import Book, clash
from hive_brain.lessons.model import (
    MAX_PATTERN_CHARACTERS,
    MAX_RULE_CHARACTERS,
    Lesson,
    LessonStatus,
    Rule,
)
from hive_brain.lessons.patterns import project_path, refuse_unusable
from hive_brain.lessons.scopes import ORG, canonical_scope, read_scope
from hive_brain.lessons.writing import render_lesson
from hive_brain.memory.edits import (
    NoteChange,
    changing_memories,
    machine_properties,
    path_for,
    timestamp,
    write,
)
from hive_brain.notes.edit_properties import Value
from hive_brain.notes.memory_body import title_for
from hive_brain.notes.model import LESSONS_FOLDER
from hive_brain.vault.journal import Act

_MAX_WORDS_CHARACTERS = 2000
_MOST_NAMES = 20


class ProposeRequest(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(max_length=MAX_RULE_CHARACTERS)]
    # None: the repository of `cwd` if it has a remote, else the team.
    scope: Line | None = None
    cwd: FilePath | None = None
    # Where the correction was made.
    file: FilePath | None = None
    # None: this machine's user.
    said_by: Line | None = None
    # What they said, if the rule was reworded.
    words: str | None = None
    agent: Line | None = None
    source: Line | None = None
    files: Lines = ()
    pattern: Annotated[str, Meta(max_length=MAX_PATTERN_CHARACTERS)] | None = None
    fix: Line | None = None


class Proposed(Struct):
    id: str
    path: str
    status: LessonStatus
    outcome: Literal["created", "confirmed"]
    approvers: tuple[str, ...]
    # The locked rules that it contradicts.
    blocked_by: tuple[str, ...]
    masked: list[str]


def propose(hive: Hive, request: ProposeRequest) -> Proposed:
    """Propose a team rule. It reaches no agent until an owner approves it."""
    pattern = request.pattern
    request, masked = mask_fields(request)
    if request.pattern != pattern:
        raise UsageError("pattern: it holds what looks like a credential; match its form instead")
    act = Act.new("lesson propose")
    with changing_memories(hive, for_lessons=True), hive.writer.indexing_once():
        book = Book.of(hive)
        rule = _rule(request, book.team.me)
        refuse_unusable(rule)
        # Unless a scope was asked for, any that holds here will do.
        scopes = (
            {canonical_scope(rule.scope), ORG} if request.scope else book.scopes_at(request.cwd)
        )
        same = next((each for each in book.lessons if _repeats(rule, each, scopes)), None)
        for other in book.lessons:
            if other.status in ("pending", "approved") and other != same and clash(rule, other):
                _count(hive, other, "contradictions", "contradicted_by", rule, act)
        if same:
            _count(hive, same, "confirmations", "confirmed_by", rule, act)
        else:
            _create(hive, book, rule, request, act)
    lesson = Book.of(hive).find(same.id if same else rule.id)
    outcome: Literal["created", "confirmed"] = "confirmed" if same else "created"
    return Proposed(
        lesson.id, lesson.path, lesson.status, outcome, lesson.approvers, lesson.blocked_by, masked
    )


def _rule(request: ProposeRequest, me: str) -> Rule:
    text = "\n".join(request.text.strip().splitlines())
    pattern = request.pattern or None
    if pattern and pattern != pattern.strip():
        pattern = f"(?:{pattern})"  # A property loses the spaces around it.
    return Rule(
        id=str(ULID()),
        text=text,
        scope=read_scope(request.scope, request.cwd, request.said_by or me),
        files=tuple(filter(None, map(str.strip, request.files))),
        pattern=pattern,
        fix=" ".join((request.fix or "").split()) or None,
        said_by=request.said_by or me,
        words=" ".join((request.words or text).split())[:_MAX_WORDS_CHARACTERS],
    )


def _repeats(rule: Rule, lesson: Lesson, scopes: set[str]) -> bool:
    """Whether a proposed rule only says again what a lesson in one of these scopes says."""
    adds_nothing = rule.files in ((), lesson.files) and rule.pattern in (None, lesson.pattern)
    return (
        canonical_scope(lesson.scope) in scopes and adds_nothing and repeats(rule.text, lesson.text)
    )


def _count(hive: Hive, lesson: Lesson, counter: str, names: str, rule: Rule, act: Act) -> None:
    """Add one to a lesson's `counter`, and whoever said the rule to its list `names`."""
    for stored in hive.catalog.notes([key_of(lesson.path)]):  # A lock may have lost its note.
        change = NoteChange(hive, stored.note, lesson.id)
        people = change.added(names, [rule.said_by or ""])[:_MOST_NAMES]
        write(
            hive.writer,
            change.edits({}, {counter: total(change.own_lines, counter) + 1, names: people}),
            act,
        )


def _create(hive: Hive, book: Book, rule: Rule, request: ProposeRequest, act: Act) -> None:
    locks = book.locks_against(rule)
    more: dict[str, Value] = {
        "status": "blocked" if locks else "pending",
        "blocked_by": [link_to(lock.path) for lock in locks],
        "approvers": list(book.team.approvers(rule.scope)) or [f"an owner of {rule.scope}"],
        "file": project_path(request.cwd, request.file) if request.file else None,
        "agent": request.agent or None,
        "source": request.source or None,
        "created": timestamp(),
        "confirmations": 1,
        **machine_properties(hive),
    }
    path = path_for(hive, LESSONS_FOLDER, title_for(rule.text), rule.id)
    hive.writer.create(path, render_lesson(rule, more), act, is_unique=True)
