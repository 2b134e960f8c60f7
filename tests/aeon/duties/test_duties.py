import os
import signal
import socket
import time

import pytest

from helpers.vault import eventually
from helpers.workflows import approve, hold, holders, python, tally, workflow
from hive_aeon.routes import DUTIES, RUN_WORKFLOW, RUNS
from hive_brain.core.errors import HiveError

STAMP = "write_note: {path: 'Inbox/%s.md', region: r, text: '{{ changed }} {{ now }}'}"


def runs(vault, name):
    return vault.call(RUNS, name=name)


def let_the_loop_turn(vault):
    """Until a duty that was saved just now has run twice, so that others had their chance."""
    before = len(runs(vault, "Clock"))
    clock = vault.write("Clock.md", workflow("recall: x", every="1s"))
    eventually(lambda: len(runs(vault, "Clock")) >= before + 2)
    clock.unlink()


def test_a_change_sets_a_duty_off_but_its_own_writes_do_not(vault):
    vault.write("Inbox/Old.md", "old")
    vault.write("Duty.md", workflow(STAMP % "Log", on_change="Inbox/**"))
    vault.start()
    vault.write("Other.md", "not watched")
    vault.cli("index", "--rebuild")
    let_the_loop_turn(vault)
    assert runs(vault, "Duty") == []
    vault.write("Inbox/New.md", "new")
    let_the_loop_turn(vault)
    assert [run["trigger"] for run in runs(vault, "Duty")] == ["on_change"]
    assert "['Inbox/New.md']" in vault.read("Inbox/Log.md")
    vault.write("Inbox/Log.md", vault.read("Inbox/Log.md") + "A person's line.")
    eventually(lambda: "['Inbox/Log.md']" in vault.read("Inbox/Log.md"))
    (vault.path / "Inbox/Old.md").unlink()
    eventually(lambda: "['Inbox/Old.md']" in vault.read("Inbox/Log.md"))
    vault.write("Trip/Plan.md", "Made elsewhere.").parent.rename(vault.path / "Inbox/Trip")
    eventually(lambda: "['Inbox/Trip/Plan.md']" in vault.read("Inbox/Log.md"))
    vault.cli("stop")
    vault.write("Inbox/Offline.md", "while no daemon ran")
    vault.start()
    eventually(lambda: "['Inbox/Offline.md']" in vault.read("Inbox/Log.md"))


def test_duties_do_not_set_each_other_off_for_ever(vault):
    append = python("open('A/out.md', 'a').write('x')")
    vault.write("Ping.md", workflow(STAMP % "Ping", on_change="A/*.md"))
    vault.write("Pong.md", workflow(f"run: {append}", on_change="[Inbox/*.md, A/out.md]"))
    approve(vault, "Pong")
    vault.start()
    let_the_loop_turn(vault)
    vault.write("A/in.md", "go")
    eventually(lambda: runs(vault, "Pong"))
    let_the_loop_turn(vault)
    assert (len(runs(vault, "Ping")), vault.read("A/out.md")) == (1, "x")


def test_after_follows_successes_and_stops_at_a_circle(vault):
    vault.write("First.md", workflow("recall: x", after="Second"))
    vault.write("Second.md", workflow("recall: x", after="[[First]]"))
    vault.write("Broken.md", workflow("write_note: {path: /a.md, text: a}"))
    vault.write("Never.md", workflow("recall: x", after="Broken"))
    vault.start()
    for name in ("Broken", "First"):
        vault.call(RUN_WORKFLOW, name=name)
    let_the_loop_turn(vault)
    assert [len(runs(vault, name)) for name in ("First", "Second", "Never")] == [1, 1, 0]


def test_three_failures_pause_a_duty_until_it_is_resumed(vault):
    obstacle = vault.write("A.md", "A person's note.")
    vault.write("Duty.md", workflow("write_note: {path: A.md, text: a}", every="1s"))
    vault.start()
    assert "paused after 3 failures" in eventually(vault.problems)["Duty.md"]
    let_the_loop_turn(vault)
    assert len(runs(vault, "Duty")) == 3
    vault.cli("stop")
    assert "holds someone's text" in vault.cli("status").stdout
    assert [(d["enabled"], d["next_runs"]) for d in vault.call(DUTIES)] == [(False, [])]
    obstacle.unlink()
    vault.start()
    vault.cli("aeon", "resume", "Duty")
    eventually(obstacle.exists)
    assert vault.problems() == {}


def test_a_duty_runs_only_where_it_is_pinned_and_waits_once_at_a_gate(vault):
    vault.write("There.md", workflow("recall: x", every="1s", machine="some-other-machine"))
    vault.write("Here.md", workflow("gate:", every="1s", machine=socket.gethostname()))
    vault.start()
    assert "waits at a gate" in eventually(vault.problems)["Here.md"]
    let_the_loop_turn(vault)
    assert (len(runs(vault, "Here")), runs(vault, "There")) == (1, [])


def test_a_slow_duty_blocks_nothing_never_overlaps_and_ends_with_the_daemon(vault, tmp_path):
    vault.write("a.md", "walrus")
    vault.write("Slow.md", workflow(hold(entered := tmp_path / "in", tmp_path / "no"), every="1s"))
    vault.start()
    assert "needs approval" in eventually(vault.problems)["Slow.md"]
    approve(vault, "Slow")
    eventually(lambda: holders(entered))
    let_the_loop_turn(vault)
    assert vault.found("walrus") == ["a.md"]
    with pytest.raises(HiveError, match="running already"):
        vault.call(RUN_WORKFLOW, name="Slow")
    vault.cli("stop")
    (pid,) = holders(entered)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    assert runs(vault, "Slow")[0]["interrupted"]


def test_after_a_crash_the_daemon_resumes_what_is_safe_to_resume(vault, tmp_path):
    count, entered, released = (tmp_path / name for name in ("count", "entered", "released"))
    obstacle = vault.write("A.md", "A person's note.")
    stuck = "{write_note: {path: A.md, text: a}, retries: 1, retry_delay: 9m}"
    vault.write("Safe.md", workflow(tally(count), stuck, after="Start"))
    vault.write("Unsure.md", workflow(hold(entered, released), after="Start"))
    vault.write("Start.md", workflow("recall: x"))
    for name in ("Safe", "Unsure"):
        approve(vault, name)
    pid = vault.start()["pid"]
    let_the_loop_turn(vault)
    vault.call(RUN_WORKFLOW, name="Start")
    eventually(lambda: holders(entered) and count.exists())
    let_the_loop_turn(vault)
    os.kill(pid, signal.SIGKILL)
    released.touch()
    obstacle.unlink()
    vault.start()
    eventually(lambda: [run["outcome"] for run in runs(vault, "Safe")] == ["succeeded"])
    let_the_loop_turn(vault)
    assert (count.read_text(), len(holders(entered))) == ("x", 1)
    assert "workflow resume" in vault.problems()["Unsure.md"]


def test_due_times_that_pass_during_sleep_give_one_run(vault):
    vault.write("Duty.md", workflow("recall: x", every="2s"))
    pid = vault.start()["pid"]
    eventually(lambda: runs(vault, "Duty"))
    os.kill(pid, signal.SIGSTOP)
    time.sleep(7)
    os.kill(pid, signal.SIGCONT)
    eventually(lambda: len(runs(vault, "Duty")) >= 3)
    starts = [run["started"] for run in runs(vault, "Duty")]
    assert len(set(starts)) == len(starts)


def test_fuse_pause_and_resume_change_only_their_lines(vault):
    vault.write("Job.md", note := workflow("recall: x", every="1h # hourly"))
    assert (
        "nothing was changed"
        in vault.cli("aeon", "fuse", "Job", "--schedule", "often", code=2).stderr
    )
    assert vault.read("Job.md") == note
    duty = vault.json("aeon", "fuse", "job", "--schedule", "0 9 * * 1", "--timezone", "Asia/Tokyo")
    assert [run[10:] for run in duty["next_runs"]] == ["T09:00:00+09:00"] * 5
    assert vault.json("aeon", "pause", "Job")["next_runs"] == []
    properties = 'schedule: "0 9 * * 1"\ntimezone: Asia/Tokyo\nenabled: false'
    assert vault.read("Job.md") == note.replace("every: 1h # hourly", properties)
    assert vault.json("aeon", "resume", "Job") == duty
