"""What an agent is told before and after it edits files."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hive_brain.core.dates import relative
from hive_brain.core.fields import Edit
from hive_brain.corrections.hand_fixes import note_agent_edit
from hive_brain.hooks import other_editors
from hive_brain.hooks.call import HookCall, fingerprint, paragraphs
from hive_brain.hooks.requests import HookReply
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import Lesson
from hive_brain.lessons.patterns import project_path
from hive_brain.projects.files import text_at
from hive_brain.projects.names import repository_root
from hive_brain.rules.checks import Violation, record_blocked, violations
from hive_brain.rules.pack import lessons_for_file, render_rules
from hive_brain.rules.relevance import lessons_for_edit

# By then a rule is far back in the agent's context.
_REMIND_SECONDS = 1800
_MOST_LESSONS = _MOST_LINES = 10


class FileVersions(NamedTuple):
    """One file before and after. If the edits do not fit the disk, only their own text."""

    path: str
    before: str
    after: str
    is_whole: bool


class _EditedFile:
    """One file of a tool call, with the rules for it and the violations of them."""

    def __init__(self, call: HookCall, book: Book, edits: tuple[Edit, ...]) -> None:
        self.edits = edits
        self.path = edits[0].path
        self.shared_name = other_editors.shared_name(call.hive, self.path)
        # The agent may have been started above the repository, or in another.
        cwd = repository_root(os.path.dirname(self.path)) or call.event.cwd
        self.lessons = lessons_for_file(book.in_force(cwd), cwd, self.path)
        self._change = file_versions(edits, is_made=call.event.event == "after-edit")
        self.introduced, self.kept = split_violations(self.lessons, cwd, self._change)
        self._fingerprint = fingerprint(edits)

    def violation_key(self, violation: Violation) -> object:
        """What identifies a violation in the record of what was told."""
        return self._fingerprint, violation.lesson, violation.line

    def describe(self, violation: Violation) -> str:
        line = f":{violation.line}" if self._change.is_whole else ""
        kind = "locked rule" if violation.is_locked else "team lesson"
        owner = f" (set by {violation.owner})" if violation.owner else ""
        fix = f"\n  Fix: {violation.fix}" if violation.fix else ""
        return (
            f"- {violation.path}{line} `{violation.found}` breaks a {kind}{owner}: "
            f"{violation.rule}{fix}"
        )


def on_edit(call: HookCall) -> HookReply:
    """Deny an edit that breaks a locked rule; else tell of violations, other editors and rules."""
    event = call.event
    if not event.edits:
        return HookReply()
    book = Book.of(call.hive)
    files = [
        _EditedFile(call, book, tuple(edit for edit in event.edits if edit.path == path))
        for path in dict.fromkeys(edit.path for edit in event.edits)
    ]
    if event.event == "after-edit":
        _record_edits(call, files)
    elif denial := _denial(call, files):
        return HookReply(deny=denial)
    else:
        # Once a whole file is replaced, nothing else shows which violations it had.
        for file in files:
            call.told.take_new(file.kept, file.violation_key, within=0)
    if not event.takes_context:
        return HookReply()
    told = _violations(call, files), _collisions(call, files), _reminder(call, files)
    return HookReply(paragraphs(*told, _related(call, files[0])))


def lesson_key(lesson: Lesson) -> object:
    """What identifies a lesson in the record of what was told. A new decision makes it new."""
    return lesson.id, lesson.decided


def file_versions(edits: Sequence[Edit], *, is_made: bool) -> FileVersions:
    """The file's text before and after these edits. `is_made` says that the disk has them.

    It is the whole text, since a pattern may match across the edge of what is replaced.
    """
    path = edits[0].path
    disk = _with_lf(text_at(os.path.realpath(path)) or "")
    pairs = [(_with_lf(edit.old), _with_lf(edit.new)) for edit in edits]
    text = disk
    for old, new in reversed(pairs) if is_made else pairs:
        present, wanted = (new, old) if is_made else (old, new)
        if not old and len(edits) == 1:
            return (
                FileVersions(path, "", new or disk, True)
                if is_made
                else FileVersions(path, disk, new, True)
            )
        if not present or present not in text:
            olds, news = zip(*pairs, strict=True)
            return FileVersions(path, "\n".join(olds), "\n".join(news), False)
        text = text.replace(present, wanted, 1)
    return FileVersions(path, text, disk, True) if is_made else FileVersions(path, disk, text, True)


def split_violations(
    lessons: list[Lesson], cwd: str, change: FileVersions
) -> tuple[list[Violation], list[Violation]]:
    """The violations that a change introduces, and those that the file had before."""
    if not (found := violations(lessons, cwd, change.path, change.after)):
        return [], []
    broken = {violation.lesson for violation in found}
    earlier = violations([it for it in lessons if it.id in broken], cwd, change.path, change.before)
    had = Counter((violation.lesson, violation.found) for violation in earlier)
    introduced: list[Violation] = []
    kept: list[Violation] = []
    for violation in found:
        had[key := (violation.lesson, violation.found)] -= 1
        (kept if had[key] >= 0 else introduced).append(violation)
    return introduced, kept


def _denial(call: HookCall, files: list[_EditedFile]) -> str:
    """Why the edit is denied, or nothing. It is given every time, or a retry would get through."""
    broken = [(file, it) for file in files for it in file.introduced if it.is_locked]
    if broken and call.is_first_firing():
        call.afterwards(record_blocked, [it for _, it in broken], call.event.agent)
        for path, lesson in dict.fromkeys((it.path, it.lesson) for _, it in broken):
            call.hive.feed.publish("denied", f"Denied {call.event.agent}'s edit of {path}", lesson)
    return _listed("hive-brain stopped this edit:", [file.describe(it) for file, it in broken])


def _record_edits(call: HookCall, files: list[_EditedFile]) -> None:
    if not call.is_first_firing():
        return
    event = call.event
    for file in files:
        other_editors.record_touch(call.hive, file.shared_name, call.told.conversation, event.agent)
        call.hive.feed.publish("agent", f"{event.agent} edited {file.shared_name[1]}")
        call.afterwards(
            note_agent_edit, event.agent, event.conversation, event.cwd, file.path, file.edits
        )
    call.afterwards(other_editors.write_presence_note)


def _violations(call: HookCall, files: list[_EditedFile]) -> str:
    """Tell of the rules that the edit newly breaks."""
    lines = [
        file.describe(violation)
        for file in files
        for violation in call.told.take_new(
            file.introduced, file.violation_key, within=_REMIND_SECONDS
        )
    ]
    return _listed("This edit goes against the team's rules:", lines)


def _collisions(call: HookCall, files: list[_EditedFile]) -> str:
    """Warn of other agents that have lately edited these files."""
    lines = []
    for file in files:
        name = file.shared_name
        others = other_editors.touches_by_others(call.hive, name, call.told.conversation)
        lines += [
            f"- {name[1]} was edited by {touch.who()} {relative(min(touch.at, time.time()))}."
            for touch in call.told.take_new(
                others,
                lambda touch: (touch.project, touch.path, touch.conversation),
                within=other_editors.WINDOW_SECONDS,
            )
        ]
    return _listed("Warning: another agent is at work here, so your changes may collide.", lines)


def _reminder(call: HookCall, files: list[_EditedFile]) -> str:
    """Repeat the locked rules, and the lessons that name these files."""
    lessons: list[Lesson] = []
    for file in files:
        lessons += [lesson for lesson in file.lessons if lesson.status == "locked"]
        named = [lesson for lesson in file.lessons if lesson.status != "locked" and lesson.files]
        lessons += named[:_MOST_LESSONS]
    return render_rules(
        call.told.take_new(
            lessons, lambda it: ("at an edit", it.id, it.decided), within=_REMIND_SECONDS
        )
    )


def _related(call: HookCall, file: _EditedFile) -> str:
    """Lessons that did not fit the start pack, found by what the agent is writing."""
    general = [it for it in file.lessons if it.status != "locked" and not it.files]
    if call.told.has_had_all(general, lesson_key):
        return ""
    code = " ".join(edit.new for edit in file.edits)
    found = lessons_for_edit(call.hive, general, project_path(call.event.cwd, file.path), code)
    return render_rules(call.told.take_new(found, lesson_key))


def _listed(heading: str, lines: list[str]) -> str:
    lines = list(dict.fromkeys(lines))
    more = len(lines) - _MOST_LINES
    shown = [*lines[:_MOST_LINES], f"- and {more} more"] if more > 0 else lines
    return "\n".join([heading, *shown]) if lines else ""


def _with_lf(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")
