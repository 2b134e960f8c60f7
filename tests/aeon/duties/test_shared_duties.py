"""Duties on two machines that share a vault through git."""

import os
import shutil
import subprocess
from datetime import timedelta

import pytest

from helpers.vault import Vault, git
from helpers.workflows import workflow
from hive_aeon.routes import (
    DUTIES,
    FUSE_DUTY,
    PAUSE_DUTY,
    RUN_WORKFLOW,
    TAKE_OVER,
    WORKFLOW_PROBLEMS,
)
from hive_aeon.runs.pausing import MAX_FAILURES, count_outcome
from hive_aeon.runs.records import Run
from hive_aeon.steps import KINDS
from hive_aeon.workflows import machines
from hive_aeon.workflows.library import find_workflow
from hive_brain.core.dates import now
from hive_brain.core.routes import FORGET
from hive_brain.service.starter import add_template

SHIPPED = ("List open conflicts", "Weekly digest", "Release skill", "Fuse recurring procedures")
SKILL, LIST = "Skills/release-billing/SKILL.md", "Hive/Open conflicts.md"
TASKS = {
    "alpha": "warm the cache",
    "bravo": "tell support",
    "delta": "pause all imports",
    "gamma": "keep an eye on disks",
}


class Machine(Vault):
    """Both have the same host name."""

    @property
    def dirs(self):
        os.environ["HIVE_BRAIN_HOME"] = str(self.home)
        return super().dirs

    def run(self, *names):
        for name in names or SHIPPED:
            report = self.call(RUN_WORKFLOW, name=name)
            assert report["outcome"] == "succeeded", report["steps"]
        return report

    def learn(self, word):
        """Changes what each shipped duty writes."""
        for hours in (12, 24):
            self.remember(f"The {word} tokens expire after {hours} hours.")
        step = f"While releasing the billing service, {TASKS[word]} for {word}."
        self.remember(step, type="instruction", project="oak")
        for part in ("edge", "mail", "shop"):
            step = f"Rotate the certificates of the {word} {part}."
            self.remember(step, type="instruction")

    def commit(self):
        git(self.path, "add", "-A")
        git(self.path, "commit", "--allow-empty", "-m", "Work")

    def changed(self):
        words = ["git", "-C", self.path, "ls-files", "-z", "--modified", "--others"]
        return set(subprocess.check_output(words, text=True).split("\0")[:-1])


def sync(a, b):
    """Fails on a conflict."""
    a.commit()
    b.commit()
    for one, other in ((a, b), (b, a)):
        git(one.path, "pull", "--no-rebase", "--allow-unrelated-histories", other.path, "HEAD")


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """The first ran `init`; the second has an empty vault."""
    monkeypatch.setenv("HIVE_BRAIN_HOME", str(tmp_path))
    pair = Machine(tmp_path / "a"), Machine(tmp_path / "b")
    for machine in pair:
        machine.configure()
        git(machine.path, "init")
    add_template(pair[0].dirs)
    return pair


@pytest.fixture
def days_pass(monkeypatch):
    return lambda days: monkeypatch.setattr(machines, "now", lambda: now() + timedelta(days))


@pytest.mark.parametrize("setup", ["clone", "init on both", "one digest path for all"])
def test_the_shipped_duties_merge_and_settle(pair, setup):
    a, b = pair
    if setup == "init on both":
        add_template(b.dirs)
        a.run()
        b.run()
    elif setup == "one digest path for all":
        note = "Workflows/Weekly digest.md"
        a.write(note, a.read(note).replace(" {{ machine }}", ""))
    sync(a, b)
    assert add_template(b.dirs) == []
    for words in (("alpha", "bravo"), ("delta", "gamma")):
        for machine, word in zip((b, a), words, strict=True):
            machine.learn(word)
            machine.run()
        sync(a, b)
    for _ in range(2):
        a.run()
        b.run()
        changed = a.changed() | b.changed()
        sync(a, b)
    assert all(path.startswith("Digests/") for path in changed)  # They count the runs.
    assert len(list(b.path.glob("Digests/*"))) == 2
    for path in (SKILL, LIST, "Skills/rotate-certificates/SKILL.md"):
        assert all(word in b.read(path) for word in ("alpha", "bravo", "delta", "gamma")), path


def test_a_machine_that_is_left_alone_with_the_vault_takes_the_role(pair, days_pass):
    a, b = pair
    sync(a, b)
    assert "left to the machine" in b.run("Release skill")["steps"][0]["detail"]
    days_pass(8)
    assert SKILL in b.run("Release skill")["changed"]


def test_a_silent_keeper_is_named_and_can_be_replaced(pair, days_pass):
    a, b = pair
    a.run()
    sync(a, b)
    days_pass(20)
    a.run("List open conflicts")
    sync(a, b)
    days_pass(30)
    assert b.call(WORKFLOW_PROBLEMS) == []
    days_pass(45)
    assert "aeon take-over" in b.call(WORKFLOW_PROBLEMS)[0]["reason"]
    b.call(TAKE_OVER)
    sync(a, b)
    for machine, word in ((a, "alpha"), (b, "bravo")):
        machine.learn(word)
        machine.run()
    sync(a, b)
    assert "bravo" in a.read(SKILL) and "alpha" not in a.read(SKILL)
    assert a.call(WORKFLOW_PROBLEMS) == b.call(WORKFLOW_PROBLEMS) == []


def test_a_pinned_skill_is_left_alone_by_the_keepers_nightly_duty(pair):
    a, b = pair
    a.run()
    sync(a, b)
    b.call(FUSE_DUTY, name="Release skill", machine=b.call(TAKE_OVER)["machine"])
    sync(a, b)
    a.call(TAKE_OVER)
    sync(a, b)
    for machine, word in ((a, "alpha"), (b, "bravo")):
        machine.learn(word)
        machine.run()
    sync(a, b)
    assert "bravo" in a.read(SKILL)


def test_a_persons_duty_neither_conflicts_nor_quotes_the_other_machine(pair):
    a, b = pair
    report = "write_note: {path: Walruses.md, text: '{{ steps.found.text }}'}"
    recall = "{id: found, recall: {query: walrus, scope: full-vault}}"
    a.write("Job.md", workflow(recall, report, every="1h"))
    sync(a, b)
    for machine, text in ((a, "A walrus has tusks."), (b, "A walrus eats clams.")):
        machine.remember(text)
        machine.run("Job")
    for _ in range(2):
        sync(a, b)
        changed = [machine.run("Job")["changed"] for machine in pair]
    assert changed == [[], []]
    assert ["clams" in file.read_text() for file in a.path.glob("Walruses*")] == [True, True]


def test_a_pin_tells_namesakes_apart_and_survives_a_new_host_name(pair, monkeypatch):
    def runs_here(machine):
        duties = machine.call(DUTIES)
        return {d["name"] for d in duties if d["next_runs"] and d["machine"]}

    a, b = pair
    monkeypatch.setattr("socket.gethostname", lambda: "laptop.local")
    a.write("By name.md", workflow("recall: x", every="1h", machine="Laptop"))
    pin = a.call(FUSE_DUTY, name="Weekly digest", machine="laptop.local")["machine"]
    assert pin.startswith("laptop (")
    sync(a, b)
    assert (runs_here(a), runs_here(b)) == ({"By name", "Weekly digest"}, {"By name"})
    monkeypatch.setattr("socket.gethostname", lambda: "desk")
    b.write("Not here.md", workflow("recall: x", every="1h", machine="server"))
    assert (runs_here(a), runs_here(b)) == ({"By name", "Weekly digest"}, {"By name"})


def test_commands_on_a_duty_merge_and_failures_change_no_note(pair):
    a, b = pair
    sync(a, b)
    for machine in pair:
        machine.call(PAUSE_DUTY, name="Weekly digest")
    a.call(PAUSE_DUTY, name="Release skill")
    b.call(FUSE_DUTY, name="Release skill", schedule="0 7 * * 2")
    sync(a, b)
    with b.open() as hive:
        duty = find_workflow(hive, KINDS, "List open conflicts")
        for _ in range(MAX_FAILURES):
            count_outcome(hive.state, duty, Run("1", duty.name, "failed", "", trigger="schedule"))
    assert b.changed() == set()
    paused = [{d["name"] for d in m.call(DUTIES) if not d["enabled"]} for m in pair]
    assert paused[0] == {"Weekly digest", "Release skill"} == paused[1] - {duty.name} != paused[1]


def test_a_purge_reaches_what_the_other_machine_generated_and_its_duties_go_on(pair):
    a, b = pair
    report = "write_note: {path: 'Found {{ today }}.md', text: 'Found: {{ steps.found.text }}'}"
    a.write("Job.md", workflow("{id: found, recall: billing}", report))
    text = "Release the billing service after Quixzor signs."
    secret = a.remember(text, type="instruction", project="oak")
    a.run(*SHIPPED, "Job")
    sync(a, b)
    b.run()
    assert b.call(FORGET, id=secret["id"], purge=True)["still_quoted_in"] == []
    sync(a, b)
    a.run(*SHIPPED, "Job")
    shutil.rmtree(b.path / ".git")
    files = (file for file in b.path.parent.rglob("*") if file.is_file())
    assert [file for file in files if b"uixzor" in file.read_bytes()] == []
    assert "CANARY" in b.read(SKILL) and "uixzor" not in a.read(SKILL)
