"""The daemon's feed of events."""

from helpers.lessons import add_rule, decide, found_team
from helpers.vault import eventually, repository
from helpers.workflows import run
from hive_brain.core.feed import EVENTS_KEPT, Feed
from hive_brain.core.routes import EVENTS, HOOK, PROPOSE
from hive_brain.service.events import EventsRequest, list_events


def told(vault, words, after=0):
    """The first event that holds these words, once there is one."""
    events = lambda: vault.call(EVENTS, after=after)  # noqa: E731
    return eventually(lambda: [each for each in events() if words in each["text"]])[0]


def test_the_feed_is_bounded_and_read_from_an_id():
    feed = Feed()
    for number in range(EVENTS_KEPT + 10):
        feed.publish("note", str(number))
    kept = feed.after(0)
    assert [event.text for event in kept] == [str(n) for n in range(10, EVENTS_KEPT + 10)]
    assert feed.after(kept[-3].id) == kept[-2:]


def test_a_credential_is_masked(vault):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    with vault.open() as hive:
        hive.feed.publish("note", f"{token}.md changed")
        [event] = list_events(hive, EventsRequest())
    assert token not in event.text and event.text.endswith("changed")


def test_notes_and_memories_are_told_and_ids_rise_across_a_restart(vault):
    vault.start()
    vault.remember("Billing runs on Postgres.", agent="codex")
    memory = told(vault, "Memory written by codex: Billing runs on Postgres")
    burst = vault.path.parent / "Burst"
    burst.mkdir()
    for number in range(40):
        (burst / f"{number}.md").write_text("A note.")
    burst.rename(vault.path / "Burst")
    notes = told(vault, "40 notes changed")
    assert vault.call(EVENTS) == [memory, notes]
    vault.close()
    vault.start()
    (vault.path / "Burst/7.md").unlink()
    assert told(vault, "A note was removed", after=notes["id"])["kind"] == "note"


def test_a_purge_leaves_nothing_in_the_feed(vault):
    vault.start()
    secret = vault.remember("The safe is behind the painting.")
    told(vault, "painting")
    vault.cli("forget", secret["id"], "--purge")
    vault.write("Later.md", "A note.")
    told(vault, "Later.md")
    assert "painting" not in str(vault.call(EVENTS))


def test_a_lessons_life_is_told_without_its_words(vault):
    found_team(vault)
    lock = add_rule(vault, "Never use npm.", "locked")
    vault.start()
    lesson = vault.call(PROPOSE, text="Indent with zebra stripes.", said_by="Grace")["id"]
    assert told(vault, "Lesson proposed by Grace")["lesson"] == lesson
    vault.call(PROPOSE, text="Indent with zebra stripes.")
    told(vault, "Lesson confirmed, now said 2 times")
    decide(vault, lesson)
    told(vault, "Lesson approved by Ada")
    vault.call(PROPOSE, text="Always use npm.")
    told(vault, "Lesson blocked")
    assert "zebra" not in str(vault.call(EVENTS)).lower()
    assert lock not in str(vault.call(EVENTS))


def test_agents_and_runs_are_told_without_the_prompt(vault, tmp_path):
    found_team(vault)
    lock = add_rule(vault, "Never use npm.", "locked", pattern="npm i")
    vault.start()
    repository(tmp_path / "oak")
    agent = {"agent": "codex", "cwd": str(tmp_path / "oak")}
    edit = {"path": str(tmp_path / "oak/a.sh")}
    vault.call(HOOK, **agent, event="session-start")
    vault.call(HOOK, **agent, event="prompt", prompt="No, always use zebra stripes, not dots.")
    vault.call(HOOK, **agent, event="before-tool", edits=[edit | {"new": "npm i"}])
    vault.call(HOOK, **agent, event="after-edit", edits=[edit | {"new": "ls"}])
    run(vault, "recall: {query: x}")
    for words in ("codex started in oak", "tokens of context", "codex edited a.sh"):
        told(vault, words)
    assert told(vault, "Denied codex's edit of a.sh")["lesson"] == lock
    told(vault, "Run of Job: succeeded")
    told(vault, "Lesson proposed")
    assert "zebra" not in str(vault.call(EVENTS)).lower()
