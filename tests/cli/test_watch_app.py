"""`hive-brain watch`, driven by key presses."""

import asyncio
import os
import socket
import subprocess
import time
from queue import SimpleQueue

import pytest

from helpers.lessons import PASSPHRASE, add_rule, found_team
from helpers.vault import repository
from hive_brain.core.daemon import find_daemon
from hive_brain.core.routes import PROPOSE, WHY_LESSON
from hive_cli.watch import app as watch
from hive_cli.watch import project as planning
from hive_cli.watch.project import plan_watches
from hive_cli.watch.saves import Saves

NPM = {"pattern": r"\bnpm install", "fix": "pnpm add"}


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "oak"
    for name in ("src/deep", "node_modules/left/pad", "web/node_modules/a", "web/app"):
        (folder / name).mkdir(parents=True)
    (folder / ".gitignore").write_text("node_modules/\n*.log\n")
    return repository(folder)


class Person:
    def __init__(self, pilot):
        self.press, self._app = pilot.press, pilot.app

    @property
    def screen(self):
        strips = self._app.screen._compositor.render_strips()
        return " ".join(" ".join(strip.text for strip in strips).split())

    async def sees(self, *texts, without="\0"):
        deadline = time.monotonic() + 30
        while not all(text in self.screen for text in texts) or without in self.screen:
            assert time.monotonic() < deadline, self.screen
            await asyncio.sleep(0.05)

    async def signs(self, key, passphrase=PASSPHRASE):
        await self.press(key)
        await self.sees("passphrase")
        await self.press(*passphrase)
        assert passphrase not in self.screen
        await self.press("enter")


def watching(vault, project, scene, size=(50, 20)):
    async def play():
        async with watch.WatchApp(vault.dirs, str(project)).run_test(size=size) as pilot:
            await scene(Person(pilot))

    asyncio.run(play())


def test_here_follows_saves_and_the_feed_survives_a_restart(vault, project):
    found_team(vault)
    add_rule(vault, "Use pnpm, [bold]not[/bold] npm.", "locked", files=["*.sh"], **NPM)
    vault.start()

    async def scene(person):
        await person.sees("No file saved yet", "live", "Rules (1)")
        (project / "src/a.tmp").write_text("ls\nnpm install \x1b[31m[/x]\n")
        os.replace(project / "src/a.tmp", project / "src/a.sh")
        await person.sees("src/a.sh", "line 2 npm install \ufffd[31m[/x]", "Owner Ada", "pnpm add")
        await person.sees("[bold]not[/bold]", "1 rule for this file")
        (project / "b.txt").write_text("npm install\n")
        await person.sees("b.txt", "No rule covers it", "src/a.sh saved earlier")
        (project / "src/a.sh").write_text("pnpm add\n")
        await person.sees("Clean", without="line 2")

        await person.press("4")
        vault.write("Before.md", "One.")
        await person.sees("Before.md changed")
        port = int(find_daemon(vault.dirs).url.rpartition(":")[2])
        vault.close()
        await person.sees("daemon away")
        with socket.create_server(("127.0.0.1", port)):
            vault.start()
        vault.call(PROPOSE, text="Write tests first.")
        await person.sees("live", "Lesson proposed by Ada: Write tests", "Before.md", "Queue (1)")

    watching(vault, project, scene)


def test_the_queue_is_decided_with_the_passphrase(vault, project):
    found_team(vault)
    add_rule(vault, "Never use npm.", "locked")
    texts = ["Write tests first.", "Sort [/imports].", "Keep commits small.", "Always use npm."]
    ids = [vault.call(PROPOSE, text=text, fix=f"fix {n}")["id"] for n, text in enumerate(texts)]
    vault.start()

    def statuses():
        return [vault.call(WHY_LESSON, id=name)["status"] for name in ids]

    async def scene(person):
        await person.sees("Queue (4)")
        await person.press("a", "right", "right")
        await person.sees("Pending (3)", "Blocked (1)", "fix 0", without="passphrase")
        await person.signs("a", "qr1")
        await person.sees("does not open your key")
        await person.press("escape", "down")
        assert statuses() == ["pending", "pending", "pending", "blocked"]
        for key, left in zip("arl", (3, 2, 1), strict=True):
            await person.signs(key)
            await person.sees(f"Queue ({left})", without="passphrase")
            if key == "r":
                await person.sees("fix 0")
        assert statuses() == ["locked", "approved", "rejected", "blocked"]
        await person.press("a")
        await person.sees("is blocked", without="passphrase")
        await person.press("escape", "2")
        await person.sees("Locked (2)", "Approved (1) • Sort [/imports].")

    watching(vault, project, scene)


def test_a_lesson_edited_under_the_dialog_is_not_signed(vault, project):
    found_team(vault)
    lesson = vault.call(PROPOSE, text="Write tests first.")

    async def scene(person):
        await person.press("3")
        await person.sees("Pending (1)")
        await person.press("a")
        vault.write(lesson["path"], vault.read(lesson["path"]).replace("first.\n", "last.\n"))
        await person.press(*PASSPHRASE, "enter")
        await person.sees("edited meanwhile")

    watching(vault, project, scene, size=(120, 30))
    assert vault.call(WHY_LESSON, id=lesson["id"])["status"] == "pending"


def test_with_no_daemon_it_works_and_rests(vault, project, monkeypatch):
    found_team(vault)
    lock = add_rule(vault, "Use pnpm, not npm.", "locked", **NPM)
    (vault.path / vault.call(WHY_LESSON, id=lock)["path"]).unlink()
    calls, call = [], watch.call
    monkeypatch.setattr(watch, "call", lambda *words: calls.append(words) or call(*words))

    async def scene(person):
        await person.sees("daemon away", "Rules (1) !")
        (project / "a.sh").write_text("npm install\n")
        await person.sees("1 violation")
        made = len(calls)
        await asyncio.sleep(1.2)
        assert len(calls) == made
        await person.press("2")
        await person.sees("tampered")
        await person.press("3")
        await person.sees("Nothing waits for you")

    watching(vault, project, scene)
    assert find_daemon(vault.dirs) is None


def test_it_needs_a_terminal(vault):
    assert "terminal" in vault.cli("watch", code=1, stdin=subprocess.DEVNULL).stderr


def test_no_watch_reaches_into_an_ignored_tree(project, monkeypatch):
    plan = plan_watches(str(project))
    watches = {os.path.relpath(folder, project): is_deep for folder, is_deep in plan.watches}
    assert watches == {".": False, "src": True, "web": False, "web/app": True}
    assert plan.is_complete
    monkeypatch.setattr(planning, "MOST_FOLDERS", 2)
    plan = plan_watches(str(project))
    assert not plan.is_complete and not any(is_deep for _, is_deep in plan.watches)


def test_saves_are_seen_in_new_folders_and_not_in_ignored_files(project):
    seen, ready = SimpleQueue(), SimpleQueue()
    saves = Saves(str(project), lambda paths: [*map(seen.put, paths)], ready.put)
    saves.start()
    assert ready.get(timeout=30) == ""
    ignored = ("x.log", "node_modules/x.js", ".git/x", "src/.a.py.swp", "src/node_modules/a/x.js")
    names = set()
    for saved in ("new/er/a.py", "new/er/b.py", "src/deep/c.py"):
        for name in (*ignored, saved):
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text("x")
        while saved not in names:
            names.add(os.path.relpath(seen.get(timeout=30), project))
    saves.stop()
    assert names.isdisjoint(ignored)
