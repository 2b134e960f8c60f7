"""Finds where files break the rules that carry a pattern."""

import os
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from hive_brain.core.database import Database
from hive_brain.core.errors import HiveError, NotFoundError
from hive_brain.core.fields import FilePath
from hive_brain.core.secrets import concealed
from hive_brain.hive import Hive
from hive_brain.lessons.book import Book
from hive_brain.lessons.model import Lesson
from hive_brain.lessons.patterns import compile_pattern, covers, project_path
from hive_brain.lessons.team import Owner, Team
from hive_brain.notes.lesson import is_lesson_file
from hive_brain.projects.files import files_under, listed_by_git, text_at
from hive_brain.projects.names import repository_root

_MOST_IN_A_FILE = 100
_SHOWN_CHARACTERS = 200


class Violation(Struct, frozen=True):
    lesson: str
    rule: str
    is_locked: bool
    owner: str | None
    fix: str | None
    # From the root of the repository.
    path: str
    line: int
    # The line that matched.
    found: str


class CheckRequest(Struct, forbid_unknown_fields=True):
    cwd: FilePath
    # Files or folders. With none: all under `cwd` that git does not ignore.
    files: tuple[FilePath, ...] = ()
    # For a machine that has no pins, such as CI.
    owners: tuple[Owner, ...] | None = None
    # Whose work this stops, for `why`. With None it is only a look.
    by: str | None = None


class Checked(Struct):
    files: int
    rules: int
    violations: list[Violation]
    # Locked rules that were tampered with, or cannot be verified.
    problems: list[str]


def violations(
    lessons: list[Lesson], cwd: str | None, path: str, text: str, most: int | None = None
) -> list[Violation]:
    """The lines of a text that break rules, in order: each once for a rule, and `most` for it."""
    path, data = project_path(cwd, path), text.replace("\r\n", "\n").encode(errors="replace")
    found = [
        Violation(
            each.id, each.text, each.status == "locked", each.decided_by, each.fix, path, *where
        )
        for each in lessons
        if each.pattern and covers(each, path)
        for where in islice(_matching_lines(each.pattern, data), most)
    ]
    return sorted(found, key=lambda violation: violation.line)


def record_blocked(hive: Hive, found: list[Violation], by: str) -> None:
    """Keep, for `why`, that these violations stopped someone's work."""
    rows = [(each.lesson, each.path, each.found, by, time.time()) for each in found]
    with hive.state.transaction() as connection:
        connection.executemany("REPLACE INTO stopped VALUES (?, ?, ?, ?, ?)", rows)


def last_blocked(state: Database, lesson: str, limit: int) -> list[tuple[str, str, str, float]]:
    """What a rule has blocked, newest first: the path, the text found, its author and the time."""
    sql = "SELECT path, found, author, stopped FROM stopped WHERE lesson = ?"
    return state.rows(f"{sql} ORDER BY stopped DESC LIMIT ?", lesson, limit)


def check_files(hive: Hive, request: CheckRequest) -> Checked:
    """The lines of a project's files that break the rules in force there."""
    hive.wait_until_current(for_lessons=True)
    book = Book.of(hive) if request.owners is None else Book(hive, Team(request.owners))
    if book.problems and not book.team.owners:
        raise HiveError(
            "the vault has rules but no owner is pinned here, so none can be checked: "
            "run `hive-brain team init`, or pass --owners"
        )
    lessons = [lesson for lesson in book.in_force(request.cwd) if lesson.pattern]
    paths = [path for name in request.files or (".",) for path in _files(request.cwd, name)]
    found, count = [], 0
    for path in dict.fromkeys(paths):
        # A rule's own note spells out what it forbids.
        if (text := text_at(path)) is not None and not is_lesson_file(text):
            found += violations(lessons, request.cwd, path, text, _MOST_IN_A_FILE)
            count += 1
    if found and request.by:
        record_blocked(hive, found, request.by)
    return Checked(count, len(lessons), found, book.alarms)


def _files(cwd: str, name: str) -> list[str]:
    path = os.path.normpath(os.path.join(cwd, name))
    if not os.path.lexists(path):
        raise NotFoundError(f"{name} does not exist; name files or folders to check")
    if not os.path.isdir(path):
        return [path]
    if not repository_root(path):
        return list(map(str, files_under(Path(path))))
    try:
        return [os.path.join(path, name) for name in listed_by_git(path)]
    except OSError as error:
        raise HiveError(f"git cannot list {path}: name the files to check") from error


def _matching_lines(pattern: str, data: bytes) -> Iterator[tuple[int, str]]:
    line, position = 1, 0
    while position < len(data) and (match := compile_pattern(pattern).search(data, position)):
        start = data.rfind(b"\n", 0, match.start()) + 1
        end = data.find(b"\n", match.start()) + 1 or len(data)
        line += data.count(b"\n", position, start)
        yield line, concealed(data[start:end].decode().strip())[:_SHOWN_CHARACTERS]
        line, position = line + 1, end
