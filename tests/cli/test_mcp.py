"""The MCP server, through the SDK's own client over stdio, and the reading of notes."""

import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from helpers.lessons import add_rule, found_team
from helpers.past_work import work
from helpers.vault import COMMAND, repository
from hive_brain.core.errors import HiveError
from hive_brain.core.routes import HOOK, IMPORT_HISTORY, PROPOSE, READ_NOTE, WHY_LESSON
from hive_brain.hooks.deliveries import recap
from hive_brain.language.tokens import estimate_tokens

KEY = "ghp_" + "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dE3fG5"


def converse(vault, *calls, flags=(), mode="auto", cwd=None):
    """The tools, and the result of each call."""

    async def talk():
        server = StdioServerParameters(
            command=COMMAND, args=["mcp", *flags], env=dict(os.environ), cwd=cwd or vault.home
        )
        me = Implementation(name="some-editor", version="1")
        async with Client(server, client_info=me, mode=mode) as client:
            tools = (await client.list_tools()).tools
            return tools, [await client.call_tool(name, fields) for name, fields in calls]

    return anyio.run(talk)


def texts(results):
    assert not any(result.is_error for result in results), results
    return [result.content[0].text for result in results]


@pytest.mark.parametrize(("has_daemon", "mode"), [(False, "legacy"), (True, "auto")])
def test_every_tool(vault, has_daemon, mode):
    vault.write("Ops/Backups.md", "Backups are kept in Oslo.\n")
    found_team(vault)
    add_rule(vault, "Never log card numbers.", "locked")
    if has_daemon:
        vault.start()
    tools, results = converse(
        vault,
        ("remember", {"content": "Billing runs on Postgres.", "type": "decision"}),
        ("propose_memory", {"text": "Always tune Postgres for billing by moonlight."}),
        ("search_memory", {"query": "billing Postgres moonlight"}),
        ("answer", {"query": "Where are backups kept?"}),
        ("read_note", {"path": "Ops/Backups.md"}),
        ("get_team_rules", {}),
        ("capabilities", {"task": "undo the last write"}),
        mode=mode,
    )
    assert len(tools) == 9
    assert all(0 < len(tool.description) < 100 for tool in tools)
    _, proposed, *served = texts(results)
    found, answer, note, rules, capabilities = served
    assert "pending" in proposed
    assert "by some-editor" in found
    assert "| Backups are kept in Oslo." in answer
    assert "Ops/Backups.md:1" in answer
    assert "| Backups are kept in Oslo." in note
    assert "card numbers" in rules
    assert "Postgres" not in rules
    assert "hive-brain undo" in capabilities
    assert "moonlight" not in "".join(served)
    with vault.open() as hive:
        totals = recap(hive)
    assert (totals.conversations, totals.searches) == (1, 3)
    assert totals.tokens_delivered == sum(map(estimate_tokens, served))


def test_a_named_agent_signs_errors_are_told_and_a_hooked_conversation_counts_once(vault):
    vault.call(HOOK, agent="codex", event="session-start", conversation="1", cwd=str(vault.home))
    _, (saved, found, missing, wrong) = converse(
        vault,
        ("remember", {"content": "Billing runs on Postgres."}),
        ("search_memory", {"query": "billing"}),
        ("read_note", {"path": "Nowhere.md"}),
        ("search_memory", {"query": "billing", "limit": 0}),
        flags=["--agent", "scout"],
    )
    assert "by scout" in texts([saved, found])[1]
    assert missing.is_error
    assert "no note Nowhere.md" in missing.content[0].text
    assert "limit" in wrong.content[0].text
    with vault.open() as hive:
        assert recap(hive).conversations == 1


def test_history_is_searched_read_listed_and_handed_over(vault, tmp_path):
    oak, elm = (repository(tmp_path / name, f"git@x.org:a/{name}") for name in ("oak", "elm"))
    cause = "Invoices go out twice because the retry job takes no lock."
    work("one", oak, "Why are invoices sent twice?", cause, edits=["retry.py"])
    work("one", oak, "Now the fonts", "They are Inter.", command="make fonts")
    work("two", elm, "Rename the retry job", "It is renamed.", edits=["retry.py"])
    (oak / "retry.py").write_text("changed = True")
    vault.call(IMPORT_HISTORY)
    _, results = converse(
        vault,
        ("search_memory", {"query": "retry job lock", "scope": "history"}),
        ("answer", {"query": "Why do invoices go out twice?"}),
        ("read_note", {"path": "history:one", "line": 3}),
        ("list_conversations", {"file": "retry.py"}),
        ("handoff", {}),
        ("answer", {"query": "where did we leave off?"}),
        cwd=oak,
    )
    found, answer, turns, listed, handoff, left_off = served = texts(results)
    assert "| history:one:3 (by claude-code, 20" in found
    assert "in oak, changed since: retry.py)" in found
    assert all(part in answer for part in (cause, "claude-code in oak", "history:one:"))
    assert f"| 3 reply: {cause}" in turns and "| 5 command: make fonts" in turns
    assert "|   line 1: Why are invoices sent twice?" in listed
    assert "| Outcome: They are Inter." in handoff and left_off == handoff
    assert "Rename" not in "".join(served)


def test_with_no_vault_the_tools_say_so(vault, monkeypatch):
    monkeypatch.delenv("HIVE_BRAIN_VAULT")
    _, [result] = converse(vault, ("answer", {"query": "anything"}))
    assert result.is_error
    assert "hive-brain init" in result.content[0].text


def test_the_handshake_imports_no_index_and_the_server_ends_with_its_input(vault):
    client = {"name": "raw", "version": "1"}
    params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
    done = vault.cli("mcp", input=f"{hello}\n", env={"PYTHONPROFILEIMPORTTIME": "1"}, timeout=60)
    assert json.loads(done.stdout)["result"]["serverInfo"]["name"] == "hive-brain"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "mcp" in imported
    assert not imported & {"tantivy", "whoosh", "chromadb", "numpy", "onnxruntime"}


def test_only_notes_of_the_vault_can_be_read(vault):
    outside = vault.home / "Out.md"
    outside.write_text("private")
    for path in ("In.md", ".hidden/A.md", "Private/A.md", "a.txt"):
        vault.write(path, "text")
    vault.write(".hiveignore", "Private/")
    (vault.path / "Link.md").symlink_to(outside)
    (vault.path / "Linked").symlink_to(vault.home)
    for path in ("In.md", "In", "./In.md", str(vault.path / "In.md")):
        assert vault.call(READ_NOTE, path=path)["text"] == "text"
    refused = "../home/Out.md", "Link.md", "Linked/Out.md", ".hidden/A.md", "Private/A.md", "a.txt"
    for path in (*refused, str(outside), "/Private/A.md", "Private//A.md", "", "a\0.md", "x" * 900):
        with pytest.raises(HiveError):
            vault.call(READ_NOTE, path=path)


def test_a_note_is_masked_and_paged_with_nothing_lost(vault):
    lines = [f"Line {number} of a long note." for number in range(1500)]
    vault.write("Long.md", "\r\n".join([f"token = {KEY} %%aside%%", *lines]))
    pages = [vault.call(READ_NOTE, path="Long.md")]
    while line := pages[-1]["next_line"]:
        pages.append(vault.call(READ_NOTE, path="Long.md", line=line))
    first, *rest = "\n".join(page["text"] for page in pages).split("\n")
    assert len(pages) > 2
    assert rest == lines
    assert KEY not in first
    assert "aside" not in first


def test_only_a_lesson_in_force_can_be_read(vault):
    found_team(vault)
    approved = vault.call(WHY_LESSON, id=add_rule(vault, "Prefer small commits."))["path"]
    assert vault.call(READ_NOTE, path=approved)["text"] == "Prefer small commits."
    pending = vault.call(PROPOSE, text="Always deploy by moonlight.")["path"]
    vault.write(pending, vault.read(pending).replace("pending", "approved"))
    with pytest.raises(HiveError, match="not in force"):
        vault.call(READ_NOTE, path=pending)
