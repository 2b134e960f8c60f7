"""What format 1 stored, every later version opens whole. Never write the fixture again."""

import hashlib
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from helpers import PROJECT
from helpers.lessons import PASSPHRASE, decide
from helpers.vault import memory
from helpers.workflows import on_terminal, run, workflow
from hive_aeon.routes import DUTIES, RUNS, WORKFLOWS
from hive_aeon.runs.approvals import is_approved
from hive_aeon.steps import KINDS
from hive_aeon.workflows.library import load_workflows
from hive_brain.core.errors import HiveError, WriteRefusedError
from hive_brain.core.routes import CONFLICTS, LESSONS, PROPOSE, UNDO, USAGE, WHY
from hive_brain.core.state import MIGRATIONS, open_state
from hive_brain.hooks import other_editors
from hive_brain.lessons.keys import unlock_key
from hive_brain.location.find import create_state
from hive_brain.notes.edit_properties import set_properties
from hive_brain.semantic.cache import VectorCache
from hive_brain.vault.generated import is_unedited_skill

FIXTURE = PROJECT / "tests/fixtures/format-1"
TABLES = "SELECT name FROM sqlite_schema WHERE type = 'table'"


@pytest.fixture
def stored(vault):
    shutil.copytree(FIXTURE / "vault", vault.path, dirs_exist_ok=True, copy_function=shutil.copy)
    shutil.copy(FIXTURE / "signing-key", vault.home)
    create_state(vault.dirs)
    execute(vault.state / "state.db", (FIXTURE / "state.sql").read_text())
    return vault


def execute(file, script):
    with closing(sqlite3.connect(file)) as database:
        database.executescript(script)


def why(vault, name):
    (note,) = vault.path.glob(f"Memories/{name}*")
    return vault.call(WHY, id=re.search(r"id: (\w+)", note.read_text())[1])


def test_a_migration_is_never_edited():
    """To change a table, append a migration, and its digest here."""
    assert [hashlib.sha256(sql.encode()).hexdigest()[:16] for sql in MIGRATIONS] == [
        "87f4ae0f5ac5ad8d"
    ]


def test_the_manual_names_every_table(stored):
    manual = (PROJECT / "docs/formats.md").read_text()
    with closing(open_state(stored.dirs)) as state:
        assert [name for name in state.column(TABLES) if f"`{name}`" not in manual] == []


def test_memories_history_and_conflicts(stored):
    before, status = stored.snapshot(), stored.status()
    assert (status["notes"], status["memories"], status["problems"]) == (15, 8, [])
    billing = why(stored, "Billing runs on Postgres")
    assert (billing["confidence"], billing["project"], billing["reason"]) == (0.8, "oak", "speed")
    assert billing["evidence"] == [
        {"source": "load test", "content": "Twice as fast.", "reliability": 0.9}
    ]
    assert [old["claim"] for old in billing["history"]] == ["Billing runs on MySQL."]
    release = why(stored, "Run the migrations")
    assert (release["depends_on"], release["confirmations"]) == ([billing["id"]], 1)
    assert why(stored, "Standups")["status"] == "archived"
    assert stored.found("cache entries") == [why(stored, "The cache holds 64")["path"]]
    assert len(stored.found("memories disagreed", type="conflict")) == 1
    (conflict,) = stored.call(CONFLICTS)
    sides = {why(stored, f"The gateway listens on port {port}")["id"] for port in (8080, 9090)}
    assert set(conflict["memories"]) == sides
    assert stored.snapshot() == before


@pytest.mark.parametrize("forgets", ["", "DELETE FROM decisions"])
def test_signatures_hold_and_the_key_still_signs(stored, forgets):
    execute(stored.state / "state.db", forgets)  # Then the notes alone must prove it.
    lessons = {lesson["status"]: lesson for lesson in stored.call(LESSONS)}
    assert {status: (each["decided_by"], each["problem"]) for status, each in lessons.items()} == {
        "locked": ("Ada", None),
        "approved": ("Ada", None),
        "pending": (None, None),
    }
    assert (lessons["locked"]["pattern"], lessons["locked"]["files"]) == (r"\beval\(", ["*.py"])
    signer = unlock_key(str(stored.home), PASSPHRASE)
    assert decide(stored, lessons["pending"]["id"], signer=signer)["status"] == "approved"


def test_counts_go_on_from_those_in_the_notes_which_stay_as_they_are(stored):
    before = stored.snapshot()
    said = "Run the migrations before releasing the billing service."
    assert stored.remember(said, type="instruction")["outcome"] == "duplicate"
    assert why(stored, "Run the migrations")["confirmations"] == 2
    lesson = stored.call(PROPOSE, text="Keep functions short.")["id"]
    assert [each["confirmations"] for each in stored.call(LESSONS) if each["id"] == lesson] == [2]
    assert before.items() <= stored.snapshot().items()


def test_approvals_runs_and_skills(stored):
    with stored.open() as hive:
        assert [is_approved(hive.state, each) for each in load_workflows(hive, KINDS)] == [
            True,
            True,
        ]
    assert [(duty["name"], duty["problem"]) for duty in stored.call(DUTIES)] == [("Weekly", None)]
    gated, weekly = stored.call(RUNS)
    assert (gated["outcome"], weekly["outcome"]) == ("waiting", "succeeded")
    on_terminal(stored, "workflow", "resume", gated["id"])
    assert stored.read("Gated result.md").strip() == "kept"
    assert is_unedited_skill(stored.read("Skills/release-billing/SKILL.md"))


def test_undo_usage_and_presence(stored):
    totals = stored.call(USAGE)["totals"]
    assert (totals["calls"], totals["input_tokens"], totals["output_tokens"]) == (2, 200, 42)
    (own,) = stored.path.glob("Hive/Presence/*")
    shutil.copy(own, own.with_name("Machine other.md"))
    with stored.open() as hive:
        touches = list(other_editors._touches_on_other_machines(hive, own.stat().st_mtime))
    assert [(touch.path, touch.person) for touch in touches] == [("src/app.py", "ada@laptop")]
    stored.call(UNDO)
    assert why(stored, "Standups")["status"] == "active"
    stored.call(UNDO, count=100)
    assert not list(stored.path.glob("Memories/*"))


def test_a_newer_state_database_is_refused_and_not_written(stored):
    newer = f"PRAGMA journal_mode = DELETE; PRAGMA user_version = {len(MIGRATIONS) + 1}"
    execute(file := stored.state / "state.db", newer)
    before = file.read_bytes(), stored.snapshot()
    for words in (["remember", "--type", "fact", "--content", "x"], ["undo"], ["start"]):
        said = stored.cli(*words, code=1).stderr
        assert "upgrade hive-brain" in said and "move it away" not in said
    assert (file.read_bytes(), stored.snapshot()) == before


def test_a_newer_note_is_named_and_neither_read_nor_changed(vault):
    vault.write("One.md", memory("The walrus sleeps.", hive_format=1))
    notes = {
        "Fact.md": memory("The walrus swims.", id="01ABC", key="k", hive_format=3),
        "Rule.md": "\ufeff"
        + memory("A walrus.", "hive-lesson", Hive_Format=3).replace("\n", "\r\n"),
        "Duty.md": workflow("recall: walrus", every="1h", hive_format=3),
    }
    for path, text in notes.items():
        vault.write(path, text)
        assert "format 3" in vault.problems()[path]
        with pytest.raises(WriteRefusedError, match=r"upgrade hive-brain$"):
            set_properties(text, {"status": "archived"})
    assert vault.found("walrus", scope="full-vault") == ["One.md"]
    assert vault.call(WORKFLOWS) == vault.call(LESSONS) == []
    assert vault.remember("The walrus dives.", key="k")["supersedes"] == []
    with pytest.raises(HiveError):
        vault.call(WHY, id="01ABC")
    report = run(vault, "write_note: {path: Fact.md, region: r, text: x}", approved=True)
    assert "upgrade hive-brain" in report["steps"][0]["detail"]
    assert {path: vault.read(path) for path in notes} == notes


@pytest.mark.parametrize(
    "change", ["UPDATE meta SET value = '0' WHERE name = 'version'", "PRAGMA user_version = 99"]
)
def test_an_index_of_another_version_is_rebuilt(vault, change):
    vault.write("a.md", "walrus")
    vault.status()
    execute(vault.state / "index/catalog.db", f"DELETE FROM entries; {change}")
    assert vault.found("walrus") == ["a.md"]
    assert (vault.state / "index.damaged").exists() == ("user_version" in change)


def test_stored_vectors_of_a_newer_version_are_set_aside(tmp_path):
    execute(file := tmp_path / "cache.db", "CREATE TABLE other (a); PRAGMA user_version = 99")
    with closing(VectorCache(str(file))) as cache:
        assert cache.get([1]) == {}
