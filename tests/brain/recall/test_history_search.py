import os
import shutil
import time

import pytest

from helpers.chats import Chat
from helpers.vault import memory, repository
from hive_brain.core.routes import HOOK
from hive_brain.language.intents import looks_back
from hive_brain.language.tokens import estimate_tokens

CAUSE = "The root cause is that the invoice query has no index on customer_id."
ERROR = "ImportError: cannot import name 'ledger_rows' from 'billing.export'"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", "git@github.com:acme/shop.git")


@pytest.fixture
def worked(vault, user_home, shop):
    """Three conversations in two projects, imported."""
    chat = Chat(user_home, "slow", shop).say("The nightly export times out, can you find out why?")
    chat.reply("Let me look at the export job.").run("psql -f explain.sql")
    chat.reply(f"{CAUSE} Postgres scans all forty million rows for each customer.")
    chat.say("Add the index, and never lock the table in office hours").edit("db/0042_index.sql")
    chat.reply(
        "I chose CREATE INDEX CONCURRENTLY rather than partitioning, because it needs no "
        "downtime.\n\nNext step: run the migration on staging tomorrow."
    )
    chat = Chat(user_home, "tests", shop).say("Get the billing tests to pass again, please")
    chat.run("pytest tests/billing", f"collected 3 items\nE   {ERROR}", ok=False)
    chat.reply("The function was renamed to export_rows, and one caller still has the old name.")
    chat.edit("billing/report.py").run("pytest tests/billing", "3 passed").reply("All pass.")
    chat = Chat(user_home, "blog", "/gone/blog").say("Why does the sitemap export come out empty?")
    chat.reply("The sitemap is empty because drafts are filtered out twice.")
    vault.cli("history", "import")
    return vault


def offered(vault, prompt, cwd, conversation="new"):
    fields = {"agent": "codex", "event": "prompt", "conversation": conversation, "cwd": str(cwd)}
    return vault.call(HOOK, prompt=prompt, **fields)["context"]


@pytest.mark.parametrize("with_meaning", [False, True])
def test_the_next_days_questions_are_answered_and_others_are_not(worked, model, with_meaning):
    if with_meaning:
        worked.configure(embeddings="")
        worked.start()
    for question, evidence in {
        "why did the nightly export time out?": "no index on customer_id",
        "what was the root cause of the slow export": "no index on customer_id",
        "why didn't we use partitioning?": "it needs no downtime",
        "what is the next step for the migration": "on staging tomorrow",
        "what did I say about locking the table": "User: Add the index, and never lock",
    }.items():
        reply = worked.answer(question)
        assert evidence in reply["text"] and reply["semantic"] == with_meaning, question
    dinner = (
        "Six guests come on Saturday, one vegan, and my oven is small. What can I cook for the "
    )
    dinner += "table in two hours, ideally with a pudding that keeps in the fridge overnight?"
    for question in (
        "which font does the logo use?",
        "why did we move from Kafka to Pulsar",
        dinner,
    ):
        assert not worked.answer(question)["found"], question


def test_a_hit_is_a_conversation_with_its_agent_date_project_and_turn(worked):
    hits = worked.recall("export index")["hits"]
    assert sorted(hit["conversation"] for hit in hits) == ["blog", "slow", "tests"]
    [hit, *_] = worked.recall("forty million rows", explain=True)["hits"]
    assert (hit["path"], hit["agent"], hit["project"], hit["date"][:7], hit["uri"]) == (
        *("history:slow", "claude-code", "github.com/acme/shop", "2026-03", ""),
    )
    printed = worked.cli("recall", "forty million rows", "--project", "*").stdout
    assert "claude-code  github.com/acme/shop  2026-03" in printed
    turns = worked.json("history", "show", "slow")["turns"]
    assert [turn["text"] for turn in turns if turn["number"] == hit["line"]] == [hit["excerpt"]]
    assert sum(hit["explain"].values()) == pytest.approx(hit["score"], abs=0.2)


def test_a_pasted_error_finds_what_fixed_it(worked):
    text = worked.answer(f"Traceback (most recent call last):\n  File x.py, line 3\n{ERROR}")[
        "text"
    ]
    assert "It passed after edits to billing/report.py." in text
    assert "renamed to export_rows" in text


def test_a_question_from_a_project_keeps_to_it(worked, shop, tmp_path):
    def found(**fields):
        return set(worked.found("export", **fields))

    (tmp_path / ".git").mkdir()  # As Codex's sandbox leaves it.
    ours = {"history:slow", "history:tests"}
    assert found(cwd=str(shop)) == ours and found(cwd=str(tmp_path)) == {*ours, "history:blog"}
    assert found(cwd=str(shop), project="blog") == {"history:blog"}
    assert found(cwd=str(repository(tmp_path / "other"))) == found(since="2026-04") == set()


def test_scopes_and_a_note_goes_before_talk_that_says_the_same(worked):
    worked.write("Export.md", f"The nightly export times out. {CAUSE}")
    question = "why does the nightly export time out"
    assert worked.found(question)[:2] == ["Export.md", "history:slow"]
    assert worked.found(question, scope="full-vault") == ["Export.md"]
    assert worked.found(question, scope="history")[0] == "history:slow"
    assert worked.answer(question)["sources"][0]["path"] == "Export.md"
    worked.write("Font.md", memory("The logo is set in Futura."))
    assert worked.found("which font is the logo set in") == ["Font.md"]


def test_a_source_says_when_its_files_have_changed(worked, shop, user_home):
    def changed():
        reply = worked.answer("why didn't we use partitioning?")
        files = reply["sources"][0]["changed_files"]
        assert ("files have changed since" in reply["text"]) == bool(files)
        return files

    (file := shop / "db/0042_index.sql").parent.mkdir()
    file.touch()
    assert changed() == ["db/0042_index.sql"]
    os.utime(file, (0, 0))
    assert changed() == []
    Chat(user_home, "later", shop, at=time.time()).say("Tidy up").edit("db/0042_index.sql")
    worked.cli("history", "import")
    assert changed() == ["db/0042_index.sql"]


@pytest.mark.parametrize("budget", [20, 35, 60, 120])
def test_a_pack_from_history_keeps_to_its_budget(worked, budget):
    reply = worked.answer("what did I say about locking the table", budget=budget)
    assert "lock" in reply["text"] and estimate_tokens(reply["text"]) <= budget


@pytest.mark.parametrize("with_meaning", [False, True])
def test_a_prompt_gets_a_finding_once_and_only_from_its_project(
    worked, shop, tmp_path, model, with_meaning
):
    if with_meaning:
        worked.configure(embeddings="")
        worked.start()
    question = "Why does the nightly export time out?"
    assert f"| {CAUSE}" in offered(worked, question, shop)
    assert CAUSE not in offered(worked, question, shop)
    assert CAUSE not in offered(worked, question, shop, conversation="slow")
    assert "billing/report.py" in offered(worked, f"I get this:\n{ERROR}", shop, "third")
    for prompt in (
        "What did we find out earlier about the nightly export?",
        "The nightly export times out again",
    ):
        assert CAUSE in offered(worked, prompt, shop, prompt)
    for folder in (tmp_path, repository(tmp_path / "other")):
        assert offered(worked, question, folder, str(folder)) == ""
    assert offered(worked, "Add a CSV format to the nightly export", shop, "fourth") == ""


def test_a_damaged_index_of_history_is_made_anew(worked):
    for file in (worked.state / "index/history/tantivy").glob("*.term"):
        file.write_bytes(b"junk")
    assert worked.found("sitemap") == ["history:blog"]
    shutil.rmtree(worked.state / "index/history")
    assert worked.found("sitemap") == ["history:blog"]


def test_which_prompts_look_back():
    asking = ("Why did we drop Redis?", "ok, what was the flag", "how did I fix this last time?")
    assert all(map(looks_back, asking))
    assert not any(map(looks_back, ("Keep what was there", "Fix yesterday's bug", "why not?")))


def test_much_talk_of_the_same_does_not_bury_a_note(vault, user_home):
    vault.write("Rules.md", "Never push to the release branch on a Friday.")
    for number in range(6):
        Chat(user_home, f"c{number}").say("Commit this and push the branch").reply("Pushed.")
    vault.cli("history", "import")
    assert vault.found("commit this and push the branch").index("Rules.md") <= 2
