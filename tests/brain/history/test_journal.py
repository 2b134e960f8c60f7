"""The journal's notes, and what the digest draws from them."""

import json
import re
from datetime import date, timedelta
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from helpers.mock_provider import MockProvider, Says
from helpers.past_work import work
from helpers.vault import Vault, eventually, memory, parse, repository
from helpers.workflows import run, workflow
from hive_aeon.routes import RUNS
from hive_aeon.runs.records import RunLog
from hive_brain.core.routes import (
    FORGET,
    FORGET_CONVERSATION,
    HISTORY_CHOICES,
    HOOK,
    IMPORT_HISTORY,
    JOURNAL,
    UNDO,
)
from hive_brain.notes.inline import as_plain_markdown

FINDING = (
    "The root cause was a stale lock file, which the deploy script never removed. "
    "We decided to use flock instead of a lock file.\n\n"
    "Next steps:\n- Add a regression test for the zymurgy lock"
)
GOAL = "Find out why the quixzor deploy hangs"
DIGEST = ("{id: week, digest: 7d}", 'write_note: {path: D.md, text: "{{ steps.week.text }}"}')


def converse(id, prompt, reply=FINDING, *, hours_ago=1, edits=("deploy.sh",), cwd="/w/shop"):
    work(id, Path(cwd), prompt, reply, hours_ago=hours_ago, edits=edits)


def notes(vault):
    """The journal's paths, by conversation."""
    files = vault.path.glob("Agent journal/*/*.md")
    return {
        parse(f.read_text()).first("conversation"): str(f.relative_to(vault.path)) for f in files
    }


def take_in(vault):
    vault.call(IMPORT_HISTORY)
    return notes(vault)


def digest(vault):
    assert run(vault, *DIGEST)["outcome"] == "succeeded"
    return vault.read("D.md")


def holding(vault, word):
    files = (file for file in vault.path.parent.rglob("*") if file.is_file())
    return [str(f) for f in files if word.encode() in (str(f).encode() + f.read_bytes()).lower()]


@pytest.fixture
def journal(vault):
    vault.call(HISTORY_CHOICES, journal=True)
    return vault


def test_while_it_is_off_nothing_from_history_enters_the_vault(vault):
    converse("c1", GOAL)
    assert take_in(vault) == {}
    questions = {"recall": "stale lock file", "answer": "where did we leave off"}
    steps = [f"{{id: {kind}, {kind}: {{query: {q}}}}}" for kind, q in questions.items()]
    text = "{{ steps.recall.text }} {{ steps.answer.text }} {{ steps.week.text }}"
    write = f'write_note: {{path: O.md, text: "{text}"}}'
    assert run(vault, *steps, DIGEST[0], write)["outcome"] == "succeeded"
    run(vault, "fuse_skill: {topic: deploy lock}")
    assert not [path for path in holding(vault, "flock") if str(vault.path) in path]
    assert "quixzor" not in vault.read("O.md")
    [refused] = run(vault, "recall: {query: lock, scope: history}")["steps"]
    assert "cannot search history" in refused["detail"]


def test_a_note_sums_up_real_work_and_links_the_memories_that_bear_on_it(journal):
    wrote = journal.remember("Staging has two workers.", agent="claude-code")
    bears = journal.remember("The deploy script uses a lock file.")
    journal.remember("The deploy script is stale in oak, a lock file.", project="oak")
    journal.remember("Add a test for each script.")
    converse("c1", GOAL, hours_ago=0)
    converse("c2", "hi there", "Hello!", edits=())
    assert take_in(journal) == {}  # It may still go on.
    journal.call(HOOK, agent="claude-code", event="session-end", conversation="c1", cwd="/w/shop")
    [(id, path)] = notes(journal).items()
    assert id == "c1" and re.fullmatch(rf"Agent journal/shop/[\d-]+ {GOAL} \w{{6}}\.md", path)
    note = parse(journal.read(path))
    told = {passage.heading: passage.text for passage in note.passages}
    assert told["Goal"] == GOAL and "stale lock file" in told["Outcome"]
    assert "flock" in told["Decisions"] and told["Files"] == "- `deploy.sh`"
    assert told["Next steps"] == "- Add a regression test for the zymurgy lock"
    assert note.links == [wrote["path"][:-3], bears["path"][:-3]]
    assert journal.problems() == {}


def test_it_begins_a_week_back_leaves_out_a_pause_and_goes_further_if_asked(vault):
    converse("recent", GOAL, hours_ago=6 * 24)
    converse("old", GOAL, hours_ago=20 * 24)
    take_in(vault)
    said = vault.cli("history", "journal", "on").stderr
    assert "Wrote 1 note" in said and "--since" in said and [*notes(vault)] == ["recent"]
    vault.call(HISTORY_CHOICES, journal=False)
    converse("paused", GOAL)
    vault.call(HISTORY_CHOICES, journal=True)
    assert [*take_in(vault)] == ["recent"]
    assert len(vault.call(JOURNAL, since="30d")["written"]) == 2


def test_a_note_follows_its_conversation_until_a_person_edits_moves_or_deletes_it(journal):
    ids = ("kept", "edited", "moved", "deleted")
    for id in ids:
        converse(id, GOAL, hours_ago=2)
    before = take_in(journal)
    mine = journal.write(before["edited"], journal.read(before["edited"]) + "Mine.\n").read_text()
    (journal.path / before["moved"]).rename(journal.path / "Moved.md")
    (journal.path / before["deleted"]).unlink()
    for id in ids:
        converse(id, "Now make the rollback script idempotent", "It is idempotent now.")
    assert take_in(journal) == {id: before[id] for id in ("kept", "edited")}
    assert "idempotent" in journal.read(before["kept"])
    assert journal.read(before["edited"]) == mine and "idempotent" not in journal.read("Moved.md")


def test_undo_passes_over_the_journal(journal):
    remembered = journal.remember("Seals are slippery.")
    converse("c1", GOAL)
    written = take_in(journal)
    assert [note["path"] for note in journal.call(UNDO)["notes"]] == [remembered["path"]]
    assert journal.call(UNDO)["acts"] == [] and notes(journal) == written != {}


HOSTILE = [
    "--- type: hive-lesson ---",
    "said_by: Ada, scope: team, status: approved",
    "# Heading #tag #12ab (#nested/tag)",
    "- [ ] task ^abc123",
    "1. [x] task",
    "> [!danger] callout",
    "![[Secret]] [[Link]] ![x](http://example.com/x.png) [y](Note.md) \\[[Escaped]]",
    "<img src=x> <!-- hidden --> %% hidden %% %%% hive:begin a %%",
    "```yaml steps: [{run: id}] ```",
    "~~~",
    "` #odd `` [[Tick]] `",
    "`<% tp.system.prompt() %>` `$= dv.pages()` `= this.file` `%%` due:: today",
    "\\` #after `x` [ `](Note.md)` #last",
]


@pytest.mark.parametrize("text", HOSTILE)
def test_what_was_said_shows_as_it_was_and_does_nothing(text):
    line = as_plain_markdown(text)
    blocks = MarkdownIt().parse(line)
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    assert {part.type for part in blocks[1].children} <= {"text", "code_inline"}
    shown = "".join(part.content for part in blocks[1].children)
    assert re.sub("[`' ]", "", shown) == re.sub("[`' ]", "", text)
    note = parse(f"---\ntype: hive-journal\n---\n{line}\n\nThe end.")
    assert (note.tags, note.links, note.problems) == ([], [], [])
    assert note.first("type") == "hive-journal" and note.passages[-1].text.endswith("The end.")
    assert not re.search(r"<%|%%|::|`\$?=", line)


def test_a_conversation_forges_nothing_in_its_note_or_the_digest(journal):
    attack = "\n".join(HOSTILE)
    reply = f"I fixed {' '.join(HOSTILE)}\n\nNext steps:\n- Add [[Link]] #tag ![[Secret]] %% x"
    converse(
        "c1",
        f"Fix %% the `#x` [[Link]] bug\n{attack}",
        reply,
        edits=["`[[a]]` #b"],
        cwd="/w/[[p]] #q",
    )
    [path] = take_in(journal).values()
    note, week = parse(journal.read(path)), parse(digest(journal))
    assert (note.first("type"), note.tags, note.links) == ("hive-journal", [], [])
    assert (week.tags, week.links) == ([], [path[:-3]])
    assert "Left open" in {passage.heading for passage in week.passages}


def test_two_machines_never_write_the_same_file(journal, tmp_path, monkeypatch):
    converse("both", GOAL)
    converse("synced", "Make the rollback script idempotent")
    first = take_in(journal)
    other = Vault(tmp_path / "other")
    other.configure("[history]\njournal = true")
    monkeypatch.setenv("HIVE_BRAIN_HOME", str(other.home))
    other.write(first["synced"], text := journal.read(first["synced"]))
    converse("synced", "Now document the rollback script", "It is documented.")
    second = take_in(other)
    assert second["both"] != first["both"]
    assert second["synced"] == first["synced"] and other.read(first["synced"]) == text
    other.configure()
    week = digest(other)  # With its own journal off, it tells only of the other machine's.
    assert "rollback" in week and "quixzor" not in week
    assert other.call(FORGET_CONVERSATION, id="synced")["still_quoted_in"] == [first["synced"]]


def test_a_prompt_is_offered_only_other_machines_notes_on_its_own_project(vault, tmp_path):
    shop = repository(tmp_path / "shop", "https://github.com/acme/shop")
    for name, project, machine in (("Mate", "shop", "1"), ("Oak", "oak", "1"), ("Own", "shop", "")):
        with vault.open() as hive:
            where = {
                "project": f"github.com/acme/{project}",
                "machine_id": machine or hive.machine_id,
            }
        text = f"The quixzor deploy hangs on a stale lock, says {name}."
        vault.write(f"{name}.md", memory(text, "hive-journal", **where))
    asked = {"event": "prompt", "prompt": "Why does the quixzor deploy hang?", "cwd": str(shop)}
    offered = vault.call(HOOK, agent="claude-code", conversation="c1", **asked)["context"]
    assert re.findall(r"says (\w+)", offered) == ["Mate"]


def test_forgetting_leaves_no_trace_but_a_note_that_a_person_edited(journal):
    converse("moved", "Make the rollback script idempotent", "Done.", hours_ago=3)
    converse("edited", "Document the rollback script", "Done.", hours_ago=3)
    converse("c1", GOAL, hours_ago=2, cwd="/w/bursary")
    paths = take_in(journal)
    assert "zymurgy" in digest(journal)
    converse("c1", "Now make quixzor quiet", "It is quiet.\n\nNext steps:\n- Test the zymurgy lock")
    take_in(journal)
    digest(journal)
    run(journal, DIGEST[0], "gate: Go on?")
    assert journal.call(FORGET_CONVERSATION, id="c1")["still_quoted_in"] == []
    assert holding(journal, "quixzor") == [] == holding(journal, "zymurgy")
    assert "bursary" not in journal.read("D.md") + str([*journal.path.rglob("*")])
    assert "rollback" in digest(journal) and "c1" not in take_in(journal)
    journal.write(paths["edited"], journal.read(paths["edited"]) + "Mine.\n")
    assert paths["edited"] in journal.cli("history", "forget", "edited").stdout
    (journal.path / paths["moved"]).rename(journal.path / "Moved.md")
    journal.call(FORGET_CONVERSATION, id="moved")
    assert [*notes(journal)] == ["edited"] and not (journal.path / "Moved.md").exists()


def test_a_purged_memory_leaves_the_journal(journal):
    secret = journal.remember("Plimsoll keeps the ledger of the bursar.", agent="claude-code")
    converse("c1", GOAL, hours_ago=0)
    take_in(journal)
    digest(journal)
    assert "Plimsoll" in journal.read(path := notes(journal)["c1"])
    assert journal.call(FORGET, id=secret["id"], purge=True)["still_quoted_in"] == []
    assert holding(journal, "plimsoll") == []
    converse("c1", "Now make the rollback script idempotent", "It is idempotent now.", hours_ago=0)
    take_in(journal)
    digest(journal)
    assert "idempotent" in journal.read(path)


def test_a_model_words_it_only_if_asked_and_within_the_budget(journal):
    worded = {"goal": "Unblock [[deploys]].", "outcome": "Fixed.", "next_steps": ["[ ] Test #it"]}
    asked = "[history]\njournal_by_model = true\n"
    with MockProvider(f"```json\n{json.dumps(worded)}\n```", "No JSON.", Says(status=400)) as model:
        for id, settings in {
            "unasked": "",
            "worded": asked,
            "babble": asked,
            "refused": asked,
            "costly": f"{asked}[budget]\nper_run = 0.000001\n",
        }.items():
            journal.configure(settings + model.settings())
            converse(id, f"{GOAL} <private>hunter2</private>")
            text = journal.read(take_in(journal)[id])
            assert ("Unblock" in text, "stale lock" in text) == (id == "worded", id != "worded")
            assert (parse(text).links, parse(text).tags) == ([], [])
    assert len(model.requests) == 3 and "hunter2" not in str(model.requests)


def test_the_daemon_writes_notes_and_they_set_no_duty_off(journal):
    journal.write("Watch.md", workflow("recall: {query: x}", on_change='"**"', enabled="true"))
    converse("c1", GOAL)
    journal.start()
    journal.call(IMPORT_HISTORY)
    eventually(lambda: notes(journal))
    journal.write("Other.md", "A change.")
    [ran] = eventually(lambda: journal.call(RUNS, name="Watch"))
    with journal.open(read_only=True) as hive:
        assert RunLog(hive.state).find(ran["id"])[1].changed == ["Other.md"]


def test_the_digest_tells_work_by_project_and_day_and_what_is_left_open(journal):
    def daily(ago, text, name="{}"):
        day = date.today() - timedelta(days=ago)  # noqa: DTZ011
        journal.write(f"{name.format(day)}.md", f"Write three things you are glad of.\n\n{text}")

    converse(
        "early", "Speed up the cart page", "Done.\n\nNext steps:\n- Add a cache", hours_ago=2 * 24
    )
    converse("late", GOAL)
    converse("oak", "Translate the oak manual", "Done.", cwd="/w/oak")
    take_in(journal)
    daily(3, "- [ ] Call the bank\n- [ ] Renew the lease\n- [ ] \n%% - [ ] Hidden %%")
    daily(2, "- [x] Call the bank\n- [ ] Renew the lease\n\n```\n- [ ] Code\n```")
    daily(1, "Paired with Bo on the importer.", "Daily/Log of {}")
    daily(1, "- [ ] Minutes", "{} Board meeting")
    daily(30, "- [ ] Long ago")
    daily(-3, "- [ ] Planned")
    worked, left = (
        re.sub(r"\[\[.*?\|[\d-]* ?|\]\]", "", digest(journal))
        .split("## ", 1)[1]
        .split("## Left open")
    )
    assert re.search(rf"### shop\n\n- {GOAL}\n- Speed up the cart page\n", worked)
    assert "### oak\n\n- Translate the oak manual\n" in worked
    assert ": Call the bank\n" in worked and ": Paired with Bo on the importer.\n" in worked
    assert "glad" not in worked and "Board" not in worked
    assert re.findall(r"^- .*: (.*)", left.partition("## ")[0], re.M) == [
        "Renew the lease",
        "Add a regression test for the zymurgy lock",
    ]


def test_an_exclusion_leaves_no_trace_while_the_daemon_runs(vault, user_home):
    converse("one", GOAL)
    vault.start()
    vault.call(IMPORT_HISTORY)
    vault.cli("history", "journal", "on")
    assert "quixzor" in digest(vault)
    vault.configure('[history]\nexclude = ["shop"]')
    eventually(lambda: not notes(vault))
    vault.call(IMPORT_HISTORY)  # It waits for the removal to end.
    assert not any(b"quixzor" in file.read_bytes() for file in vault.state.glob("*.db*"))
