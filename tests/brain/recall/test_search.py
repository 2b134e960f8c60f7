import pytest

from helpers.vault import memory
from hive_brain.core.errors import UsageError
from hive_brain.language.tokens import estimate_tokens

HASH = "3f9a2c1be47d08a65c3b9e1f7d24a8c60b5e9d13"


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("会議", "明日の会議は中止"),
        ("猫", "我的猫很可爱"),
        ("회의", "내일 회의는 취소"),
        ("CAFE", "un café noir"),
        ("café", "the cafe\u0301 is shut"),
        ("Strasse", "die Straße"),
        ("deploying", "we deployed it"),
        ("заметки", "новая заметка"),
        ("rows", "call fetchRows first"),
        ("fetchrows", "call fetchRows first"),
        ("user map", "see load_user_map"),
        ("ＡＢＣ", "abc"),
        (HASH[:7], f"fixed in {HASH}"),
        ("to be or not to be", "To be, or not to be"),
        ("R", "written in R"),
        ("why is the zebra deploy slow", "the deploy is slow"),
    ],
)
def test_one_analyzer_serves_notes_and_memories(vault, query, text):
    vault.write("1.md", text)
    vault.write("2.md", memory(text))
    vault.write("3.md", "unrelated filler")
    assert sorted(vault.found(query, scope="full-vault")) == ["1.md", "2.md"]
    assert vault.found(query, scope="agent-memory") == ["2.md"]


@pytest.mark.parametrize(
    ("identifier", "decoy"),
    [
        ("OAK-42", "The oak is 42 years old, and OAK-421 and OAK-7 are about that oak."),
        ("load_user_map", "Load the map for each user: a user map takes time to load."),
        ("fetchRows", "Fetch rows, then fetch more rows."),
        ("v2.10.1", "Between v2.1.10 and v2.10.2 there was 1 release."),
        ("src/app.py", "Put app.py beside src/main.py in src."),
        ("C++", "C is small; C# is not C."),
        (HASH, f"See {HASH[:-1]}0 and {HASH[:7]}."),
    ],
)
def test_the_exact_identifier_ranks_first(vault, identifier, decoy):
    vault.write("Decoy.md", decoy)
    vault.write("Exact.md", f"Yesterday someone on the team mentioned {identifier} in a review.")
    for query in (identifier, f'"{identifier}"', f"`{identifier}`", identifier.lower()):
        assert vault.found(query)[0] == "Exact.md"


def test_a_query_is_text_never_syntax(vault):
    vault.write("a.md", memory("An error on disk: don't open Home with std::vec or --force, user."))
    for scope in ("agent-memory", "full-vault"):
        for query in (
            "error: disk",
            "don't",
            '"open',
            "[[Home]]",
            "std::vec",
            "--force",
            "-user",
            "(disk",
        ):
            assert vault.found(query, scope=scope) == ["a.md"], query
        for query in ("*", "", " ", "?", "\0", "title:*"):
            assert vault.found(query, scope=scope) == [], query


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"limit": 0}, "limit"),
        ({"limit": 201}, "limit"),
        ({"scope": "all"}, "scope.*full-vault"),
        ({"since": "1M"}, "since"),
        ({"since": "soonish"}, "since"),
        ({"until": "01/02/2024"}, "more than one date"),
        ({"as_of": "2025-13"}, "as_of"),
        ({"where": "status"}, "KEY=VALUE"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_bad_input_is_named(vault, fields, named):
    with pytest.raises(UsageError, match=named):
        vault.recall("x", **fields)


def test_a_hit_is_a_notes_best_passage(vault):
    vault.write(
        "Sea/A & B.md", "# Seals\n\nA seal basks.\n\n## Tusks\n\nA walrus has long tusks.\n"
    )
    (hit,) = vault.recall("walrus tusks seal")["hits"]
    assert (hit["title"], hit["heading"], hit["line"]) == ("Seals", "Tusks", 7)
    assert [hit["excerpt"][start:end] for start, end in hit["highlights"]] == ["walrus", "tusks"]
    assert hit["uri"] == "obsidian://open?vault=My%20vault&file=Sea%2FA%20%26%20B.md"
    assert (hit["type"], hit["id"]) == (None, None)


def test_a_hits_line_is_that_of_the_match(vault):
    vault.write("a.md", "Animals:\n\n%% x %%\n\n- seal\n- walrus\n- otter")
    assert vault.recall("walrus")["hits"][0]["line"] == 6


def test_a_memory_is_found_by_its_type(vault):
    vault.write("a.md", memory("Billing uses Postgres", "decision"))
    assert vault.found("decision", type="decision") == ["a.md"]


def test_a_link_supersedes_one_note_as_obsidian_resolves_it(vault):
    for path in ("oak/Cache.md", "elm/Cache.md", "A/B/Deep.md", "Old two.md"):
        vault.write(path, memory("walrus"))
    links = '["[[Cache]]", "[[B/Deep]]", "[old](Old%20two.md)"]'
    vault.write("oak/New.md", memory("walrus", supersedes=links))
    assert sorted(vault.found("walrus")) == ["elm/Cache.md", "oak/New.md"]


def test_file_times_never_decide_which_memory_holds(vault):
    for name in "ab":
        vault.write(f"{name}.md", memory("walrus", key="k"))
    assert len(vault.found("walrus")) == 2


def test_names_and_properties_find_a_note(vault):
    vault.write("Walrus.md", "")
    vault.write("b.md", "---\naliases: [Narwhal]\ntags: [arctic]\nauthor: Nansen\n---\nText")
    assert vault.found("walrus") == ["Walrus.md"]
    assert vault.found("narwhal") == vault.found("arctic") == vault.found("nansen") == ["b.md"]


def test_the_limit_is_filled(vault):
    vault.write(
        "Long.md", "The walrus, the walrus and the walrus, all at home on the same floe.\n\n" * 900
    )
    for number in range(210):
        vault.write(f"{number}.md", f"walrus number {number} of many")
    assert len(vault.found("walrus")) == 8
    assert len(set(vault.found("walrus", limit=200))) == 200


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"type": "Decision"}, "a"),
        ({"type": ["fact", "decision"]}, "ab"),
        ({"tag": "#Infra"}, "ab"),
        ({"tag": ["infra/db", "urgent"]}, "a"),
        ({"tag": "inf"}, ""),
        ({"project": "OAK"}, "ac"),
        ({"folder": "work"}, "ab"),
        ({"folder": "Work/Deep/"}, "b"),
        ({"folder": "/"}, "abc"),
        ({"where": "Owner=ada"}, "b"),
        ({"where": ["project=oak", "type=decision"]}, "a"),
        ({"since": "2026-03-04"}, "bc"),
        ({"until": "2026-03-04"}, "ab"),
        ({"since": "2026-03", "until": "2026-03"}, "b"),
        ({"since": "1d"}, "c"),
    ],
)
def test_filters(vault, fields, expected):
    first = memory(
        "walrus #urgent", "decision", tags="infra/db", project="oak", created="2026-01-01"
    )
    vault.write("Work/a.md", first)
    vault.write(
        "Work/Deep/b.md", memory("walrus", tags="Infra", owner="Ada", created="2026-03-04T18:00")
    )
    vault.write("Workshop/c.md", '---\nproject: "[[Projects/Oak|the oak]]"\n---\nwalrus')
    found = vault.found("walrus", scope="full-vault", **fields)
    assert "".join(sorted(path[-4] for path in found)) == expected


def test_a_filter_reaches_notes_far_down_the_ranking(vault):
    for number in range(500):
        vault.write(f"Loud/{number}.md", "walrus walrus")
    for number in range(150):
        vault.write(
            f"Quiet/{number}.md", "one walrus among many other words" if number == 7 else "x"
        )
    assert vault.found("walrus", folder="Quiet") == ["Quiet/7.md"]


def test_a_removed_property_no_longer_matches(vault):
    vault.write("a.md", memory("walrus", project="oak"))
    assert vault.found("walrus", project="oak") == ["a.md"]
    vault.write("a.md", memory("walrus"))
    assert vault.found("walrus", project="oak") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"status": "Superseded", "superseded_by": '"[[New]]"'}, {}),
        ({"status": "archived", "updated": "2026-01-01"}, {}),
        ({}, {"supersedes": '["[[old]]"]'}),
        ({"id": "01ABC"}, {"supersedes": "01ABC"}),
        ({"key": "db"}, {"key": "DB"}),
    ],
)
def test_only_what_holds_is_recalled(vault, old, new):
    vault.write("Old.md", memory("Billing uses MySQL", created="2025-01-01", **old))
    vault.write("New.md", memory("Billing uses Postgres", created="2026-01-01", **new))
    for scope in ("tiered", "agent-memory", "full-vault"):
        assert vault.found("billing", scope=scope) == ["New.md"]
        assert vault.found("billing", scope=scope, as_of="2025-06-01") == ["Old.md"]
        assert vault.found("billing", scope=scope, as_of="2026-06-01") == ["New.md"]
        assert vault.found("billing", scope=scope, as_of="2024") == []


def test_one_key_in_two_projects_is_two_memories(vault):
    vault.write("a.md", memory("walrus", key="db", project="oak"))
    vault.write("b.md", memory("walrus", key="db", project="elm", status="accepted"))
    assert len(vault.found("walrus")) == 2


def test_memories_come_first_only_when_they_answer(vault):
    vault.write("Memory.md", memory("The billing service uses the Postgres database."))
    vault.write("Runbook.md", "To rotate the billing service certificate, run renew-cert.")
    reply = vault.recall("which database does billing use")
    assert (reply["tier"], [hit["type"] for hit in reply["hits"]]) == ("agent-memory", ["fact"])
    reply = vault.recall("how to rotate the billing service certificate")
    assert (reply["tier"], reply["hits"][0]["path"]) == ("full-vault", "Runbook.md")


def test_an_answer_cites_its_evidence(vault):
    vault.write("Tusks.md", "---\ncreated: 2026-03-04\n---\nWalrus tusks grow to one metre.")
    vault.write("Other.md", "Nothing about the sea.")
    reply = vault.answer("how long do walrus tusks grow?")
    assert reply["text"] == "[1] Tusks, 2026-03-04\nWalrus tusks grow to one metre."
    assert [(source["path"], source["line"]) for source in reply["sources"]] == [("Tusks.md", 4)]
    assert reply["found"]


@pytest.mark.parametrize("budget", [20, 35, 80, 500])
@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("walrus", "The walrus sleeps on ice. "),
        ("会議", "明日の会議は中止です。"),
        ("x", "x,y;(z)!"),
    ],
)
def test_an_answer_stays_within_its_budget(vault, budget, query, sentence):
    for number in range(12):
        vault.write(f"A rather long title for note number {number}.md", f"{number} {sentence * 20}")
    reply = vault.answer(query, budget=budget)
    assert reply["found"] and query in reply["text"]
    assert reply["tokens"] == estimate_tokens(reply["text"]) <= budget


@pytest.mark.parametrize(
    "question", ["what is the capital of Peru", "", "how is the walrus insured against fire"]
)
def test_an_answer_says_when_the_vault_has_nothing(vault, question):
    vault.write("a.md", "The walrus is asleep on the ice.")
    reply = vault.answer(question)
    assert (reply["found"], reply["sources"]) == (False, [])
    assert "nothing" in reply["text"]


def test_the_token_estimate():
    assert [estimate_tokens(text) for text in ("", "abcdefghijkl", "a, b!", "会議abc")] == [
        0,
        3,
        4,
        3,
    ]
