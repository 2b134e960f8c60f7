import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.faults import elsewhere
from helpers.mock_provider import MockProvider, Says
from helpers.vault import Vault, memory, parse
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import CONFLICTS, EVOLVE, RESOLVE, WHY
from hive_brain.language.claims import compare, read_claim
from hive_brain.service.operations import run_on


def verdict(first, second):
    one, other = (compare(*map(read_claim, pair)) for pair in ((first, second), (second, first)))
    assert one == other
    return "compatible" if not one else "conflict" if one.is_conflict else "duplicate"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("The cache holds 500 entries.", "The cache holds 800 entries.", "conflict"),
        ("The audit is on 3 May.", "The audit is on 9 June.", "conflict"),
        ("The worker restarts itself.", "The worker doesn't restart itself.", "conflict"),
        ("Compression is enabled for uploads.", "Compression is disabled for uploads.", "conflict"),
        ("Billing runs on MySQL.", "Billing runs on Postgres.", "conflict"),
        ("Mara owns the search index.", "Tomas owns the search index.", "conflict"),
        ("Prefer tabs over spaces.", "Prefer spaces over tabs.", "conflict"),
        ("It is big. The cache holds 5 GB.", "The cache holds 8 GB. We like it.", "conflict"),
        ("The staging pool holds 5 workers.", "The production pool holds 9 workers.", "compatible"),
        ("Tracing is on in staging.", "Tracing is not on in production.", "compatible"),
        ("The reader supports PDF.", "The reader supports EPUB.", "compatible"),
        ("Ada owns the search worker.", "Ada owns the fraud worker.", "compatible"),
        (
            "Deploy the search worker on Mondays.",
            "Deploy the fraud worker on Mondays.",
            "compatible",
        ),
        ("Deploy the worker on Mondays.", "Deploy the worker on Fridays.", "conflict"),
        ("Use pnpm for the web app.", "Use Yarn for the web app.", "conflict"),
        ("Ticket 41 is closed.", "Ticket 42 is closed.", "compatible"),
        (
            "The mail relay resends a rejected draft 2 times.",
            "The mail relay is old.",
            "compatible",
        ),
        (
            "The mail relay keeps drafts for 9 days.",
            "The mail relay responds within 5 ms.",
            "compatible",
        ),
        (
            "The mail relay stores its queue in Redis.",
            "The mail relay is written in Java.",
            "compatible",
        ),
        ("Sessions expire after one hour.", "sessions expire after 60 minutes", "duplicate"),
        ("We use Redis for caching.", "Redis is used for caching.", "duplicate"),
        ("Billing runs on Postgres.", "The billing service uses Postgres.", "duplicate"),
        (
            "Translations are managed in Crowdin.",
            "We manage translations with Crowdin.",
            "duplicate",
        ),
        ("Infra maintains the charts.", "The charts are maintained by infra.", "duplicate"),
        (
            "Run migrations before you release billing.",
            "Releasing billing late delays invoices.",
            "compatible",
        ),
        ("The freeze starts on December 15.", "The freeze begins 15 Dec.", "duplicate"),
    ],
)
def test_claims(first, second, expected):
    assert verdict(first, second) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use version 1.10 of the SDK.", "Use version 1.1 of the SDK."),
        ("The offset is -5.", "The offset is 5."),
        ("The fee is $5.", "The fee is €5."),
        ("Order 12345678901234567 shipped.", "Order 12345678901234568 shipped."),
        ("Ask Daniel about it.", "Ask Daniela about it."),
        ("Plan A is approved.", "Plan B is approved."),
        ("Ship on 2026-03-04.", "Ship on 2026-04-03."),
        ("The gateway calls the ledger.", "The ledger calls the gateway."),
        ("Copy it to the bucket.", "Copy it from the bucket."),
        ("Move from Redis to Kafka.", "Move from Kafka to Redis."),
        (
            "The billing team is late.",
            "The billing service is late.",
        ),
        ("Cats eat fish and dogs eat meat.", "Dogs eat fish and cats eat meat."),
        ("Ada reports to Bo.", "Bo reports to Ada."),
        ("Run lint, then build.", "Run build, then lint."),
        ("The parser is faster than the lexer.", "The lexer is faster than the parser."),
        ("Clear the store.", "Clear the build."),
        ("Write it in Go.", "Write it."),
        ("Never skip review.", "Always skip review."),
        ("You may rebase.", "You must rebase."),
        ("The job was green.", "The job is green."),
        ("Reads take 5 ms and writes 9 ms.", "Reads take 9 ms and writes 5 ms."),
        ("会議は月曜日です", "会議は月曜日ではない"),
    ],
)
def test_a_claim_that_differs_is_never_a_duplicate(first, second):
    assert verdict(first, second) != "duplicate"


WORDS = (
    "the A is not no use on in by than more 3 15 May pool Go over , and unsafe safe pm $ 会議 own"
)
CLAIMS = st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=9).map(" ".join)


@settings(derandomize=True, max_examples=1000, deadline=None, database=None)
@given(CLAIMS, CLAIMS)
def test_any_two_claims_get_one_verdict_and_none_contradicts_itself(first, second):
    verdict(first, second)
    assert verdict(first, first) != "conflict"


def test_a_conflict_is_shown_whole_and_settled_in_the_vault(vault):
    loser = vault.remember("The pool size is 20.", project="oak")
    built = vault.remember("Provision one small box.", depends_on=[loser["id"]])
    vault.remember("The pool size is 90.", project="elm")
    winner = vault.remember("The pool size is 50.", project="oak")
    (conflict,) = vault.json("conflicts")
    assert (conflict["memories"], winner["conflicts"]) == (
        [loser["id"], winner["id"]],
        [conflict["id"]],
    )
    text = vault.answer("is the pool size 20?", project="oak", budget=80)["text"]
    assert "is 20" in text and "is 50" in text and text.count("disputed") == 2
    with pytest.raises(HiveError, match="winner"):
        vault.call(RESOLVE, conflict=conflict["id"], winner=built["id"])
    words = (
        "resolve",
        conflict["id"],
        "--winner",
        winner["id"],
        "--reason",
        "checked the pool size",
    )
    reply = vault.json(*words, "--resolved-by", "ada")
    record = parse(vault.read(reply["path"]))
    assert (record.first("reason"), record.first("resolved_by")) == ("checked the pool size", "ada")
    assert winner["path"][9:-3] in record.first("winner")
    assert (reply["stale"], vault.call(CONFLICTS)) == ([built["id"]], [])
    assert "20" not in vault.answer("pool size 20", scope="full-vault")["text"].replace("202", "")
    vault.cli(*words, code=1)


def test_notes_typed_by_hand_conflict_until_one_is_mended(vault):
    vault.write("a.md", memory("# Retention\nLogs are kept for 14 days."))
    vault.write("b.md", memory("Logs are kept for 30 days."))
    before = vault.snapshot()
    assert sorted(vault.call(CONFLICTS)[0]["memories"]) == ["a.md", "b.md"]
    assert (vault.status()["conflicts"], vault.snapshot()) == (1, before)
    vault.write("b.md", memory("Logs are kept for two weeks."))
    assert vault.call(CONFLICTS) == []


def test_the_same_claim_far_apart_in_confidence(vault):
    vault.remember("The merger will close.", confidence=0.95)
    assert vault.remember("The merger will close.", confidence=0.8)["outcome"] == "duplicate"
    assert vault.remember("The merger will close.", confidence=0.2)["conflicts"]
    assert "confidence" in vault.call(CONFLICTS)[0]["reason"]
    for when in (None, "today"):
        text = vault.answer("merger", as_of=when)["text"]
        assert "confidence 0.95; disputed" in text and "confidence 0.2; disputed" in text


def test_a_false_alarm_is_dismissed_for_good(vault):
    vault.remember("The pool size is 20.")
    vault.cli("resolve", vault.remember("The pool size is 50.")["conflicts"][0], "--keep-both")
    shutil.rmtree(vault.state)
    assert (vault.call(CONFLICTS), len(vault.found("pool size"))) == ([], 2)


def test_a_model_checks_again_and_its_verdict_stays_in_the_vault(vault):
    vault.remember("The pool size is 20.")
    vault.remember("The cluster is stateless.")
    with MockProvider("1: compatible", "1: contradicts", Says(status=400)) as provider:
        vault.configure(provider.settings())
        assert vault.remember("The pool size is 50.")["conflicts"] == []
        assert vault.remember("Each node of the cluster remembers its users.")["conflicts"]
        failed = vault.remember("The pool size is 70.")
    assert len(failed["conflicts"]) == 2 and "not checked" in failed["notice"]
    before = vault.call(CONFLICTS)
    shutil.rmtree(vault.state)
    assert vault.call(CONFLICTS) == before and len(before) == 3


def test_a_model_checks_notes_typed_by_hand_when_asked(vault):
    for size in (20, 50):
        vault.write(f"{size}.md", memory(f"The pool size is {size}."))
    with MockProvider("1: contradicts") as provider:
        vault.configure(provider.settings())
        assert len(vault.json("conflicts")) == 1 and not provider.requests
        assert vault.json("conflicts", "--check") == vault.json("conflicts", "--check") != []
        assert len(provider.requests) == 1


@pytest.fixture
def machines(vault, tmp_path):
    """Two copies of a vault, each with its own state, and a sync that keeps the second's files."""
    other = Vault(tmp_path / "other")

    def sync():
        shutil.copytree(other.path, vault.path, dirs_exist_ok=True)
        shutil.copytree(vault.path, other.path, dirs_exist_ok=True)

    return vault, other, sync


@pytest.mark.parametrize("key", [None, "db"])
def test_two_machines_evolving_one_memory_give_a_conflict(machines, key):
    here, there, sync = machines
    old = here.remember("Billing runs on MySQL.", key=key)
    sync()
    ours = here.call(EVOLVE, memory_id=old["id"], content="We moved to Postgres.", title="Same")
    theirs = there.call(
        EVOLVE, memory_id=old["id"], content="Invoices live in Spanner now.", title="Same"
    )
    theirs = there.call(EVOLVE, memory_id=theirs["id"], content="Invoices live in Spanner 2.")
    sync()
    (conflict,) = here.call(CONFLICTS)
    assert (conflict["memories"], there.call(CONFLICTS)) == ([ours["id"], theirs["id"]], [conflict])
    assert "Postgres" in there.answer("invoices spanner")["text"]


def test_two_machines_settling_it_differently_lose_neither_side(machines):
    here, there, sync = machines
    first, second = (here.remember(f"The pool size is {size}.") for size in (20, 50))
    sync()
    for machine, winner in ((here, first), (there, second)):
        machine.call(RESOLVE, conflict=second["conflicts"][0], winner=winner["id"])
    shutil.copy(here.path / second["path"], there.path / second["path"])
    sync()
    assert len(here.found("pool size")) == 2
    here.call(RESOLVE, conflict=here.call(CONFLICTS)[0]["id"], winner=second["id"])
    assert here.found("pool size") == [second["path"]]


def test_the_state_folder_holds_nothing_that_the_vault_does_not(vault):
    base = vault.remember("The pool size is 20.")
    built = vault.remember("Provision one small box.", depends_on=[base["id"]])
    rival = vault.remember("The pool size is 50.")
    vault.call(RESOLVE, conflict=rival["conflicts"][0], winner=rival["id"])
    newest = vault.call(EVOLVE, memory_id=rival["id"], content="The pool size is 60.")
    disputed = vault.remember("The pool size is 70.")

    def everything():
        memories = (base, built, rival, newest, disputed)
        return [vault.call(WHY, id=m["id"]) for m in memories], vault.call(CONFLICTS)

    before = everything()
    shutil.rmtree(vault.state)
    assert everything() == before
    assert (before[0][1]["stale"], len(before[1])) == (True, 1)


@pytest.mark.parametrize("crowd", ["old versions", "siblings", "other projects"])
def test_look_alikes_hide_no_conflict_and_no_duplicate(vault, crowd):
    for number in range(30):
        text, more = f"The request timeout is {number} seconds.", {"status": "superseded"}
        if crowd != "old versions":
            more = {"project": f"p{number}"} if crowd == "other projects" else {}
            text = f"The request timeout of node n{number} is 99 seconds."
        vault.write(f"{number}.md", memory(text, **more))
    first = vault.remember("The request timeout is 30 seconds. It was raised after the outage.")
    second = vault.remember("The request timeout is 99 seconds.")
    assert [first["id"], second["id"]] in [c["memories"] for c in vault.call(CONFLICTS)]
    assert vault.remember("The request timeout is 99 seconds.")["id"] == second["id"]


def test_conflicts_depend_on_the_vault_and_not_on_how_it_came_to_be(vault, rng, tmp_path, size):
    def any_memory():
        parts = ("ledger mailer gateway", "worker proxy", "holds keeps", "1 2 3 4 5 6 7 8 9")
        claims = [
            "The {} {} {} {} jobs.".format(*(rng.choice(p.split()) for p in parts)) for _ in "ab"
        ]
        more = rng.choice([{}, {}, {"status": "archived"}, {"supersedes": rng.randrange(80)}])
        return memory(" ".join(claims[: rng.randint(1, 2)]), **more)

    with vault.open() as hive:
        for step in range(size(30, 300)):
            for number in rng.sample(range(80), rng.choice([1, 1, 20])):
                file = vault.write(f"{number}.md", any_memory())
                if rng.random() < 0.2:
                    file.unlink()
            hive.indexer.update()
            if step % 6 == 5:
                with vault.open(elsewhere(vault, tmp_path / f"state {step}")) as fresh:
                    assert run_on(hive, CONFLICTS, {}) == run_on(fresh, CONFLICTS, {})
        assert len(run_on(hive, CONFLICTS, {})) > 50
