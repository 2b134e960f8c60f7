"""The pack of rules that an agent is given."""

from typing import Annotated

from msgspec import Meta, Struct

from hive_brain.core.fields import FilePath
from hive_brain.core.text import hanging_indent
from hive_brain.hive import Hive
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import Lesson
from hive_brain.lessons.patterns import covers, project_path
from hive_brain.recall.requests import MAX_QUERY_CHARACTERS

MAX_PACK_CHARACTERS = 6000
HEADINGS = {
    "locked": "Locked team rules (signed by their owners; they hold without exception):",
    "approved": "Team lessons (corrections that an owner approved):",
}
_LEFT_OUT = "\n\n{} more approved lessons did not fit; get_team_rules finds them by task or file."


class RulesRequest(Struct, forbid_unknown_fields=True):
    cwd: FilePath | None = None
    file: FilePath | None = None
    task: Annotated[str, Meta(max_length=MAX_QUERY_CHARACTERS)] | None = None


class RulesPack(Struct):
    text: str
    rules: list[Lesson]
    # Approved lessons that apply, and for which there was no room.
    left_out: int
    # Locked rules that were tampered with or deleted. The text tells of them too.
    problems: list[str]


def rules(hive: Hive, request: RulesRequest) -> RulesPack:
    """The team rules for a folder, file or task: all locked ones, then lessons as they fit."""
    book = Book.of(hive)
    lessons = book.in_force(request.cwd)
    if request.file:
        lessons = lessons_for_file(lessons, request.cwd, request.file)
    chosen = [lesson for lesson in lessons if lesson.status == "locked"]
    approved = lessons[len(chosen) :]
    if request.task:
        from hive_brain.rules.relevance import lessons_for_task  # The ranker is slow to import.

        approved = lessons_for_task(hive, approved, request.task)
    alarms = "".join(f"\n\nWarning for the user: {alarm}." for alarm in book.alarms[:5])
    frame = f"\n\n{HEADINGS['approved']}{_LEFT_OUT.format(len(approved))}{alarms}"
    room = MAX_PACK_CHARACTERS - len(render_rules(chosen)) - len(frame)
    for lesson in approved:
        if (room := room - len(_line(lesson))) < 0:
            break
        chosen.append(lesson)
    left_out = len(approved) - sum(lesson.status == "approved" for lesson in chosen)
    text = render_rules(chosen) + (_LEFT_OUT.format(left_out) if left_out else "") + alarms
    return RulesPack(text.strip(), chosen, left_out, book.alarms)


def lessons_for_file(lessons: list[Lesson], cwd: str | None, path: str) -> list[Lesson]:
    """The lessons that apply to a file: locked ones first, and then those that name it."""
    path = project_path(cwd, path)
    covering = [lesson for lesson in lessons if covers(lesson, path)]
    return sorted(covering, key=lambda lesson: (lesson.status != "locked", not lesson.files))


def render_rules(lessons: list[Lesson]) -> str:
    """The lessons as an agent reads them, with the locked ones under a heading of their own."""
    sections = {
        heading: "".join(_line(lesson) for lesson in lessons if lesson.status == status)
        for status, heading in HEADINGS.items()
    }
    return "\n\n".join(heading + lines for heading, lines in sections.items() if lines)


def _line(lesson: Lesson) -> str:
    """A lesson as a list item.

    Further lines are indented, so that no rule can pass for a heading.
    """
    files = f" (in {', '.join(lesson.files)})" if lesson.files else ""
    return f"\n- {hanging_indent(lesson.text + files)}"
