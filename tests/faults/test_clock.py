"""The wall clock jumps under a running daemon. Its timers and the disk's times do not."""

import os
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from helpers.faults import Team, lacking
from helpers.vault import eventually
from helpers.workflows import workflow
from hive_aeon.routes import PAUSE_DUTY, RUN_WORKFLOW, RUNS

STEP = "recall: {query: walrus}"
DAY = 86_400


@pytest.fixture
def clock(vault, tmp_path):
    """Starts a daemon, and gives the function that sets its clock off by so many seconds."""
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    if not library:
        lacking("libfaketime: install Debian's `faketime`")
    offset = tmp_path / "offset"

    def jump(seconds):
        (tmp_path / "next").write_text(f"{seconds:+.0f}")
        (tmp_path / "next").replace(offset)

    jump(0)
    faked = {"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(offset)}
    # libfaketime 0.9.10 fails the call with which Python 3.11 sleeps.
    sleep = "import select, time\ntime.sleep = lambda seconds: select.select([], [], [], seconds)"
    (tmp_path / "sitecustomize.py").write_text(sleep)
    faked["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])
    switches = ("FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT")
    vault.start(env=faked | dict.fromkeys(switches, "1"))
    return jump


def count(vault, name):
    return len(vault.call(RUNS, name=name))


def ticks(vault):
    """Waits for two more runs of a duty that is due each second."""
    before = count(vault, "Tick")
    return eventually(lambda: count(vault, "Tick") >= before + 2)


def test_duties_and_recall_go_on_when_the_clock_jumps(vault, rng, clock):
    team = Team(vault, rng)
    later = datetime.now(UTC) + timedelta(hours=12)
    daily = f'"{later.minute} {later.hour} * * *"'
    vault.write("Daily.md", workflow(STEP, schedule=daily, timezone="UTC"))
    vault.write("Follower.md", workflow(STEP, after="Daily"))
    vault.write("Tick.md", workflow(STEP, every="1s"))
    eventually(lambda: "Tick.md" in vault.found("tick"))
    assert ticks(vault)
    team.work()

    clock(40 * DAY)  # Forty missed runs are made up by one.
    eventually(lambda: count(vault, "Follower"))
    team.edit(10)
    team.work()
    assert ticks(vault) and count(vault, "Daily") == 1

    clock(-400 * DAY)  # Nothing waits for the clock to come round again.
    team.edit(10)
    team.work()
    assert ticks(vault) and count(vault, "Follower") == 1
    vault.call(RUN_WORKFLOW, name="Daily")
    eventually(lambda: count(vault, "Follower") == 2)
    clock(-399 * DAY)
    eventually(lambda: count(vault, "Daily") == 3)

    vault.call(PAUSE_DUTY, name="Tick")
    clock(0)
    team.check()


def test_a_run_that_falls_due_while_the_vault_is_away_is_made_up(vault, clock, tmp_path):
    vault.write("Weekly.md", workflow(STEP, every="7d"))
    vault.write("Tick.md", workflow(STEP, every="1s"))
    eventually(lambda: "Tick.md" in vault.found("tick"))
    assert ticks(vault)
    vault.path.rename(tmp_path / "away")
    eventually(lambda: vault.status()["vault_missing"])
    clock(8 * DAY)
    time.sleep(1.5)  # Nothing shows that it has fallen due.
    assert count(vault, "Weekly") == 0
    (tmp_path / "away").rename(vault.path)
    assert eventually(lambda: count(vault, "Weekly")) == 1


def test_a_small_step_back_does_not_repeat_a_scheduled_run(vault, clock):
    due = (datetime.now(UTC) + timedelta(hours=1)).replace(second=0)
    vault.write("Daily.md", workflow(STEP, schedule=f'"{due:%M %H} * * *"', timezone="UTC"))
    vault.write("Tick.md", workflow(STEP, every="1s"))
    eventually(lambda: "Tick.md" in vault.found("tick"))
    for offset in (60, -60, 60):
        assert ticks(vault)
        clock((due - datetime.now(UTC)).total_seconds() + offset)
        eventually(lambda: count(vault, "Daily"))
    assert ticks(vault) and count(vault, "Daily") == 1
