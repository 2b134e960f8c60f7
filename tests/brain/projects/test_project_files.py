import random
import shutil

import pytest

from helpers.vault import git, repository
from hive_brain.projects.files import files_under, listed_by_git, not_ignored

NESTED = {
    ".gitignore": "*.log\nbuild/\n/top.txt\n",
    "web/.gitignore": "!keep.log\n!build/\nlocal.txt\n",
    "build/.gitignore": "!a.py\n",
}
KEPT = ["local.txt", "web/build/a.py", "web/keep.log", "web/top.txt"]
IGNORED = ["a.log", "build/a.py", "top.txt", "web/a.log", "web/build/a.log", "web/x/local.txt"]


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def names(folder):
    return [str(file.relative_to(folder)) for file in files_under(folder)]


@pytest.mark.parametrize("is_repository", [True, False])
def test_the_nearest_gitignore_decides(tmp_path, is_repository):
    folder = fill(tmp_path / "oak", NESTED | dict.fromkeys(KEPT + IGNORED, ""))
    if is_repository:
        repository(folder)
    assert names(folder) == KEPT
    paths = [str(folder / name) for name in KEPT + IGNORED]
    assert not_ignored(str(folder), paths) == paths[: len(KEPT)]


def test_without_a_repository_the_listing_is_that_of_git(tmp_path):
    chance = random.Random(1)
    patterns = ["a", "/a", "a/", "b/", "*", "*/", "*.c", "a/*", "a/**", "**/b", "a/**/x.c", "b/y"]
    patterns += ["a/**/", "/*", "a/b/", "y/", "[", "?", "# y", "y ", "**", "**/"]
    folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"]
    tree = {f"{folder}{name}": "" for folder in folders for name in ("x.c", "y")}
    tracked, plain = repository(fill(tmp_path / "git", tree)), fill(tmp_path / "plain", tree)
    for _ in range(100):
        ignores = {
            f"{folder}.gitignore": "\n".join(
                chance.choice(["", "!"]) + each for each in chance.sample(patterns, 3)
            )
            for folder in ("", "a/", "a/b/")
        }
        by_git = set(listed_by_git(str(fill(tracked, ignores)))) - set(ignores)
        assert set(names(fill(plain, ignores))) == by_git, ignores


def test_in_a_repository_all_that_git_knows_counts(tmp_path):
    files = dict.fromkeys(["src/a.py", "src/b.log", "src/c.log", "src/mine", "src/gone"], "")
    folder = fill(repository(tmp_path / "oak"), files | {".gitignore": "*.log\nout/"})
    fill(folder, {".git/info/exclude": "mine", "out/doc.md": ""})
    fill(repository(folder / "src/inner"), {"d.log": "", "e": "", ".gitignore": "e"})
    git(folder, "add", "-f", "src/b.log", "src/gone")
    (folder / "src/gone").unlink()
    assert names(folder / "src") == ["a.py", "b.log", "inner/d.log"]
    assert names(folder / "out") == ["doc.md"]


def test_links_and_clutter_are_left_out_even_if_tracked(tmp_path):
    files = dict.fromkeys(["a.py", ".env", "node_modules/b.js", "src/c.py"], "")
    folder = fill(repository(tmp_path / "oak"), files)
    (folder / "link.py").symlink_to("a.py")
    git(folder, "add", ".")
    (folder / "src").symlink_to(shutil.move(folder / "src", tmp_path / "outside"))
    assert names(folder) == ["a.py"]


def test_listing_runs_no_program_of_the_repository(tmp_path):
    folder = fill(repository(tmp_path / "oak"), {"a.py": ""})
    git(folder, "add", ".")
    git(folder, "config", "core.fsmonitor", f"touch {tmp_path}/ran #")
    assert names(folder) == ["a.py"] and not (tmp_path / "ran").exists()


def test_without_git_the_ignore_files_still_hold(tmp_path, monkeypatch):
    folder = fill(repository(tmp_path / "oak"), NESTED | dict.fromkeys(KEPT + IGNORED, ""))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert names(folder) == KEPT
