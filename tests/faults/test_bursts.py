import subprocess
from itertools import combinations

import pytest

from helpers.faults import COMMON, Team, elsewhere
from helpers.vault import eventually, memory
from hive_brain.core.routes import CONFLICTS, RECALL
from hive_brain.service.operations import run_on


def test_a_burst_of_files(vault, rng, size):
    vault.configure(watch="scan_seconds = 3600")  # So that only events can explain a change.
    team = Team(vault, rng)
    vault.start()
    for _ in range(2):
        team.add(size(700, 10_000))
        team.work()
    eventually(lambda: vault.status()["notes"] == len(list(vault.path.rglob("*.md"))), 600)
    team.check()


def test_a_checkout_swaps_half_the_vault(vault, rng, size):
    def git(*words):
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
        subprocess.run(["git", *identity, *words], cwd=vault.path, check=True, capture_output=True)

    def commit():
        git("add", ".")
        git("commit", "-m", "Notes")
        return dict(team.notes)

    vault.configure(watch="scan_seconds = 3600")
    team = Team(vault, rng, notes=size(200, 6000))
    git("init", "-b", "main")
    branches = {"main": commit()}
    git("checkout", "-b", "other")
    team.edit(len(team.notes) // 2)
    (vault.path / "Area 2").rename(vault.path / "Area two")  # So that whole folders go and come.
    team.notes = {path.replace("Area 2", "Area two"): text for path, text in team.notes.items()}
    branches["other"] = commit()
    vault.start()
    for hops in (["main"], ["other", "main", "other"]):
        for branch in hops:
            git("checkout", branch)
        team.notes = branches[branch]
        team.work()
        team.edit(size(5, 50) * (branch == "other"))  # In folders that were only just made.
        team.check()


def test_past_edits_hardly_sway_which_notes_are_proposed(vault, rng, tmp_path):
    """Only the mean length of a passage, in Tantivy's own scores, still counts deleted ones."""
    team = Team(vault, rng)
    vault.status()
    team.edit(30)
    queries = [" ".join(rng.sample(COMMON, 2)) for _ in range(100)]
    with vault.open() as used, vault.open(elsewhere(vault, tmp_path / "fresh")) as fresh:
        same = [paths(used, q=query) == paths(fresh, q=query) for query in queries]
    assert sum(same) >= 95


@pytest.mark.parametrize("scope", ["full-vault", "agent-memory"])
def test_the_order_of_indexing_does_not_choose_among_equals(vault, rng, tmp_path, scope):
    with vault.open() as used:
        for _ in range(3):
            for number in rng.sample(range(100, 400), 100):
                vault.write(f"{number}.md", memory(f"Ticket {number} is closed."))
            used.indexer.update()
        with vault.open(elsewhere(vault, tmp_path / "fresh")) as fresh:
            assert paths(used, q="ticket", scope=scope) == paths(fresh, q="ticket", scope=scope)


def test_a_conflict_comes_to_light_when_its_look_alikes_are_deleted(vault):
    files = [vault.write(f"{n}.md", memory(f"Billing listens on port {n}.")) for n in range(10, 40)]
    known = {frozenset(conflict["memories"]) for conflict in vault.call(CONFLICTS)}
    names = [file.name for file in files]
    hidden = next(pair for pair in map(frozenset, combinations(names, 2)) if pair not in known)
    for file in files:
        if file.name not in hidden:
            file.unlink()
    assert [set(conflict["memories"]) for conflict in vault.call(CONFLICTS)] == [hidden]


def paths(hive, **fields):
    return [hit["path"] for hit in run_on(hive, RECALL, fields)["hits"]]
