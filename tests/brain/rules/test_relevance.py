"""Which of many lessons a task or an edit is given."""

from helpers.lessons import add_rule, found_team
from hive_brain.lessons.book import Book
from hive_brain.rules.relevance import lessons_for_edit, lessons_for_task

SHELL = "Run a subprocess with an argument list."
STORAGE = "Never keep tokens in local storage."


def test_an_edit_finds_the_rule_that_its_task_did_not_name(vault):
    found_team(vault)
    for text in (SHELL, STORAGE):
        add_rule(vault, text)
    with vault.open() as hive:
        lessons = Book.of(hive).in_force(None)
        assert lessons_for_task(hive, lessons, "Convert the video") == []
        assert lessons_for_edit(hive, lessons, "", "1 + 1") == []
        for code, text in (("subprocess.call(x)", SHELL), ("localStorage.setItem(x)", STORAGE)):
            assert [lesson.text for lesson in lessons_for_edit(hive, lessons, "video", code)] == [
                text
            ]


def test_long_lessons_are_given_only_as_they_fit(vault):
    found_team(vault)
    for topic in ("oak", "elm", "ash"):
        add_rule(vault, " ".join(["Zebra", *(f"{topic}{number}" for number in range(140))]))
    with vault.open() as hive:
        lessons = Book.of(hive).in_force(None)
        assert (len(lessons), len(lessons_for_task(hive, lessons, "zebra"))) == (3, 2)
