"""What the vault looks like from Obsidian: its views, its reports and its properties."""

import json
import re
from datetime import date

import pytest
import yaml

from helpers.lessons import add_rule, found_team
from helpers.vault import eventually
from helpers.workflows import approve, workflow
from hive_aeon.reports.waiting import ApprovalQueue
from hive_aeon.routes import RUN_WORKFLOW, WORKFLOWS
from hive_aeon.steps import KINDS
from hive_brain.core.routes import CONFLICTS, EVOLVE, FORGET, LESSONS, PROPOSE, RESOLVE, WHY
from hive_brain.notes.model import MEMORY_TYPES

LIST = "Hive/Open conflicts.md"
SHAPES = {"datetime": date, "number": int | float, "checkbox": bool, "text": str}


@pytest.fixture
def lived_in(vault):
    """Holds every kind of note that the product writes."""
    vault.cli("init", vault.path)
    found_team(vault)
    fields = {"agent": "no", "project": "12:30", "tag": ["2024"], "confidence": 0.5, "key": "1e3"}
    base = vault.remember("Walruses dive for 30 minutes.", source="yes", **fields)
    vault.remember("Walruses dive for 30 minutes!", source="0123", **fields)
    vault.call(EVOLVE, memory_id=base["id"], content="Walruses dive long.", reason="null")
    vault.call(FORGET, id=vault.remember("Seals nap.", depends_on=[base["id"]])["id"])
    for subject in ("Tokens", "Leases", "Invites"):
        vault.remember(f"{subject} expire after 24 hours.")
        vault.remember(f"{subject} expire after 12 hours.")
    first, second, _ = vault.call(CONFLICTS)
    vault.call(RESOLVE, conflict=first["id"], winner=first["memories"][0], reason="on")
    vault.call(RESOLVE, conflict=second["id"], keep_both=True)
    add_rule(vault, "Never push to main.", "locked", pattern=r"^\s*git push: '#", files=["*.sh"])
    add_rule(vault, "Use tabs, not spaces.", fix="true")
    for text in (
        "Push to main.",
        "Use spaces, not tabs.",
        "Use spaces, never tabs.",
        "Feed zebras.",
    ):
        vault.call(PROPOSE, text=text, file="a.py")
    vault.write("Job.md", workflow("run: [echo]"))
    vault.cli("aeon", "fuse", "Job", "--schedule", "*/5 * * * *")
    approve(vault, "Job")
    return vault


def split(file):
    return re.fullmatch(r"(?:---\n(.*?\n)---\n)?(.*)", file.read_text(), re.DOTALL).groups("{}")


def notes_of(vault):
    return [file for file in vault.path.rglob("*.md") if "Templates" not in file.parts]


def test_each_property_has_one_type_that_the_editor_shows(lived_in):
    types = json.loads(lived_in.read(".obsidian/types.json"))["types"]
    for file in notes_of(lived_in):
        front = split(file)[0]
        assert not re.search(r"T\d\d:\d\d:\d\d\.", front)
        for name, value in yaml.safe_load(front).items():
            kind = types.get(name, "text")
            assert isinstance(value, SHAPES.get(kind, list)), (file, name)
            for item in value if isinstance(value, list) else ():
                assert isinstance(item, str), (file, name)


def test_everything_survives_a_rewriting_of_the_frontmatter(lived_in):
    def everything():
        memories = [lived_in.call(WHY, id=f"Memories/{f.name}") for f in files]
        routes = (LESSONS, CONFLICTS, WORKFLOWS)
        return memories, [lived_in.call(route) for route in routes], lived_in.problems()

    files = list(lived_in.path.glob("Memories/*"))
    before = everything()
    for file in notes_of(lived_in):
        front, body = split(file)
        file.write_text(f"---\n{yaml.safe_dump(yaml.safe_load(front), width=30)}---\n{body}")
    assert everything() == before


def test_the_views_show_only_properties_that_exist(lived_in):
    written = {name for file in notes_of(lived_in) for name in yaml.safe_load(split(file)[0])}
    typed_by_people = {"memoryType", "every", "after"}
    views = {file.stem: file.read_text() for file in lived_in.path.glob("Hive/*.base")}
    assert views.keys() == {"Memories", "Conflicts", "Lessons", "Duties"}
    for text in views.values():
        base = yaml.safe_load(text)
        assert all(view["type"] == "table" and view["order"] for view in base["views"])
        assert set(re.findall(r"note\.(\w+)", text)) <= written | typed_by_people
        assert set(re.findall(r"formula\.(\w+)", text)) <= base.get("formulas", {}).keys()
    assert " ".join(MEMORY_TYPES) in views["Memories"] and LIST in views["Conflicts"]


def test_the_list_of_conflicts_follows_the_memories_and_stays_out_of_undo(vault):
    vault.cli("init", vault.path)
    vault.start()
    shipped, first = vault.read(LIST), vault.remember("Tokens expire after 24 hours.")
    second = vault.remember("Tokens expire after 12 hours.")
    eventually(lambda: all(side["path"][:-3] in vault.read(LIST) for side in (first, second)))
    assert LIST not in vault.found("tokens expire", scope="full-vault")
    vault.cli("undo")
    assert not (vault.path / second["path"]).exists()
    eventually(lambda: vault.read(LIST) == shipped)


def test_a_gate_waits_only_while_its_run_can_go_on(vault):
    for question in ("Go?", "Really go?"):
        vault.write("Job.md", workflow(f"gate: {question}"))
        vault.call(RUN_WORKFLOW, name="Job")
        with vault.open() as hive:
            assert [gate.step.detail for gate in ApprovalQueue(hive, KINDS).gates] == [question]


def test_the_weekly_digest_tells_what_happened_and_quotes_no_pending_lesson(lived_in):
    lived_in.call(RUN_WORKFLOW, name="Job")
    [path] = lived_in.call(RUN_WORKFLOW, name="Weekly digest")["changed"]
    digest = lived_in.read(path)
    for part in ("Lessons: 2", "|Walruses dive long]]", "**or**", "2 in force", "Job: 1 succeeded"):
        assert part in digest
    for part in ("zebra", "Seals", "Billing runs on Postgres"):
        assert part not in digest
    assert path not in lived_in.found("walruses dive", scope="full-vault")
    assert lived_in.found("walruses", type="hive-report") == [path]
