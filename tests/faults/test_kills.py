import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from helpers.faults import Team
from helpers.vault import COMMAND, eventually
from helpers.workflows import workflow
from hive_aeon.routes import PAUSE_DUTY, RESUME_DUTY, RUN_WORKFLOW, RUNS
from hive_brain.core.daemon import find_daemon
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import UNDO
from hive_brain.service.undo import UndoRequest, undo

DIARY = "\ufeffMy own words.\r\n\r\n%% hive:begin log %%\r\n{}%% hive:end log %%\r\nAnd more."
STEPS = (
    'write_note: {path: Report.md, text: "As of {{ now }}"}',
    'write_note: {path: Diary.md, region: log, text: "{{ now }}"}',
)
# Kills itself just before the nth step that puts a note in place or clears up after that.
DYING = """
import os, signal, sys
from hive_cli.main import main
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    path = str(arguments[0]) if event in ("os.link", "os.rename", "os.remove") else ""
    if ".hive-" in path and path.startswith(os.environ["HIVE_BRAIN_VAULT"]):
        if not (left := left - 1):
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
main()
"""


def kill_within_a_write(step, *words):
    dying = subprocess.run([sys.executable, "-c", DYING, str(step), *words])
    assert dying.returncode == -signal.SIGKILL


def kill_the_daemon_at_work(team):
    vault = team.vault
    vault.cli("start")
    pid = find_daemon(vault.dirs).pid
    vault.call(RESUME_DUTY, name="Job")
    killer = threading.Timer(team.rng.uniform(0, 2.5), os.kill, (pid, signal.SIGKILL))
    killer.start()
    while killer.is_alive():
        team.edit(3)
        team.is_refused("the daemon stopped answering")
    eventually(lambda: not find_daemon(vault.dirs))


def kill_a_command(team):
    """At a random moment after it has taken the index, since start-up touches nothing."""
    team.edit(40)
    words = team.rng.choice(
        [
            ["index"],
            ["index", "--rebuild"],
            ["workflow", "run", "Job"],
            ["remember", "--type", "fact", "--content", f"Lot {team.rng.random()} is sold."],
        ]
    )
    log = team.vault.state / "index/catalog.db-wal"
    began = time.time()
    with subprocess.Popen([COMMAND, *words], stdout=subprocess.DEVNULL) as command:

        def has_begun():
            with suppress(FileNotFoundError):
                return log.stat().st_mtime > began

        eventually(lambda: command.poll() is not None or has_begun())
        time.sleep(team.rng.uniform(0, 0.15))
        command.kill()
    assert command.returncode in (0, -signal.SIGKILL)
    return command.returncode != 0


def test_kills_at_random_moments(vault, model, rng, size):
    vault.configure(embeddings="")
    team = Team(vault, rng)
    vault.write("Diary.md", DIARY.format(""))
    vault.write("Job.md", workflow(*STEPS, every="1s"))
    team.work()
    for number in range(size(4, 100)):
        if number % 2:
            eventually(lambda: kill_a_command(team))
        else:
            kill_the_daemon_at_work(team)
        before, _, after = DIARY.partition("{}")
        assert vault.read("Diary.md").startswith(before) and vault.read("Diary.md").endswith(after)
        if number % 4 == 3:  # In between, a kill meets what the last one left behind.
            vault.call(PAUSE_DUTY, name="Job")
            vault.start()
            team.check()
            vault.close()
    assert vault.call(RUN_WORKFLOW, name="Job")["outcome"] == "succeeded"
    assert all(run["interrupted"] or run["outcome"] == "succeeded" for run in vault.call(RUNS))


@pytest.mark.parametrize(
    ("step", "is_written"), [(1, False), (2, True), (3, False), (4, True)], ids=str
)
def test_a_kill_within_a_write_leaves_the_note_ours_and_undoable(vault, step, is_written):
    steps = [f"write_note: {{path: Report.md, text: {text}}}" for text in ("one", "two")]
    vault.write("Job.md", workflow(*steps))
    kill_within_a_write(step, "workflow", "run", "Job")
    text = [None, "one\n", "two\n"][(step - 1) // 2 + is_written]
    report = vault.path / "Report.md"
    assert (report.read_text() if report.exists() else None) == text
    assert vault.call(RUN_WORKFLOW, name="Job")["outcome"] == "succeeded"
    assert list(vault.path.rglob(".hive-*")) == []
    for _ in range(2):
        with suppress(HiveError):
            vault.call(UNDO)
    assert not report.exists()


def test_undo_in_a_process_that_outlived_the_killed_one_takes_back_the_last_write(vault):
    earlier = vault.remember("The bees are wintering.")
    with vault.open() as hive:
        assert hive.writer.exists(earlier["path"])
        with hive.taking_long():
            kill_within_a_write(2, "remember", "--type", "fact", "--content", "Lot 9 is sold.")
        undo(hive, UndoRequest())
    assert [file.name for file in vault.path.glob("Memories/*")] == [earlier["path"].split("/")[1]]


def test_a_killed_write_is_cleared_up_once_a_vault_that_was_away_is_back(vault):
    vault.write("Job.md", workflow("write_note: {path: Report.md, text: one}"))
    kill_within_a_write(2, "workflow", "run", "Job")
    away = vault.path.rename(vault.path.with_name("away"))
    vault.path.mkdir()
    with vault.open() as hive:
        hive.writer.recover()
    away.replace(vault.path)
    assert [note["path"] for note in vault.call(UNDO)["notes"]] == ["Report.md"]
    assert [file.name for file in vault.path.iterdir()] == ["Job.md"]
