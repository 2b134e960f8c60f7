"""Lists lessons, and tells who set one and what it has blocked."""

from msgspec import Struct
from msgspec.structs import asdict

from hive_brain.core.dates import local_day
from hive_brain.core.fields import Line
from hive_brain.hive import Hive
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import Lesson, LessonStatus
from hive_brain.rules.checks import last_blocked

_MOST_SHOWN = 50


class LessonReference(Struct, forbid_unknown_fields=True):
    id: Line


class LessonsRequest(Struct, forbid_unknown_fields=True):
    status: tuple[LessonStatus, ...] = ()


class Stopped(Struct):
    """An edit or a commit that a rule's pattern stopped."""

    path: str
    found: str
    by: str
    date: str


class WhyLesson(Lesson, frozen=True, kw_only=True):
    # The lessons that contradict it, if it is locked.
    blocked_lessons: list[Lesson]
    # On this machine, newest first.
    blocked_edits: list[Stopped]


def list_lessons(hive: Hive, request: LessonsRequest) -> list[Lesson]:
    """The lessons, for a person to review: locked ones first, then by rank."""
    hive.wait_until_current(for_lessons=True)
    lessons = Book.of(hive).lessons
    return [lesson for lesson in lessons if not request.status or lesson.status in request.status]


def why_lesson(hive: Hive, request: LessonReference) -> WhyLesson:
    """Who set a rule, their words, and what it has blocked."""
    hive.wait_until_current(for_lessons=True)
    book = Book.of(hive)
    lesson = book.find(request.id)
    rows = last_blocked(hive.state, lesson.id, _MOST_SHOWN)
    return WhyLesson(
        **asdict(lesson),
        blocked_lessons=[other for other in book.lessons if lesson.id in other.blocked_by],
        blocked_edits=[Stopped(path, found, by, local_day(at)) for path, found, by, at in rows],
    )
