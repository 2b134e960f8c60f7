import json
from pathlib import Path

import pytest

from helpers.fusion import project, put, workflow  # noqa: F401
from helpers.vault import memory
from hive_aeon.lookup.matching import intents_of
from hive_aeon.routes import CAPABILITIES, SAVINGS
from hive_brain.language.tokens import estimate_tokens

pytestmark = pytest.mark.usefixtures("project")

SKILL = (
    "---\nname: ship-docs\ndescription: Publish the manual.\n---\nRun `git push` with $PAGES_TOKEN."
)


def intent(vault, task):
    (found,) = vault.call(CAPABILITIES, task=task, cwd=str(Path.cwd()))["intents"]
    return found


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("find and fix the leak, then tag it", ["find and fix the leak", "tag it"]),
        ("run `a, b and c` and tell Ada. Go home.", ["run `a, b and c`", "tell Ada", "Go home"]),
        ("do it", ["do it"]),
    ],
)
def test_a_task_is_split_into_intents(task, expected):
    assert intents_of(task) == expected


def test_each_intent_gets_a_part_or_a_gap(vault):
    vault.write("Skills/ship-docs/SKILL.md", SKILL)
    vault.write(
        "Prune.md", workflow("Deletes old backups.", "run: [prune]", head="inputs: {days: }")
    )
    task = "publish the manual, delete old backups, undo the last write and juggle walruses"
    skill, saved, command, gap = vault.json("capabilities", task)["intents"]
    assert (skill["chosen"]["name"], skill["credentials"]) == ("ship-docs", ["PAGES_TOKEN"])
    assert skill["missing"] == ["PAGES_TOKEN is not set"] and "push" in skill["gates"][0]
    assert saved["chosen"]["invoke"] == "hive-brain workflow run Prune"
    assert saved["gates"] == ["runs prune (needs approval)"]
    assert saved["missing"] == ["--input days=VALUE"]
    assert command["chosen"]["invoke"] == "hive-brain undo"
    assert "POST /v1/undo" in [option["name"] for option in command["alternatives"]]
    assert gap["chosen"] is None and gap["missing"]


def test_mcp_servers_are_found_and_their_secrets_are_not(vault, monkeypatch):
    monkeypatch.setenv("JIRA_API_TOKEN", "hunter2")
    slack = {"command": "x", "args": ["--key=hunter2"], "env": {"SLACK_BOT_TOKEN": "hunter2"}}
    put(
        Path(".mcp.json"),
        json.dumps({"mcpServers": {"slack": slack | {"tools": ["post_message"]}}}),
    )
    put(Path.home() / ".codex/config.toml", '[mcp_servers.jira]\nenv_vars = ["JIRA_API_TOKEN"]')
    put(Path.home() / ".cursor/mcp.json", "{broken")
    reply = vault.json("capabilities", "post a message to Slack, then open Jira")
    assert [(i["chosen"]["name"], i["credentials"], i["missing"]) for i in reply["intents"]] == [
        ("slack/post_message", ["SLACK_BOT_TOKEN"], []),
        ("jira", ["JIRA_API_TOKEN"], []),
    ]
    assert "hunter2" not in json.dumps(reply)


def test_registered_docs_agents_and_project_commands_are_found(vault, tmp_path):
    docs = tmp_path / "docs"
    refund = {"summary": "Refund a payment", "security": [{"apiKey": []}]}
    put(docs / "pay.json", json.dumps({"paths": {"/refunds": {"post": refund}}}))
    tool = {"name": "forecast", "description": "Weather", "annotations": {"readOnlyHint": True}}
    put(docs / "sky.json", json.dumps({"tools": [tool]}))
    put(docs / "kafka.md", "# Kafka\n\nHow we stream.\n\n## Partitions\n\nTwelve.")
    put(Path("Makefile"), "lint: ## Check the style\n\truff check\n")
    vault.write("m.md", memory("# Walrus migration routes\nNorth.", agent="biologist"))
    vault.configure(f'[sources]\ndocs = ["{docs}"]')
    route = intent(vault, "refund a payment")
    assert (route["chosen"]["name"], route["credentials"]) == ("pay POST /refunds", ["apiKey"])
    assert route["gates"] and not intent(vault, "weather forecast")["gates"]
    assert intent(vault, "kafka partitions")["chosen"]["kind"] == "doc"
    assert intent(vault, "lint the style")["chosen"]["invoke"] == "make lint"
    assert intent(vault, "walrus migration")["chosen"]["name"] == "biologist"


@pytest.mark.parametrize("budget", [50, 90, 150])
def test_the_budget_holds_and_no_gate_is_dropped(vault, budget):
    task = "undo the last write, purge a memory, settle a conflict and stop the daemon"
    reply = vault.call(CAPABILITIES, task=task, budget=budget)
    assert estimate_tokens(reply["text"]) == reply["tokens"] <= budget
    assert len(reply["intents"]) + reply["left_out"] == 4
    assert reply["intents"] and all(found["gates"] for found in reply["intents"])


def test_the_daemon_follows_new_skills(vault):
    vault.start()
    with vault.http() as http:
        query = {"task": "publish the manual"}
        assert "ship-docs" not in http.get("/v1/capabilities", params=query).json()["text"]
        vault.write("Skills/ship-docs/SKILL.md", SKILL)
        vault.cli("index")
        assert "ship-docs" in http.get("/v1/capabilities", params=query).json()["text"]


def test_the_benchmark_has_three_scenarios_and_says_which_cannot_run(vault):
    vault.write("a.md", "# Walrus\n\n" + "The walrus has tusks.\n\n" * 200)
    assert list(vault.call(SAVINGS)["skipped"]) == ["workflow-reuse"]
    vault.write("Job.md", workflow("Counts walrus tusks.", "recall: walrus"))
    scenarios = vault.json("benchmark", "context-savings")["scenarios"]
    assert [s["name"] for s in scenarios] == ["brain-recall", "software-build", "workflow-reuse"]
    assert all(0 < s["targeted_tokens"] < s["broad_tokens"] for s in scenarios)
    assert (
        "no scenario" in vault.cli("benchmark", "context-savings", "--scenario", "x", code=2).stderr
    )
