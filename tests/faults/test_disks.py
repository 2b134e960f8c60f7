"""Real small disks, mounted where only this process and its children see them."""

import ctypes
import errno
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from helpers.faults import Team, lacking
from helpers.vault import eventually
from helpers.workflows import workflow
from hive_aeon.routes import PAUSE_DUTY, ROUTES, RUN_WORKFLOW, RUNS
from hive_brain.core.routes import INDEX

CLONE_NEWNS = 0x20000
REPORT = 'write_note: {path: Report.md, text: "As of {{ now }}"}'


def mount(*words):
    subprocess.run(["mount", *map(str, words)], check=True)


@pytest.fixture
def disks(vault):
    """The vault and its state, each on a disk of its own."""
    if sys.platform != "linux" or ctypes.CDLL(None).unshare(CLONE_NEWNS):
        lacking("a mount namespace: run it as root, or under `unshare -r`")
    mount("--make-rprivate", "/")
    for folder in (vault.path, vault.home):
        mount("-t", "tmpfs", "-o", "size=64m", "tmpfs", folder)
    vault.configure()
    yield vault
    vault.close()
    subprocess.run(["umount", "--lazy", vault.path, vault.home], check=True)


@contextmanager
def full(folder, *, but=0):
    with open(folder / ".ballast", "wb", buffering=0) as ballast:
        with pytest.raises(OSError) as refusal:
            while True:
                ballast.write(bytes(1 << 20))
        assert refusal.value.errno == errno.ENOSPC
        ballast.truncate(ballast.tell() - but)
    yield
    os.remove(ballast.name)


@contextmanager
def read_only(folder):
    mount("-o", "remount,ro", folder)
    yield
    mount("-o", "remount,rw", folder)


def runs(vault, outcome):
    return [run for run in vault.call(RUNS) if run["outcome"] == outcome]


def has_no_traceback(vault):
    logs = [file for name in ("daemon.log", "daemon.out") if (file := vault.state / name).exists()]
    text = "".join(log.read_text() for log in logs)
    assert "Traceback" not in text, text
    return True


@pytest.mark.parametrize(("fault", "cause"), [(full, "No space left"), (read_only, "Read-only")])
def test_a_vault_that_takes_no_writes(disks, rng, fault, cause):
    vault, team = disks, Team(disks, rng)
    vault.write("Job.md", workflow(REPORT, every="1s"))
    vault.start()
    team.work()
    with fault(vault.path):
        assert team.is_refused(cause)
        eventually(lambda: len(runs(vault, "failed")) > 3)  # Three failures would pause it.
        team.check()
        done = len(runs(vault, "succeeded"))
    eventually(lambda: len(runs(vault, "succeeded")) > done)
    vault.call(PAUSE_DUTY, name="Job")
    team.work()
    team.check()
    assert has_no_traceback(vault)


def test_the_states_disk_fills_under_a_daemon(disks, rng, size):
    vault, team = disks, Team(disks, rng)
    vault.configure(watch="scan_seconds = 3600")
    pid = vault.start()["pid"]
    # Each amount of room runs out in another store.
    for room in [0, *(rng.randrange(100) * 4096 for _ in range(size(3, 40)))]:
        with full(vault.home, but=room):
            team.edit(10)
            eventually(lambda: team.is_refused("disk is full"))
            team.edit(10)
            eventually(lambda: "disk is full" in vault.problems().get(".", ""))
            assert all(vault.found(query) for query in team.queries)
        eventually(lambda: not vault.problems())
        team.check()
    team.work()
    assert vault.status()["pid"] == pid
    assert has_no_traceback(vault)


def test_no_route_fails_obscurely_on_a_full_disk(disks):
    disks.write("Job.md", workflow(REPORT))
    disks.start()
    with full(disks.home), disks.http() as http:
        reply = http.post(RUN_WORKFLOW.path, json={"name": "Job"})
        assert (reply.status_code, "disk is full" in reply.text) == (409, True)
        reads = [route.path for route in ROUTES if route.method == "GET"]
        assert [path for path in reads if http.get(path).is_server_error] == []


def test_vectors_and_duties_catch_up_when_there_is_room(disks, model, rng):
    vault, team = disks, Team(disks, rng, notes=20)
    vault.configure(embeddings="")
    vault.write("Job.md", workflow(REPORT, on_change="Inbox/*.md"))
    pid = vault.start()["pid"]
    with full(vault.home, but=300_000):
        team.add(10)
        eventually(lambda: team.is_refused("disk is full"))
        team.save("Inbox/New.md", "walrus")
        assert vault.found(team.queries[2])
    eventually(lambda: runs(vault, "succeeded"))
    vault.call(INDEX)  # Spares the wait for the next try.
    assert vault.settled()["pid"] == pid
    team.check()
    assert has_no_traceback(vault)


def test_commands_on_a_full_disk_say_so_and_keep_the_index(disks, rng):
    vault, team = disks, Team(disks, rng)
    vault.cli("index")
    team.edit(10)
    with full(vault.home):
        for words in (["index"], ["start"], ["remember", "--type", "fact", "--content", "Hm."]):
            (line,) = vault.cli(*words, code=1, timeout=60).stderr.splitlines()
            assert "disk is full" in line
    assert not list(vault.state.glob("*.damaged"))
    team.work()
    team.check()


def test_a_vault_whose_disk_is_unmounted_and_returns(disks, rng, tmp_path):
    vault, team = disks, Team(disks, rng)
    (tmp_path / "away").mkdir()
    vault.configure(watch="scan_seconds = 3600")
    vault.start()
    found = vault.found(team.queries[2])
    mount("--move", vault.path, tmp_path / "away")
    assert team.is_refused("missing")
    assert vault.found(team.queries[2]) == found
    assert os.listdir(vault.path) == []
    mount("--move", tmp_path / "away", vault.path)
    eventually(lambda: not vault.problems())
    team.edit(10)
    team.work()
    team.check()


def test_a_read_only_state_folder_is_named_with_its_fix(disks):
    disks.cli("index")
    with read_only(disks.home):
        for command in ("history import", "history list", "answer walrus", "start"):
            assert "make it yours and writable" in disks.cli(*command.split(), code=1).stderr
