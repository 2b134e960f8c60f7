import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from helpers.vault import memory, parse
from hive_brain import Evidence, HiveError, HiveMemory
from hive_brain.core.routes import CONFLICTS, EVOLVE, FORGET, WHY


@pytest.fixture(params=["daemon", "no daemon"])
def either(request, vault):
    if request.param == "daemon":
        vault.start()
    return vault


def test_a_memory_is_a_readable_note_with_its_provenance(either):
    reply = either.json(
        *("remember", "--type", "Decision", "--content", "-", "--tag", "data store"),
        *(
            "--agent-name",
            "ada",
            "--source",
            "review: 2",
            "--confidence",
            "0.7",
            "--project",
            "oak",
        ),
        *("--evidence", '{"source": "load test", "content": "No stalls", "reliability": 0.9}'),
        input="Billing runs on Postgres.\r\nIt has since March.",
    )
    assert (reply["outcome"], reply["conflicts"]) == ("created", [])
    text = either.read(reply["path"])
    assert text.endswith(
        "# Billing runs on Postgres\n\nBilling runs on Postgres.\nIt has since March.\n\n"
        "## Evidence\n\n- load test (reliability 0.9)\n  > No stalls\n"
    )
    note = parse(text)
    assert (note.memory.id, note.memory.type, note.memory.confidence) == (
        reply["id"],
        "decision",
        0.7,
    )
    assert (note.memory.agent, note.first("source"), note.tags) == (
        "ada",
        "review: 2",
        ["data-store"],
    )
    assert note.created and note.first("machine") and not note.problems
    assert either.recall("billing postgres")["hits"][0]["id"] == reply["id"]
    assert "(by ada)" in either.answer("billing postgres")["text"]


def test_over_http(vault):
    vault.start()
    http = vault.http()
    fields = {"type": "fact", "content": "The sky is blue."}
    outcomes = [
        http.post("/v1/memories", json=fields | more).json()["outcome"]
        for more in ({}, {}, {"allow_duplicate": True})
    ]
    assert outcomes == ["created", "duplicate", "created"]
    assert http.post("/v1/memories", json=fields | {"type": "gossip"}).status_code == 400


def test_in_python(either):
    hive, proof = HiveMemory(), Evidence(source="paper", content="Two\n\nlines", reliability=0.9)
    first = hive.write(
        claim="The market grew 12% in 2024.", evidence=[proof], confidence=0.85, agent_id="r1"
    )
    second = hive.write(claim="The market grew 3% in 2024.", agent_id="r2", dependencies=[])
    found = {item.id: item for item in hive.query("market growth", top_k=3)}[first.id]
    assert (found.claim, found.evidence) == ("The market grew 12% in 2024.", [proof])
    assert (found.confidence, found.agent_id) == (0.85, "r1")
    hive.resolve_conflict(
        hive.get_conflicts()[0].id, winner_id=first.id, reason="r", resolved_by="me"
    )
    assert (hive.get_conflicts(), hive.why(second.id).status) == ([], "superseded")
    with pytest.raises(HiveError, match="confidence"):
        hive.write("x", confidence=2)


@pytest.mark.parametrize(
    "title", ["../x", "a/b: c?", "CON", "長" * 300, "[[x]] #1", ".hidden", "same"]
)
def test_any_title_gives_a_portable_name_and_replaces_nothing(vault, title):
    paths = [vault.remember(f"Claim {word}", title=title)["path"] for word in ("walrus", "otter")]
    assert len(set(paths)) == len(vault.snapshot()) == 2
    for path in paths:
        folder, name = path.split("/")
        assert folder == "Memories" and len(name.encode()) < 140
        assert not set(name) & set('<>:"\\|?*#^[]') and name[0] != "."
    assert vault.recall("walrus")["hits"][0]["title"] == title[:200] + "…" * (len(title) > 200)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"type": "gossip"}, "type.*decision"),
        ({"content": " \n"}, "empty"),
        ({"content": "a\0b"}, "NUL"),
        ({"evidence": [{"source": " "}]}, "source"),
        ({"content": "x" * 100_001}, "content.*100000"),
        ({"confidence": 1.5}, "confidence"),
        ({"confidence": float("nan")}, "confidence"),
        ({"depends_on": ["01NOSUCH"]}, "01NOSUCH"),
        ({"evidence": [{"source": "x", "reliability": 7}]}, "reliability"),
        ({"content": "half \ud800"}, "surrogate"),
    ],
    ids=str,
)
def test_bad_input_names_its_cause_and_writes_nothing(vault, fields, named):
    with pytest.raises(HiveError, match=named):
        vault.remember(**{"content": "x"} | fields)
    assert vault.snapshot() == {}


def test_a_restatement_confirms_and_loses_nothing_it_brings(vault):
    first = vault.remember("The staging cluster has three nodes.", project="oak", agent="ada")
    proof = {"source": "kubectl", "content": "", "reliability": 1.0}
    again = vault.remember(
        "There are 3 nodes in the staging cluster",
        project="OAK",
        agent="bo",
        evidence=[proof],
        tag="k8s",
    )
    assert (again["outcome"], again["id"]) == ("duplicate", first["id"])
    why = vault.call(WHY, id=first["id"])
    assert (why["confirmations"], why["evidence"]) == (1, [proof])
    assert "  - There are 3 nodes" in vault.read(first["path"])
    assert "  - bo\n" in vault.read(first["path"]) and vault.found("nodes", tag="k8s")
    assert (
        vault.remember("The staging cluster has three nodes.", project="elm")["outcome"]
        == "created"
    )


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use `a && b`", "Use `a || b`"),
        ("Run git branch -d old", "Run git branch -D old"),
        ("The rate is 100 Mb", "The rate is 100 MB"),
        ("The build passes ✅", "The build passes ❌"),
        ("Set x = a + b", "Set x = a - b"),
        ("The fee is ¥500", "The fee is ₹500"),
        ("Ask Jan Roberts", "Ask Jan Robert"),
        ("Wrap it in <div>", "Wrap it in <span>"),
        ("Tests must run in CI", "Tests should run in CI"),
        ("Is the cache enabled?", "The cache is enabled."),
        ("Use ~~MySQL~~ Postgres", "Use MySQL ~~Postgres~~"),
        ("## Staging\nThe pool size is 5", "## Production\nThe pool size is 5"),
        ("Print 100%% then 50%% done", "Print 100%% then 70%% done"),
    ],
)
def test_what_differs_to_the_letter_is_no_duplicate(vault, first, second):
    assert [vault.remember(text)["outcome"] for text in (first, second)] == ["created"] * 2


def test_titles_can_say_what_a_claim_is_about(vault):
    claims = {
        "Staging pool": "The limit is 5.",
        "Production pool": "The limit is 5.",
        "Testing pool": "The limit is 9.",
    }
    replies = [vault.remember(claim, title=title) for title, claim in claims.items()]
    assert {(reply["outcome"], *reply["conflicts"]) for reply in replies} == {("created",)}


@pytest.mark.parametrize(
    "claim",
    [
        "Use LIKE '%%foo' never",
        "Use <!-- marker --> here",
        "---\ntype: goal\n---\n# H\n`%%`",
        "A\n\n## Evidence\nnone",
    ],
)
def test_a_claim_and_its_evidence_read_back_as_written(vault, claim):
    hive, proof = HiveMemory(), Evidence("s", "x LIKE '%%bar'", 0.5)
    written = hive.write(claim, [proof])
    assert (written.claim, written.evidence) == (claim, [proof])
    vault.write(written.path, vault.read(written.path) + "\nMy own line.\n")
    assert hive.why(written.id).evidence == [proof]
    assert "%%bar" in vault.answer("bar")["text"]


def test_edits_and_moves_in_obsidian_count(vault):
    base = vault.remember("Billing runs on MySQL.")
    built = vault.remember("Tune the ledger.", depends_on=[base["id"]])
    vault.write(
        "Elsewhere/" + base["path"][9:], vault.read(base["path"]).replace("MySQL.", "Postgres.")
    )
    (vault.path / base["path"]).unlink()
    assert "MySQL" not in vault.answer("what does billing run on")["text"]
    assert not vault.call(WHY, id=built["id"])["stale"]


def test_saying_it_again_on_new_grounds_makes_it_sound(vault):
    base = vault.remember("The load test passed.")
    stale = vault.remember("Postgres suits us.", depends_on=[base["id"]])
    newer = vault.call(EVOLVE, memory_id=base["id"], content="The second load test passed.")
    again = vault.remember("Postgres suits us.", depends_on=[newer["id"]])
    assert (again["supersedes"], vault.call(WHY, id=again["id"])["stale"]) == ([stale["id"]], False)


def test_forgetting_a_successor_revives_nothing(vault):
    for name, year in (("MySQL", 2025), ("Postgres", 2026)):
        vault.write(f"{name}.md", memory(f"Billing uses {name}", key="db", created=f"{year}-01-01"))
    vault.call(FORGET, id="Postgres")
    assert vault.found("billing") == []


def test_clones_and_worktrees_share_a_project_and_recall_prefers_it(either, tmp_path):
    def git(folder, *words):
        identity = ("-c", "user.name=t", "-c", "user.email=t@t")
        subprocess.run(
            ["git", *identity, "-C", tmp_path / folder, *words], check=True, capture_output=True
        )

    remotes = {
        "one": "git@git.example:Acme/oak.git",
        "two": "https://me:pw@git.example/acme/oak",
        "other": "ssh://git@git.example:22/acme/elm.git",
    }
    for folder, address in remotes.items():
        git(".", "init", folder)
        git(folder, "remote", "add", "origin", address)
    git("one", "commit", "--allow-empty", "-m", "x")
    git("one", "worktree", "add", "../tree")

    def remember(folder, claim):
        return either.json("remember", "--type", "fact", "--content", claim, cwd=tmp_path / folder)

    ours = remember("one", "Tests run with pytest and its many plugins.")
    assert parse(either.read(ours["path"])).first("project") == "git.example/acme/oak"
    assert remember("two", "Tests run with pytest and its many plugins.")["outcome"] == "duplicate"
    theirs, everyones = (
        remember("other", "Tests run with jest."),
        remember(".", "Tests run before lunch."),
    )
    assert theirs["conflicts"] == []
    hits = either.json("recall", "how do tests run", cwd=tmp_path / "tree")["hits"]
    assert [hit["id"] for hit in hits][-1] == theirs["id"]
    assert {hit["id"] for hit in hits[:2]} == {ours["id"], everyones["id"]}


def test_evolving_keeps_history(either):
    old = either.remember(
        "Billing runs on MySQL.", type="decision", key="db", project="oak", tag="a"
    )
    then = datetime.now(UTC).isoformat()
    new = either.json(
        "evolve",
        "--memory-id",
        old["id"],
        "--content",
        "Billing runs on Postgres.",
        "--reason",
        "locks",
    )
    assert (new["outcome"], new["conflicts"]) == ("created", [])
    for scope in ("tiered", "agent-memory", "full-vault"):
        assert either.found("billing mysql", scope=scope, type="decision", tag="a") == [new["path"]]
    assert "MySQL" in either.answer("billing", as_of=then)["text"]
    why = either.json("why", new["id"])
    assert (why["reason"], [m["status"] for m in why["history"]]) == ("locks", ["superseded"])
    with pytest.raises(HiveError, match=new["id"]):
        either.call(EVOLVE, memory_id=old["id"], content="Billing runs on Redis.")
    newest = either.remember("Billing runs on Spanner.", key="DB", project="oak")
    assert (newest["supersedes"], either.found("billing")) == ([new["id"]], [newest["path"]])


def test_a_memory_typed_by_hand_is_changed_only_where_needed(vault):
    typed = (
        "\ufeff---\r\ntype: agent-memory\r\nmemoryType: fact\r\nat: 12:30 # lunch\r\n---\r\nWalrus"
    )
    vault.write("Mine.md", typed)
    vault.call(EVOLVE, memory_id="Mine", content="Otter")
    lines = vault.read("Mine.md").split("\r\n")
    assert (lines.pop(4), "\r\n".join(lines)) == ("status: superseded", typed)
    assert parse(vault.read(vault.found("otter")[0])).properties.keys() >= {"at", "type"}
    assert "memoryType" not in vault.read(vault.found("otter")[0])


@pytest.mark.parametrize("how", ["evolve", "forget", "purge", "edit", "delete"])
def test_all_that_was_built_on_a_retired_memory_is_stale(vault, how):
    base = vault.remember("The load test passed.")
    middle = vault.remember("Postgres suits us.", depends_on=[base["id"]])
    top = vault.remember("Migrate the ledger in May.", depends_on=[middle["id"]])
    assert not vault.call(WHY, id=top["id"])["stale"]
    if how == "evolve":
        vault.call(EVOLVE, memory_id=base["id"], content="The load test failed.")
    elif how == "edit":
        vault.write(
            base["path"], vault.read(base["path"]).replace("status: active", "status: archived")
        )
    elif how == "delete":
        (vault.path / base["path"]).unlink()
    else:
        vault.call(FORGET, id=base["id"], purge=how == "purge")
    assert base["path"] not in vault.found("load test passed", scope="full-vault")
    assert vault.call(WHY, id=top["id"])["stale"]
    assert "(stale" in vault.answer("when do we migrate the ledger")["text"]
    assert vault.recall("migrate ledger")["hits"][0]["stale"]


def test_why_shows_the_chain(vault):
    proof = {"source": "bench", "content": 'It said "ok"] --> x', "reliability": 0.8}
    base = vault.remember("The load test passed.", agent="tester", evidence=[proof])
    top = vault.remember("Postgres suits us.", agent="architect", depends_on=[base["id"]])
    assert vault.json("why", base["id"])["dependents"] == [top["id"]]
    assert vault.json("why", top["id"])["depends_on"] == [base["id"]]
    tree, chart = (vault.cli("why", top["id"], *flag).stdout for flag in ((), ("--mermaid",)))
    for shown in (tree, chart):
        assert all(word in shown for word in ("architect", "tester", "bench (reliability 0.8)"))
    assert "└─ The load test passed" in tree
    assert chart.startswith("flowchart") and chart.count("-->") == 1


def test_cycles_are_refused_and_typed_ones_are_named(vault):
    base = vault.remember("Alpha holds.")
    top = vault.remember("Walrus follows.", depends_on=[base["id"]])
    before = vault.snapshot()
    with pytest.raises(HiveError, match="cycle"):
        vault.call(EVOLVE, memory_id=base["id"], content="Alpha is void.", depends_on=[top["id"]])
    with pytest.raises(HiveError, match="cycle"):
        vault.remember("Alpha holds.", depends_on=[top["id"]])
    assert vault.snapshot() == before
    vault.write("a.md", memory("One", depends_on='"[[b]]"'))
    vault.write("b.md", memory("Otter", depends_on='"[[a]]"'))
    assert vault.problems().keys() == {"a.md", "b.md"}
    assert "Otter" not in vault.cli("why", "a").stderr


def test_eight_writers_lose_nothing(either):
    def write(writer):
        shared = either.remember("Everyone agrees on this.")
        own = [
            either.remember(f"Ticket w{writer}x{n} is closed.", allow_duplicate=True)
            for n in range(5)
        ]
        return shared["outcome"], [reply["path"] for reply in own]

    with ThreadPoolExecutor(8) as pool:
        outcomes, paths = zip(*pool.map(write, range(8)), strict=True)
    assert sorted(outcomes) == ["created"] + ["duplicate"] * 7
    assert set(either.found("ticket", limit=100)) == {path for own in paths for path in own}
    assert either.call(WHY, id=either.found("everyone")[0])["confirmations"] == 7
    assert either.call(CONFLICTS) == []
