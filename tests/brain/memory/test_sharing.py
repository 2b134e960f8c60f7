"""Several machines share one vault through git."""

import os
import random
import re
import subprocess
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from helpers.lessons import add_rule, decide
from helpers.vault import Vault, git, memory
from helpers.workflows import workflow
from hive_aeon.routes import RUN_WORKFLOW
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import (
    CONFLICTS,
    CONSOLIDATE,
    EVOLVE,
    FORGET,
    LESSONS,
    MEMORIES,
    PROPOSE,
    RESOLVE,
    RESTORE,
    RULES,
    UNDO,
    WHY,
)
from hive_brain.core.state import open_state
from hive_brain.lessons.keys import Signer
from hive_brain.lessons.team import Owner, Team, pin_team
from hive_brain.service.operations import run_on
from hive_brain.service.starter import add_template

NAMES = ("Ada", "Bo", "Cy")
SERVICES = ("ledger", "gateway", "mailer", "indexer")
RULES_SAID = ("Use pnpm, not npm.", "Never call eval.", "Write tests first.", "Use tabs.")
HUNK = re.compile(r"^<{7} .*\n((?:.*\n)*?)={7}\n((?:.*\n)*?)>{7} .*\n", re.MULTILINE)


class Machine(Vault):
    """A clone with a home, a key and an open index of its own."""

    def __init__(self, folder, name):
        super().__init__(folder / name)
        self.name, self.signer = name, Signer(Ed25519PrivateKey.generate())
        self.configure()
        git(self.path, "clone", folder / "origin", ".")

    @property
    def dirs(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HIVE_BRAIN_HOME", str(self.home))
            return super().dirs

    def call(self, route, **fields):
        return run_on(self.hive, route, {k: v for k, v in fields.items() if v is not None})

    def sync(self):
        """Returns the text of the files that git could not merge. Their markers are committed."""
        git(self.path, "add", "--all")
        git(self.path, "commit", "--allow-empty", "-m", "sync")
        unmerged = {}
        try:
            git(self.path, "pull", "--no-rebase", "--no-edit")
        except subprocess.CalledProcessError:
            paths = git(self.path, "diff", "--name-only", "-z", "--diff-filter=U").split("\0")[:-1]
            assert paths
            unmerged = {path: self.read(path) for path in paths}
            git(self.path, "commit", "--all", "-m", "unmerged")
        git(self.path, "push")
        self.hive.indexer.update()
        return unmerged

    def rules(self):
        return [rule["text"] for rule in self.call(RULES)["rules"]]

    def view(self):
        """All that its agents and its person are told."""
        found = [self.call(MEMORIES, q=q, limit=100) for q in (*SERVICES, "port", "walrus")]
        packs = [self.answer(f"which port does the {name} listen on")["text"] for name in SERVICES]
        # Each machine lists its own person first.
        lessons = [each | {"approvers": sorted(each["approvers"])} for each in self.call(LESSONS)]
        return [*found, *packs, self.call(CONFLICTS), self.call(RULES)["text"], *lessons]


@pytest.fixture
def machines(vault, tmp_path, request):
    git(tmp_path, "init", "--bare", "--initial-branch=main", "origin")
    git(vault.path, "init", "--initial-branch=main")
    vault.write("Typed.md", memory("The walrus sleeps.", status="accepted"))
    git(vault.path, "add", "--all")
    git(vault.path, "commit", "-m", "start")
    git(vault.path, "push", tmp_path / "origin", "main")
    made = [Machine(tmp_path, name) for name in NAMES]
    if getattr(request, "param", None) == "with duties":
        add_template(made[0].dirs)
    with ExitStack() as stack:
        for machine in made:
            owners = sorted(made, key=lambda each: each is not machine)
            team = Team(tuple(Owner(o.name, o.signer.public_key, ("org",)) for o in owners))
            machine.hive = stack.enter_context(machine.open())
            pin_team(machine.hive.state, team, machine.signer)
        yield made


def sync(*machines):
    return {path: text for machine in machines * 2 for path, text in machine.sync().items()}


class Everyday:
    """Random acts, and what must be true of them once all have synced."""

    def __init__(self, rng):
        self.rng, self.numbers = rng, iter(range(1000, 9999))
        self.retired, self.written, self.verdicts = set(), set(), {}
        self.confirmed, self.proposed = Counter(), Counter()

    def act(self, machine):
        acts = [self.remember] * 3 + [self.repeat, self.propose, self.decide] * 2
        acts += [
            self.duty,
            self.evolve,
            self.forget,
            self.resolve,
            self.consolidate,
            self.undo,
            self.edit,
        ]
        self.rng.choice(acts)(machine)

    def claim(self):
        return f"The {self.rng.choice(SERVICES)} listens on port {next(self.numbers)}."

    def pick(self, machine):
        """One of the oldest, so that machines often pick the same."""
        found = machine.call(MEMORIES, q="port walrus", limit=100)
        return self.rng.choice(sorted(found, key=lambda each: each["id"])[:3]) if found else None

    def remember(self, machine):
        self.wrote(machine.remember(self.claim(), key=self.rng.choice([None, None, "port"])))

    def wrote(self, reply):
        self.written.add(reply["id"])
        self.retired.update(reply["supersedes"])
        self.confirmed[reply["id"]] += reply["outcome"] == "duplicate"

    def repeat(self, machine):
        if known := self.pick(machine):
            extras = {"tag": [f"t{next(self.numbers)}"], "evidence": [{"source": machine.name}]}
            extras["allow_duplicate"] = self.rng.random() < 0.3
            self.wrote(machine.remember(known["claim"], agent=machine.name, **extras))

    def evolve(self, machine):
        if known := self.pick(machine):
            self.wrote(machine.call(EVOLVE, memory_id=known["id"], content=self.claim()))

    def forget(self, machine):
        if known := self.pick(machine):
            self.retired.add(machine.call(FORGET, id=known["id"])["id"])

    def resolve(self, machine):
        for conflict in machine.call(CONFLICTS)[:1]:
            winner = self.rng.choice([*conflict["memories"], None])
            machine.call(RESOLVE, conflict=conflict["id"], winner=winner, keep_both=not winner)

    def consolidate(self, machine):
        machine.call(CONSOLIDATE, apply=True)

    def undo(self, machine):
        if known := self.pick(machine):
            machine.call(EVOLVE, memory_id=known["id"], content=self.claim())
            assert {note["outcome"] for note in machine.call(UNDO)["notes"]} != {"kept"}

    def edit(self, machine):
        """A person adds a line in Obsidian."""
        if known := self.pick(machine):
            path, line = known["path"], f"\nBy hand {next(self.numbers)}.\n"
            head, found, rest = machine.read(path).partition("\n\n")
            machine.write(path, head + found + line + rest if found else head + line)
            machine.hive.indexer.update()

    def duty(self, machine):
        name = self.rng.choice(["List open conflicts", "Weekly digest", "Release skill"])
        assert machine.call(RUN_WORKFLOW, name=name)["outcome"] == "succeeded"

    def propose(self, machine):
        text = self.rng.choice(RULES_SAID)
        self.proposed[machine.call(PROPOSE, text=text, said_by=machine.name)["id"]] += 1

    def decide(self, machine):
        if lessons := machine.call(LESSONS):
            lesson = self.rng.choice(lessons)["id"]
            verdict = self.rng.choice(["approved", "approved", "locked", "rejected"])
            self.verdicts[lesson] = decide(machine, lesson, verdict)["status"]

    def check(self, machine):
        memories = {name: machine.call(WHY, id=name) for name in self.written | self.retired}
        assert [name for name in self.retired if memories[name]["status"] == "active"] == []
        assert all(memories[name]["confirmations"] >= n for name, n in self.confirmed.items())
        lessons = {lesson["id"]: lesson for lesson in machine.call(LESSONS)}
        assert {name: lessons[name]["confirmations"] for name in lessons} == self.proposed
        assert {name: lessons[name]["status"] for name in self.verdicts} == self.verdicts


def assert_differing_content(path, text):
    """Each side gave the note another status, or a person typed into it."""
    assert not path.startswith("Hive/") and HUNK.search(text), text
    for sides in HUNK.findall(text):
        lines = [line for side in sides for line in side.splitlines() if line]
        assert all(re.match(r"(earlier_)?status: |By hand |[<=>]{7}", line) for line in lines), text


@pytest.mark.parametrize("machines", ["with duties"], indirect=True)
@pytest.mark.parametrize("round", range(2))
def test_three_machines_end_alike_and_only_differing_content_conflicts(machines, rng, size, round):
    rng = random.Random(rng.random() + round)
    everyday, unmerged = Everyday(rng), []
    sync(*machines)
    for _ in range(size(90, 600)):
        everyday.act(machine := rng.choice(machines))
        if rng.random() < 0.25:
            unmerged += machine.sync().items()
    for path, text in unmerged + list(sync(*machines).items()):
        assert_differing_content(path, text)
    first, *others = machines
    everyday.check(first)
    for other in others:
        assert other.view() == first.view()


def test_the_same_act_on_two_machines_merges(machines):
    ada, bo, cy = machines
    old, gone, kept = (ada.remember(f"The {name} is up.", key=name) for name in SERVICES[:3])
    lesson = ada.call(PROPOSE, text="Use pnpm, not npm.")["id"]
    sync(*machines)
    for machine in machines:
        machine.call(
            EVOLVE, memory_id=old["id"], content=f"The ledger is down, says {machine.name}."
        )
        machine.call(FORGET, id=gone["id"])
        machine.call(FORGET, id="Typed.md")
        machine.remember("The mailer is up.", tag=machine.name, evidence=[{"source": machine.name}])
        machine.call(PROPOSE, text="Use pnpm, not npm.", said_by=machine.name)
        decide(machine, lesson)
    assert sync(*machines) == {}
    why = bo.call(WHY, id=kept["id"])
    assert (why["confirmations"], {item["source"] for item in why["evidence"]}) == (3, set(NAMES))
    assert ada.found("mailer", tag="Cy") == [kept["path"]]
    assert cy.found("gateway walrus bookkeeping", scope="full-vault") == []
    assert (cy.rules(), cy.call(LESSONS)[0]["confirmations"]) == (["Use pnpm, not npm."], 4)
    assert "earlier_status: accepted\nstatus: archived" in ada.read("Typed.md")
    assert len(cy.remember("The ledger is gone.", key="ledger")["supersedes"]) == 3
    assert cy.problems() == {}


def test_bookkeeping_merges_with_a_property_that_a_person_adds_elsewhere(machines):
    ada, bo, _ = machines
    notes = [ada.remember(f"The {name} is up.") for name in SERVICES[:3]]
    notes.append(ada.call(PROPOSE, text="Use pnpm, not npm."))
    sync(ada, bo)
    for note in notes:
        bo.write(note["path"], bo.read(note["path"]).replace("\n---\n", "\nowner: Bo\n---\n"))
    ada.remember("The ledger is up.", agent="Ada")
    ada.call(FORGET, id=notes[1]["id"])
    ada.call(EVOLVE, memory_id=notes[2]["id"], content="The mailer is down.")
    ada.call(PROPOSE, text="Use pnpm, not npm.")
    decide(ada, notes[3]["id"])
    assert (sync(ada, bo), bo.rules()) == ({}, ["Use pnpm, not npm."])


def test_a_signature_that_was_deleted_is_named_and_can_be_restored(machines):
    ada, bo, _ = machines
    lesson = ada.call(PROPOSE, text="Use pnpm, not npm.")
    sync(ada, bo)
    decide(bo, lesson["id"])
    (signature,) = bo.path.glob("Hive/Machines/*/*.md")
    signature.unlink()
    bo.hive.indexer.update()
    assert "signature is gone" in bo.problems()[lesson["path"]]
    bo.call(RESTORE, id=lesson["id"])
    sync(bo, ada)
    assert ada.rules() == ["Use pnpm, not npm."]


def test_a_memory_counts_as_forgotten_from_when_another_machine_forgot_it(machines):
    ada, bo, _ = machines
    ada.write("Old.md", memory("The otter swims.", created="2020-01-01"))
    sync(ada, bo)
    bo.call(FORGET, id="Old.md")
    sync(bo, ada)
    os.utime(ada.path / "Old.md", (1.6e9, 1.6e9))
    ada.hive.indexer.update()
    assert (ada.found("otter", as_of="yesterday"), ada.found("otter")) == (["Old.md"], [])


def test_three_machines_that_settle_in_a_circle_lose_no_side(machines):
    ids = [machines[0].remember(f"The pool size is {size}.")["id"] for size in (1, 2, 3)]
    sync(*machines)
    for number, machine in enumerate(machines):
        sides = {ids[number - 1], ids[number]}
        (conflict,) = (c for c in machine.call(CONFLICTS) if set(c["memories"]) == sides)
        machine.call(RESOLVE, conflict=conflict["id"], winner=ids[number])
    assert sync(*machines) == {}
    assert len(machines[0].found("pool size")) == 3


def test_a_circle_of_verdicts_revives_no_old_version(machines):
    ada, bo, _ = machines
    old, rival = (ada.remember(f"The pool size is {size}.") for size in (1, 2))
    sync(ada, bo)
    bo.call(RESOLVE, conflict=rival["conflicts"][0], winner=old["id"])
    new = ada.call(EVOLVE, memory_id=old["id"], content="The pool size is 3.")
    ada.call(RESOLVE, conflict=new["conflicts"][0], winner=rival["id"])
    assert sync(ada, bo) == {}
    assert [c["memories"] for c in bo.call(CONFLICTS)] == [[rival["id"], new["id"]]]


def with_markers(ours, theirs, base=None):
    middle = f"||||||| base\n{base}\n" if base else ""
    return f"<<<<<<< HEAD\n{ours}\n{middle}=======\n{theirs}\n>>>>>>> theirs"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("retired", ["archived", "superseded"])
@pytest.mark.parametrize("form", ["ours", "theirs", "nested", "whole file", "other lines"])
def test_retired_stays_retired_between_merge_markers(vault, form, retired, line_end):
    path = vault.remember("Deploy on Fridays.")["path"]
    text, active, gone = vault.read(path), "status: active", f"status: {retired}"
    lines = {
        "ours": with_markers(gone, active, active),
        "theirs": with_markers(active, gone),
        "nested": with_markers(active, with_markers(gone, "status: done")),
        "other lines": f"{gone}\n{with_markers('updated: 2026-01-01', 'updated: 2026-01-02')}",
    }
    whole = with_markers(text, text.replace(active, gone))
    merged = whole if form == "whole file" else text.replace(active, lines[form])
    vault.write(path, merged.replace("\n", line_end))
    assert vault.found("Fridays", scope="full-vault") == []
    assert "merge markers" in vault.problems()[path]


def test_a_memory_with_merge_markers_keeps_its_key_and_can_be_changed(vault):
    first, second = (vault.remember(f"The {name} is up.", key=name) for name in SERVICES[:2])
    for reply in (first, second):
        lines = with_markers("confirmations: 1", "confirmations: 2")
        vault.write(
            reply["path"], vault.read(reply["path"]).replace("\n---\n", f"\n{lines}\n---\n")
        )
    assert vault.remember("The gateway is up.")["outcome"] == "duplicate"
    assert vault.answer("gateway")["text"].endswith("The gateway is up.")
    newer = vault.remember("The ledger is down.", key="ledger")
    vault.call(FORGET, id=second["id"])
    assert (newer["supersedes"], vault.found("ledger gateway")) == ([first["id"]], [newer["path"]])
    assert "confirmations: 1\n=======\nconfirmations: 2" in vault.read(second["path"])


def test_a_note_about_merge_markers_is_read_as_it_is(vault):
    vault.write("Git.md", memory(f"Keep one:\n```\n{with_markers('walrus', 'otter')}\n```"))
    assert "=======\notter" in vault.answer("walrus")["text"] and vault.problems() == {}


@pytest.mark.parametrize("verdict", ["approved", "locked"])
@pytest.mark.parametrize("line", ["confirmations: 1", "status: {}", "Use pnpm, not npm."])
def test_a_signed_text_stays_in_force_between_merge_markers(team, verdict, line):
    add_rule(team, "Use pnpm, not npm.", verdict)
    (file,) = team.path.glob("Lessons/*")
    signed, other = (
        line.format(verdict),
        line.format("pending").replace("1", "2").replace("pn", "yar"),
    )
    file.write_text(file.read_text().replace(f"\n{signed}\n", f"\n{with_markers(other, signed)}\n"))
    with closing(open_state(team.dirs)) as state:
        state.execute("DELETE FROM decisions")  # As on a machine that has only just pulled it.
    assert [rule["text"] for rule in team.call(RULES)["rules"]] == ["Use pnpm, not npm."]
    assert team.found("yarpm", scope="full-vault") == []
    assert "merge markers" in team.problems()[f"Lessons/{file.name}"]


def test_a_purge_reaches_what_other_machines_added(machines):
    ada, bo, _ = machines
    old = ada.remember("The pool size is 20.")
    secret = ada.remember("The pool size is 50.", title="Quixzor")
    sync(ada, bo)
    proof = {"source": "clinic", "content": "They found the zymurgy diagnosis."}
    bo.remember("The pool size is 50.", title="Quixzor", evidence=[proof])
    bo.call(RESOLVE, conflict=secret["conflicts"][0], winner=secret["id"])
    sync(bo, ada)
    ada.call(FORGET, id=secret["id"], purge=True)
    files = [*ada.path.rglob("*.md"), *(file for file in ada.home.rglob("*") if file.is_file())]
    assert [f for f in files if re.search(rb"(?i)quixzor|zymurgy", f.read_bytes())] == []
    assert ada.call(WHY, id=old["id"])["status"] == "superseded"


def test_a_duty_with_merge_markers_does_not_run(vault):
    text = workflow("recall: walrus", every="1h", enabled="true")
    vault.write(
        "Job.md", text.replace("enabled: true", with_markers("enabled: true", "enabled: no"))
    )
    with pytest.raises(HiveError, match="merge markers"):
        vault.call(RUN_WORKFLOW, name="Job")
