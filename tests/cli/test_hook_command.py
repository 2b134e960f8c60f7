import json
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from helpers.lessons import add_rule, found_team
from helpers.vault import COMMAND
from hive_brain.agents.table import AGENTS
from hive_brain.core.daemon import DAEMON_FILE, DAEMON_LOCK, TOKEN_FILE, find_daemon
from hive_brain.core.locks import Lock
from hive_cli.hooks.payloads import event_fields, running_agent

RULE = "Never call print in Python code"
CODE = "print(1)\n"
PATCH = f"*** Begin Patch\n*** Add File: a.py\n+{CODE}*** End Patch"
WRITE = {"file_path": "a.py", "content": CODE}
WRITES = {
    "claude-code": {"session_id": "1", "tool_input": WRITE},
    "codex": {"session_id": "2", "tool_input": {"command": PATCH}},
    "gemini": {"session_id": "3", "timestamp": "2026-01-01T00:00:00Z", "tool_input": WRITE},
    "cursor": {"conversation_id": "4", "cursor_version": "3", "tool_input": WRITE},
    "copilot": {"sessionId": "5", "toolArgs": json.dumps({"path": "a.py", "file_text": CODE})},
    "windsurf": {
        "trajectory_id": "6",
        "tool_info": {"file_path": "a.py", "edits": [{"old_string": "", "new_string": CODE}]},
    },
    "opencode": {"session_id": "7", "tool_input": {"filePath": "a.py", "content": CODE}},
}


@pytest.fixture
def hook(vault, tmp_path):
    found_team(vault)
    add_rule(vault, RULE, "locked", scope="org", files=["*.py"], pattern=r"print\(")

    def run(agent, event, payload, **options):
        text = payload if isinstance(payload, str) else json.dumps(payload)
        done = vault.cli("hook", agent, event, input=text, cwd=tmp_path, timeout=60, **options)
        return done.stderr if agent == "windsurf" else json.loads(done.stdout)

    return run


def shape(answer):
    """With the texts that hold the rule put as RULE."""
    if isinstance(answer, dict):
        return {key: shape(value) for key, value in answer.items() if key != "systemMessage"}
    return RULE if RULE in str(answer) else answer


def edits(tool_input):
    fields = event_fields(AGENTS["codex"], "before-tool", {"cwd": "/p", "tool_input": tool_input})
    return [tuple(edit.values()) for edit in fields["edits"]]


def test_each_agent_is_answered_in_its_own_shape(hook, vault):
    vault.start()
    start = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": RULE}}
    permission = {"permissionDecision": "deny", "permissionDecisionReason": RULE}
    denial = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **permission}}
    cursor_denial = {"permission": "deny", "agent_message": RULE, "user_message": RULE}
    for agent, started, denied in [
        ("claude-code", start, denial),
        ("codex", start, denial),
        ("gemini", start, {"decision": "deny", "reason": RULE}),
        ("cursor", {"additional_context": RULE}, cursor_denial),
        ("copilot", {"additionalContext": RULE}, permission),
        ("opencode", {"context": RULE}, {"deny": RULE}),
    ]:
        assert shape(hook(agent, "session-start", WRITES[agent])) == started
        assert shape(hook(agent, "before-tool", WRITES[agent])) == denied
    assert RULE in hook("windsurf", "before-tool", WRITES["windsurf"], code=2)
    assert hook("windsurf", "after-edit", WRITES["windsurf"]) == ""
    assert shape(hook("claude-code", "before-tool", WRITES["cursor"])) == cursor_denial


def test_the_changes_of_every_edit_tool_are_read():
    change = {"old_string": "a", "new_string": "b"}
    assert edits({"file_path": "../x", **change}) == [("/x", "a", "b")]
    assert edits({"file_path": "/x", "edits": [change, 7, change]}) == [("/x", "a", "b")] * 2
    assert edits({"path": "x", "old_str": "a", "new_str": "\ud83d"}) == [("/p/x", "a", "?")]
    assert edits({"file_path": "x", "content": PATCH}) == [("/p/x", "", PATCH)]
    assert edits({"file_path": "x", "limit": 5}) == edits({"command": "ls"}) == []
    update = (
        "*** Update File: my b.py\n@@ def f():\n keep\n-old\n+new\n@@\n-gone\n*** End of File\n"
    )
    assert edits(PATCH.replace("*** End", f"{update}*** End")) == [
        ("/p/a.py", "", CODE),
        ("/p/my b.py", "keep\nold\n", "keep\nnew\n"),
        ("/p/my b.py", "gone\n", ""),
    ]


def test_an_edit_that_names_only_its_file_still_gets_its_rules(hook):
    payload = {"session_id": "1", "tool_input": {"file_path": "a.py"}}
    assert hook("claude-code", "before-tool", payload | {"tool_name": "Read"}) == {}
    assert RULE in str(hook("claude-code", "before-tool", payload | {"tool_name": "Edit"}))


def test_who_is_running_where_and_what_was_typed():
    claude = AGENTS["claude-code"]
    assert running_agent(claude, {"timestamp": "2026-01-01T00:00:00Z"}).name == "copilot"
    cursor = event_fields(AGENTS["cursor"], "prompt", {"workspace_roots": ["/p"]})
    assert (cursor["cwd"], cursor["takes_context"]) == ("/p", False)
    wrapped = {"prompt": f"<hook_context>{RULE}</hook_context>\n\nHello"}
    assert event_fields(AGENTS["gemini"], "prompt", wrapped)["prompt"] == "Hello"


def test_locked_rules_hold_with_no_daemon_and_none_is_started(hook, vault):
    assert RULE in str(hook("codex", "session-start", "\x00 not JSON"))
    assert RULE in str(hook("codex", "before-tool", WRITES["codex"]))
    assert not find_daemon(vault.dirs)


def test_an_edit_too_large_for_the_api_is_still_checked(hook, vault):
    vault.start()
    write = {"tool_input": WRITE | {"content": "x = 1\n" * 200_000 + CODE}}
    assert hook("gemini", "before-tool", write)["decision"] == "deny"


@pytest.mark.parametrize("value", ["off", "0", "False"])
def test_a_variable_switches_hooks_off(hook, value):
    off = {"HIVE_BRAIN_HOOKS": value}
    assert hook("codex", "session-start", {}, env=off) == {}
    assert hook("cursor", "before-tool", WRITES["cursor"], env=off) == {"permission": "allow"}


@pytest.mark.parametrize(
    "words", ["", "codex", "nobody prompt", "codex lunch", "codex prompt --what --vault"]
)
def test_wrong_usage_and_no_vault_block_nothing(words, vault, tmp_path):
    nowhere = {"HIVE_BRAIN_VAULT": None}
    done = vault.cli("hook", *words.split(), input="[[", env=nowhere, cwd=tmp_path)
    assert json.loads(done.stdout) == {}
    assert done.stderr.count("\n") == 1


def test_the_person_is_told_at_the_start_that_the_vault_is_gone(vault, tmp_path):
    done = vault.cli("hook", "codex", "session-start", "--vault", tmp_path / "gone", input="{}")
    assert "gone is not a folder" in json.loads(done.stdout)["systemMessage"]


def test_a_hung_daemon_and_an_open_stdin_block_nothing(hook, vault):
    pid = vault.start()["pid"]
    words = [COMMAND, "hook", "cursor", "before-tool"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as waiting:
        os.kill(pid, signal.SIGSTOP)
        try:
            assert hook("cursor", "prompt", {"prompt": "Hello"}) == {"continue": True}
        finally:
            os.kill(pid, signal.SIGCONT)
        assert waiting.wait(60) == 0
        assert json.load(waiting.stdout) == {"permission": "allow"}


@pytest.mark.parametrize("reply", [b"", b"junk\r\n\r\n", b'HTTP/1.0 200 OK\r\n\r\n{"context": "x'])
def test_rules_arrive_although_the_daemon_dies_mid_reply(hook, vault, reply):
    def die():
        with server.accept()[0] as connection:
            connection.recv(1 << 16)
            connection.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as server, Lock(vault.dirs.file(DAEMON_LOCK)):
        address = {"pid": 0, "port": server.getsockname()[1]}
        (vault.state / DAEMON_FILE).write_text(json.dumps(address))
        (vault.state / TOKEN_FILE).write_text("token")
        threading.Thread(target=die, daemon=True).start()
        assert RULE in hook("opencode", "session-start", {})["context"]


def test_with_the_daemon_up_a_hook_loads_nothing_heavy(hook, vault):
    vault.start()
    words = [sys.executable, "-X", "importtime", COMMAND, "hook", "codex", "session-start"]
    done = subprocess.run(words, input="{}", capture_output=True, text=True, check=True)
    assert RULE in done.stdout
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hive_brain.core.daemon" in loaded
    assert not loaded & {"argparse", "typing", "pathlib", "msgspec", "urllib.parse", "sqlite3"}
    assert not loaded & {"signal", "contextlib"}
