"""A memory is never swallowed: not as a duplicate, not by `evolve`, not by `consolidate`."""

import base64
import random
import time

import pytest

from helpers.vault import memory, parse
from hive_brain.core.routes import CONSOLIDATE, EVOLVE, FORGET, WHY
from hive_brain.index.memory.pairs import judge

KEYS = [base64.b64encode(random.Random(seed).randbytes(300)).decode() for seed in (1, 2)]


def is_duplicate(first, second):
    notes = [parse(memory(claim, title="Same")) for claim in (first, second)]
    verdict = judge(*notes)
    assert verdict == judge(*reversed(notes))
    return bool(verdict and not verdict.is_conflict)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("It is slow because it swaps.", "It swaps because it is slow."),
        ("Builds fail because tests hang.", "Tests hang because builds fail."),
        ("Page Ada if the queue grows.", "The queue grows if we page Ada."),
        ("Caches fill so disks stall.", "Disks stall so caches fill."),
        ("Lena owns the flow.", "Lena is owned by the flow."),
        ("We manage keys with Vault.", "Vault is managed with keys."),
        ("Ship on 2026-03-04.", "Ship on 2026-04-03."),
        ("Delete this branch.", "Delete every branch."),
        ("Restart the worker.", "Restart a worker."),
        ("Few tests fail.", "A few tests fail."),
        ("The branch is prod.", "The branch is production."),
        ("The folder is docs.", "The folder is documentation."),
        ("pool:\n  size: 1\n  wait: 2", "pool:\n  size: 1\nwait: 2"),
        ("Restart all workers.", "Restart these workers."),
        ("Use my account.", "Use your account."),
        ("The variable is PATH.", "The variable is path."),
        ("Call getUser first.", "Call getuser first."),
        ("The class is Config.", "The class is config."),
        ("The table is users.", "The table is user."),
        ("Build the app.", "Run the app."),
        ("Delete the build cache.", "Delete the cache."),
        ("The payment service failed.", "The payment failed."),
        ("Latency improved.", "Latency increased."),
        ("The change is approved.", "The change is enabled."),
        ("The test database is slow.", "The database test is slow."),
        ("Retry in 5 minutes.", "Retry for 5 minutes."),
        ("The limit is about 5.", "The limit is 5."),
        ("We deploy on Mondays.", "We deploy on Monday."),
        ("We'll migrate the ledger.", "We migrate the ledger."),
        ("The backup failed.", "The backup fails."),
        ("The user is an admin.", "The user has an admin."),
        ("Delete *.log there.", "Delete .log there."),
        ("No, deploy on Friday.", "No deploy on Friday."),
        ("The hash is " + "a1" * 90, "The hash is " + "a1" * 89 + "a2"),
        ("It failed.\n\n## Evidence\nThe disk was full.", "It failed.\n\n## Evidence\nNo memory."),
        ("The password is REDACTED.", "The password is REDACTED."),
    ],
)
def test_any_difference_in_what_is_said_counts(first, second):
    assert not is_duplicate(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Delete this branch.", "delete this branch"),
        ("Sessions expire after one hour.", "sessions expire after 60 minutes"),
        ("We use Redis for caching.", "Redis is used for caching."),
        ("Billing runs on Postgres.", "The billing service uses Postgres."),
        ("Translations are managed in Crowdin.", "We manage translations with Crowdin."),
        ("Infra maintains the charts.", "The charts are maintained by infra."),
        ("Lena owns the onboarding flow.", "The onboarding flow is owned by Lena."),
        ("The freeze starts on December 15.", "The freeze begins 15 Dec."),
        ("On Mondays we deploy the ledger.", "We deploy the ledger on Mondays."),
        ("Run `make -j4`. It takes an hour.", "Run `make -j4`.\nIt takes an hour."),
        ("会議は月曜日です。", "会議は月曜日です。"),
    ],
)
def test_a_difference_in_form_does_not(first, second):
    assert is_duplicate(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"title": "Staging"}, {"title": "Production"}),
        ({"title": "EU"}, {}),
        ({}, {"title": "The pool"}),
        ({"title": "Node 1"}, {"title": "Node 2"}),
        ({"type": "fact"}, {"type": "goal"}),
        ({"content": f"The blob is {KEYS[0]} now"}, {"content": f"The blob is {KEYS[1]} now"}),
        ({"content": "password: hunter2-x9Q"}, {"content": "password: hunter3-x9Q"}),
    ],
    ids=lambda fields: str(fields)[:30],
)
def test_what_a_claim_comes_with_counts_too(vault, first, second):
    claim = {"content": "The pool holds 5 connections."}
    assert [vault.remember(**claim | more)["outcome"] for more in (first, second)] == [
        "created"
    ] * 2
    assert vault.call(CONSOLIDATE)["merges"] == []


def test_a_title_may_be_repeated_and_a_property_is_not_taken_for_said(vault):
    outcomes = [vault.remember("It holds 5.", title=t)["outcome"] for t in ("Staging", "staging")]
    vault.write("Not started.md", memory("Not started.", "action", due="2027-03-01"))
    outcomes.append(vault.remember("Not started.", type="action")["outcome"])
    assert outcomes == ["created", "duplicate", "created"]


def test_evolve_keeps_what_it_is_not_told_to_change(vault):
    proof, newer_proof = ({"source": s, "content": "", "reliability": 0.5} for s in ("psql", "log"))
    old = vault.remember("It holds 50 connections.", title="Staging database", evidence=[proof])
    vault.remember("It holds 900 connections.", title="Production database")
    typed = 'aliases: [stg]\nowner:\n  name: "Ada"  # for now\nzip: 0123\n'
    vault.write(old["path"], vault.read(old["path"]).replace("\n---\n", f"\n{typed}---\n"))
    new = vault.call(EVOLVE, memory_id=old["id"], content="It holds 80 connections.")
    assert typed in vault.read(new["path"]) and vault.found("stg") == [new["path"]]
    assert vault.recall("staging database connections")["hits"][0]["path"] == new["path"]
    assert vault.call(WHY, id=new["id"])["evidence"] == [proof]
    told = {"content": "It holds 90.", "title": "Test database", "evidence": [newer_proof]}
    why = vault.call(WHY, id=vault.call(EVOLVE, memory_id=new["id"], **told)["id"])
    assert (why["title"], why["evidence"]) == ("Test database", [newer_proof])


def test_evolve_keeps_a_typed_notes_name_and_status_but_no_title_that_states_the_old_fact(vault):
    vault.write("Alice Wong.md", memory("Works at Acme.", phone="555-0101", status="close"))
    vault.write("Old.md", memory("# Billing runs on MySQL\nIt has since May."))
    made = vault.remember("The pool holds 5.")
    vault.write(made["path"], vault.read(made["path"]).replace("holds 5.", "is the staging one."))
    news = {
        "Alice Wong": "Works at Elm.",
        "Old": "Billing runs on Redis.",
        made["id"]: "It is gone.",
    }
    paths = [vault.call(EVOLVE, memory_id=name, content=new)["path"] for name, new in news.items()]
    notes = [parse(vault.read(path)) for path in paths]
    assert [note.title for note in notes] == ["Alice Wong", "Billing runs on Redis", "It is gone"]
    assert (notes[0].first("phone"), notes[0].first("status")) == ("555-0101", "close")


def test_evolve_keeps_the_source_confidence_and_evidence_that_a_person_typed(vault):
    proof = "## Evidence\n- seen in Grafana"
    vault.write("Staging.md", memory(f"It holds 50.\n\n{proof}", source="wiki", confidence=0.9))
    assert vault.call(EVOLVE, memory_id="Staging", content="It holds 50.")["outcome"] == "unchanged"
    why = vault.call(WHY, id=vault.call(EVOLVE, memory_id="Staging", content="It holds 80.")["id"])
    assert (why["source"], why["confidence"]) == ("wiki", 0.9)
    assert why["claim"] == f"It holds 80.\n\n{proof}"


def test_evolve_follows_a_dependency_and_writes_nothing_for_no_change(vault):
    base, gone = (
        vault.remember("Billing runs on Postgres 16."),
        vault.remember("The walrus sleeps."),
    )
    built = vault.remember("Take a snapshot first.", depends_on=[base["id"], gone["id"]], tag="a")
    same = {"memory_id": built["id"], "content": "Take a snapshot first.\n", "reason": "checked"}
    before = vault.snapshot()
    assert (vault.call(EVOLVE, **same)["outcome"], vault.snapshot()) == ("unchanged", before)
    for version in (17, 18):
        base = vault.call(EVOLVE, memory_id=base["id"], content=f"Billing runs on {version}.")
    vault.call(FORGET, id=gone["id"])
    why = vault.call(WHY, id=vault.call(EVOLVE, **same)["id"])
    assert (why["depends_on"], why["stale"]) == ([base["id"]], False)


@pytest.fixture
def days_later(monkeypatch):
    now = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)


def test_consolidate_retires_no_note_that_a_person_typed_or_gave_a_status(vault, days_later):
    for name, phone in (("Alice Wong", "555-0101"), ("Bob Meyer", "555-0199")):
        vault.write(f"{name}.md", memory("Colleague at Acme.", "relationship", phone=phone))
    for folder in "AB":
        vault.write(f"{folder}/Lunch was late.md", memory("Lunch was late.", "event", date=2019))
    vault.write("Stale.md", memory("Nobody asks.", depends_on='"[[Gone]]"', status="active"))
    ours = vault.remember("We married in Lisbon.", type="event")["path"]
    vault.write("Mine.md", vault.read(ours).replace("Lisbon", "Porto"))
    vault.write(ours, vault.read(ours).replace("status: active", "status: attended"))
    before = vault.snapshot()
    for days in (0, 400):
        days_later(days)
        assert vault.call(CONSOLIDATE, apply=True) == {
            "applied": True,
            "merges": [],
            "archives": [],
        }
    assert vault.snapshot() == before


def test_consolidate_counts_disuse_from_when_it_first_saw_a_note(vault, days_later):
    def archives():
        return [proposal["title"] for proposal in vault.call(CONSOLIDATE)["archives"]]

    base = vault.remember("Billing runs on Postgres.")
    for claim in ("Take a snapshot.", "Feed the walrus."):
        vault.remember(claim, depends_on=[base["id"]])
    vault.call(FORGET, id=base["id"])
    synced = {"id": "01ARZ3NDEKTSV4RRFFQ69G5FAV", "status": "active", "machine": "other"}
    vault.write("Lunch.md", memory("Lunch was late.", "event", created="2016-07-30", **synced))
    assert archives() == []
    days_later(20)
    vault.answer("walrus")
    days_later(31)
    assert archives() == ["Take a snapshot"]
    days_later(181)
    vault.write("Decision.md", memory("We indent by four.", "decision", created="2016-07-30"))
    assert archives() == ["Lunch", "Feed the walrus", "Take a snapshot"]
    vault.call(CONSOLIDATE, apply=True)
    assert vault.found("lunch walrus snapshot indent") == ["Decision.md"]
