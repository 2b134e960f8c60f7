from pathlib import Path

import pytest

from helpers.fusion import project, put, workflow  # noqa: F401
from helpers.mock_provider import MockProvider
from hive_aeon.routes import FUSE_WORKFLOW, RUN_WORKFLOW
from hive_brain.core.errors import WriteRefusedError

pytestmark = pytest.mark.usefixtures("project")


def fuse(vault, goal):
    return vault.call(FUSE_WORKFLOW, goal=goal, name="Job", cwd=str(Path.cwd()))


def kinds(fused):
    return [step["kind"] for step in fused["dry_run"]["steps"]]


def test_a_goal_becomes_a_workflow_that_runs(vault):
    vault.remember("Billing moves to Postgres.", type="decision")
    goal = "Every Monday, collect last week's decisions and write a report"
    shown = vault.cli("workflow", "fuse", goal).stdout
    assert "1 recall" in shown and "writes Reports/" in shown and "aeon fuse" in shown
    assert not (vault.path / "Reports").exists()
    (path,) = vault.json("workflow", "run", "Collect last week's decisions")["changed"]
    assert "Billing moves to Postgres." in vault.read(path)
    assert vault.json("workflow", "fuse", goal)["outcome"] == "unchanged"


def test_saved_parts_are_reused_and_gates_are_shown(vault):
    saved = workflow("Deletes old backups.", "run: [prune]", head="inputs: {days: }")
    vault.write("Prune.md", saved)
    put(Path("Makefile"), "lint: ## Check the style\n\ttouch linted\n")
    fused = fuse(vault, "check the style, ask me first, delete old backups, run `git gc`")
    assert kinds(fused) == ["run", "gate", "workflow", "run", "run"]
    assert fused["gates"][:2] == [
        f"runs make lint in {Path.cwd()} (needs approval)",
        "waits for a person: ask me first",
    ]
    assert fused["missing"] == ["--input days=VALUE"]
    assert vault.call(RUN_WORKFLOW, name="Job", inputs={"days": "3"})["outcome"] == "denied"
    assert not Path("linted").exists()


@pytest.mark.parametrize(
    "goal", ["juggle walruses", "summarise it", "run `a | b`", "write a report"]
)
def test_a_missing_piece_is_named_and_stops_the_run(vault, goal):
    assert fuse(vault, goal)["missing"][0].startswith(goal)
    assert vault.call(RUN_WORKFLOW, name="Job")["outcome"] == "waiting"


def test_with_a_model_it_summarises_and_follows_skills(vault):
    vault.write("Skills/groom/SKILL.md", "---\nname: groom\ndescription: Brush a walrus.\n---\nGo.")
    with MockProvider("unused") as provider:
        vault.configure(provider.settings())
        fused = fuse(vault, "recall walrus facts, summarise them, brush the walrus")
    assert (kinds(fused), fused["missing"]) == (["recall", "llm", "agent"], [])
    assert fused["dry_run"]["needs_approval"] and provider.requests == []


def test_a_goal_stays_text_and_replaces_no_note(vault):
    fuse(vault, "remember that templates look like {{ today }}")
    (path,) = vault.call(RUN_WORKFLOW, name="Job")["changed"]
    assert "look like {{ today }}" in vault.read(path)
    before = vault.snapshot()
    with pytest.raises(WriteRefusedError, match="--name"):
        fuse(vault, "recall walruses")
    assert vault.snapshot() == before
