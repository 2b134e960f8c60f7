"""What a person changes in an agent's lines."""

import itertools
import os

import pytest

from helpers.vault import git
from hive_brain.core.fields import Edit
from hive_brain.corrections.hand_fixes import look_for_fixes, note_agent_edit
from hive_brain.lessons.book import Book
from hive_brain.lessons.patterns import compile_pattern

CODE = """import os

def load(name, size):
    print("loading", name)
    total = size * 2
    print("loaded", total)
    return os.stat(name, total)
"""
LOGGED = CODE.replace("print(", "log.info(")


class Project:
    def __init__(self, hive, folder):
        self.hive, self.folder, self.ticks = hive, folder, itertools.count(1)
        folder.mkdir()

    def save(self, text, name="app.py"):
        (self.folder / name).write_bytes(text.encode())
        os.utime(self.folder / name, (0, next(self.ticks)))

    def agent_writes(self, text, name="app.py", old="", new=None):
        self.save(text, name)
        path = str(self.folder / name)
        edits = [Edit(path, old, new or text)]
        note_agent_edit(self.hive, "codex", "c1", str(self.folder), path, edits)

    def labels(self):
        return list(look_for_fixes(self.hive, str(self.folder)).values())

    def lessons(self):
        return Book.of(self.hive).lessons

    def git(self, *words):
        git(self.folder, *words)


@pytest.fixture
def project(vault, tmp_path):
    with vault.open() as hive:
        yield Project(hive, tmp_path / "project")


def test_a_substitution_in_two_places_is_a_pending_lesson_with_a_check(project):
    project.agent_writes(CODE)
    project.save(LOGGED)
    assert project.labels() == ["rule"]
    assert project.labels() == []
    (lesson,) = project.lessons()
    assert (lesson.text, lesson.status) == ("Use `log.info`, not `print`.", "pending")
    assert (lesson.file, lesson.files, lesson.agent) == ("app.py", ("*.py",), "codex")
    assert compile_pattern(lesson.pattern).search("print(1)")
    assert not compile_pattern(lesson.pattern).search("pprint(printer.print())")


def test_a_single_fix_is_a_one_off_until_it_is_made_again(project):
    for name, label in (("a.js", "one-off"), ("b.js", "rule")):
        project.agent_writes("if (a == b) go()\n", name)
        project.save("if (a === b) go()\n", name)
        assert project.labels() == [label]
    (lesson,) = project.lessons()
    assert compile_pattern(lesson.pattern).search("x == y")
    assert not compile_pattern(lesson.pattern).search("x === y")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("\ufeff" + CODE.replace('"', "'").replace("    ", "\t").replace("\n", ";\r\n"), "noise"),
        (CODE.replace("print(", "print(\n        ").replace("name)", "name,\n    )"), "noise"),
        (CODE + "\nprint(load)\n", "noise"),
        ("", "noise"),
        (CODE.replace("total", "doubled"), "one-off"),
        (CODE.replace("* 2", "* 3"), "one-off"),
        (CODE.replace('"load', '"read'), "one-off"),
    ],
)
def test_formatting_renames_and_values_make_no_lesson(project, text, label):
    for name in ("a.py", "b.py"):
        project.agent_writes(CODE, name)
        project.save(text, name)
    assert project.labels() == [label, label]
    assert not project.lessons()


def test_only_a_persons_change_to_an_agents_lines_counts(project):
    project.agent_writes(CODE, "a.py")
    project.agent_writes(LOGGED, "a.py")
    project.agent_writes(CODE, "b.py", old="import sys", new="import os")
    project.save(LOGGED, "b.py")
    assert project.labels() == ["noise"]
    assert not project.lessons()


@pytest.mark.parametrize("undoing", [("checkout", "--", "app.py"), ("stash",)])
def test_what_git_restores_is_no_fix(project, undoing):
    project.git("init")
    project.save(LOGGED)
    project.git("add", ".")
    project.git("commit", "-m", "First")
    project.agent_writes(CODE)
    project.git(*undoing)
    assert project.labels() == ["noise"]
    assert not project.lessons()


def test_a_fix_that_was_committed_still_counts(project, monkeypatch):
    project.git("init")
    project.agent_writes(CODE)
    project.save(LOGGED)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    project.git("add", ".")
    project.git("commit", "-m", "Log")
    assert project.labels() == ["rule"]


def test_credentials_are_not_kept(project):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    project.agent_writes(f'{CODE}token = "{key}"\n')
    (kept,) = project.hive.state.column("SELECT written FROM agent_lines")
    assert b"loading" in kept
    assert key.encode() not in kept


def test_git_is_asked_about_the_project_whatever_its_variables_name(project, monkeypatch, tmp_path):
    project.git("init")
    project.save(LOGGED)
    project.git("add", ".")
    project.git("commit", "-m", "First")
    project.agent_writes(CODE)
    project.git("checkout", "--", "app.py")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "another"))  # As in a git hook.
    assert project.labels() == ["noise"]
