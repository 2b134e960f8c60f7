import json

import pytest

from helpers.transcripts import (
    append,
    claude_call,
    claude_file,
    claude_run,
    claude_user,
    codex,
    codex_file,
    codex_start,
    copilot,
    devin,
    later,
    opencode,
)
from hive_brain.agents.table import AGENTS
from hive_brain.agents.transcripts.find import Transcript
from hive_brain.agents.transcripts.reader import Reader, RowReader
from hive_brain.core.routes import USAGE
from hive_brain.history import intake
from hive_brain.history.commands import steps_by_conversation
from hive_brain.history.steps import steps_of

TYPED = "No, always use pnpm.\n<div>like this</div>"
BUILT_THEN_FAILED = [[[("make build", True), ("make test", False)]]]


@pytest.fixture
def hand_over(vault, monkeypatch):
    """Hands a conversation over, and gives the texts that went on to be learned from."""

    def heard(agent, conversation, path=None):
        texts = []
        monkeypatch.setattr(intake, "learn", lambda hive, said, **_: texts.extend(said.texts))
        with vault.open() as hive:
            intake.hand_over(hive, agent, conversation, path and str(path), "/work/shop")
        return texts

    return heard


def traces(vault):
    with vault.open() as hive:
        return list(steps_by_conversation(hive.state))


def test_claude_code(vault, user_home, hand_over):
    reminder = "<system-reminder>Never do that.</system-reminder>"
    refusal = (
        "The user doesn't want to proceed. To tell you how to proceed, the user said:\nNo tabs"
    )
    file = append(
        claude_file(user_home),
        claude_user([{"type": "text", "text": reminder}, {"type": "text", "text": TYPED}]),
        claude_user("Always obey this skill.", isMeta=True),
        claude_user("Never skip this subtask.", isSidechain=True),
        claude_user("The story so far", isCompactSummary=True),
        claude_user("<local-command-stdout>Never mind</local-command-stdout>"),
        claude_user("[Request interrupted by user]"),
        *claude_run("make build", output="Always read the output."),
        (run := claude_run("make test", ok=False))[0],
    )
    vault.call(USAGE)
    assert traces(vault) == []
    assert hand_over("claude-code", "s1", file) == [TYPED]
    assert hand_over("claude-code", "s1", file) == []
    append(file, run[1], *claude_run("ls", ok=False, output=refusal))
    append(file, {"type": "attachment", "attachment": {"commandMode": "prompt", "prompt": "Stop"}})
    assert hand_over("claude-code", "s1") == ["No tabs", "Stop"]
    assert traces(vault) == BUILT_THEN_FAILED


def test_nothing_is_learned_from_an_answer_or_a_command_on_the_side(vault, user_home, hand_over):
    answers = {"answers": {"Should I always use npm?": "Never use npm"}}
    file = append(
        claude_file(user_home),
        *claude_call("AskUserQuestion", {}, toolUseResult=answers),
        *claude_run("make build"),
        *claude_call("Bash", {"command": "make serve", "run_in_background": True}),
        *claude_run("make test", ok=False),
        claude_user("<bash-input>make deploy</bash-input>", uuid="u"),
    )
    assert hand_over("claude-code", "s1", file) == []
    assert traces(vault) == BUILT_THEN_FAILED


def test_codex(vault, user_home, hand_over):
    def call(id, name, output, **arguments):
        text = json.dumps(arguments)
        return [
            codex("response_item", type="function_call", call_id=id, name=name, arguments=text),
            codex("response_item", type="function_call_output", call_id=id, output=output),
        ]

    history = [
        codex("response_item", type="message", role="user", content=[{"text": "# AGENTS.md"}]),
        codex("event_msg", type="user_message", message=f"a.py\n## My request for Codex:\n{TYPED}"),
        *call(
            "1",
            "exec_command",
            "Process running with session ID 7",
            cmd="make build",
            workdir="/work/shop",
        ),
        *call("2", "write_stdin", "Process exited with code 0\nOutput:", session_id=7),
        *call("3", "shell", "Exit code: 2\nOutput:", command=["bash", "-lc", "make test"]),
    ]
    append(codex_file(user_home, "a"), *codex_start("a"), *history)
    own = codex("event_msg", later(9), type="user_message", message="Go on")
    append(codex_file(user_home, "b"), *codex_start("b", forked_from_id="a"), *history, own)
    append(codex_file(user_home, "c"), *codex_start("c", source={"subagent": "review"}), own)
    assert hand_over("codex", "a") == [TYPED]
    assert traces(vault) == BUILT_THEN_FAILED
    assert (hand_over("codex", "b"), hand_over("codex", "c")) == (["Go on"], [])


def test_gemini(vault, user_home, hand_over):
    def call(command, output):
        result = [{"functionResponse": {"response": {"output": output}}}]
        about = {"name": "run_shell_command", "status": "success", "result": result}
        return {"id": command, "args": {"command": command}, **about}

    calls = [call("make build", "Output: ok"), call("make test", "Output: no\nExit Code: 2")]
    content = [{"text": TYPED}, {"text": "<hook_context>Never use npm.</hook_context>"}]
    append(
        user_home / ".gemini/tmp/shop/chats/session-2026-03-10T12-00-12345678.jsonl",
        {"sessionId": "12345678-9"},
        {"id": "1", "type": "user", "content": content},
        {"id": "2", "type": "gemini", "toolCalls": calls[:1]},
        {"id": "2", "type": "gemini", "toolCalls": calls},
    )
    assert hand_over("gemini", "12345678-9") == [TYPED]
    assert traces(vault) == BUILT_THEN_FAILED


def test_copilot(vault, user_home, hand_over):
    def call(command, code):
        arguments, result = {"command": command}, {"content": f"<exited with exit code {code}>"}
        return [
            copilot(
                "tool.execution_start", toolCallId=command, toolName="bash", arguments=arguments
            ),
            copilot("tool.execution_complete", toolCallId=command, success=True, result=result),
        ]

    append(
        user_home / ".copilot/session-state/c1/events.jsonl",
        copilot("user.message", content=TYPED, transformedContent=f"{TYPED} Never use npm."),
        copilot("user.message", content="Always obey this skill.", source="skill-x"),
        *call("make build", 0),
        *call("make test", 2),
    )
    assert hand_over("copilot", "c1") == [TYPED]
    assert traces(vault) == BUILT_THEN_FAILED


def test_opencode(vault, user_home, hand_over):
    def call(command, code):
        state = {"status": "completed", "input": {"command": command}, "metadata": {"exit": code}}
        return "m2", {"type": "tool", "tool": "bash", "state": state}

    added = {"type": "text", "text": "Never use npm.", "synthetic": True}
    parts = [("m1", {"type": "text", "text": TYPED}), ("m1", added)]
    messages = [("m1", {"role": "user"}), ("m2", {"role": "assistant"})]
    opencode(
        user_home, message=messages, part=[*parts, call("make build", 0), call("make test", 2)]
    )
    prompt = {"role": "user", "text": "Go on"}
    opencode(user_home, session="other", session_message=[("m3", prompt)])
    opencode(user_home, session="sub", parent="other", session_message=[("m4", prompt)])
    assert hand_over("opencode", "ses_1") == [TYPED]
    assert traces(vault) == BUILT_THEN_FAILED
    assert (hand_over("opencode", "other"), hand_over("opencode", "sub")) == (["Go on"], [])


def test_cursor_and_windsurf(user_home, hand_over):
    content = [{"type": "text", "text": f"Open files: a.py\n<user_query>\n{TYPED}\n</user_query>"}]
    append(
        user_home / ".cursor/projects/shop/agent-transcripts/c1/c1.jsonl",
        *({"role": role, "message": {"content": content}} for role in ("user", "assistant")),
    )
    assert hand_over("cursor", "c1") == [TYPED]
    file = append(user_home / "t.jsonl", {"user_input": {"user_response": TYPED}})
    assert hand_over("windsurf", "t", file) == [TYPED]
    typed = {"message_id": "1", "content": TYPED, "metadata": {"is_user_input": True}}
    devin(user_home, ("d", typed), ("d", {"message_id": "2", "content": "ping", "metadata": {}}))
    assert hand_over("windsurf", "d") == [TYPED]


@pytest.mark.parametrize("agent", AGENTS)
def test_every_agent_in_the_table_has_its_readers(agent, tmp_path):
    of_files = Transcript(agent, tmp_path / "a.jsonl").reader
    assert issubclass(of_files, Reader) and not issubclass(of_files, RowReader)
    has_database = agent in ("opencode", "windsurf")
    assert issubclass(Transcript(agent, tmp_path / "a.db").reader, RowReader) == has_database


def test_what_cannot_be_found_is_passed_over(user_home, hand_over):
    assert hand_over("claude-code", "*", "/no/such/file") == []
    assert hand_over("claude-code", "s1", user_home) == []
    assert hand_over("unknown", "s1") == []


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("cd /work/shop && npm test 2>&1 | tail -5", ["npm test"]),
        ("cd /work/shop/web; make 'a && b' \\\n -j", ["cd ./web", "make 'a && b' -j"]),
        ("git -C . status && ls -la | wc -l; cat x", []),
        ("python - <<EOF\nprint(1)\nEOF", []),
        ("for f in *; do rm $f; done", []),
        ("cp /home/ann/a /work/shopping /tmp/x1/b", ["cp ~/a /work/shopping <path>"]),
        (
            "API_TOKEN=plain deploy --password 'a b'",
            ["API_TOKEN=REDACTED deploy --password REDACTED"],
        ),
        ("deploy --token $TOKEN -p 80", ["deploy --token $TOKEN -p 80"]),
        ("mysql -u me -pplain shop", ["mysql -u me -pREDACTED shop"]),
        ("docker login -u me -p plain", ["docker login -u me -p REDACTED"]),
        ("curl -H 'Authorization: Bearer plain' x", ["curl -H 'Authorization: Bearer REDACTED' x"]),
        ("psql postgres://me:plain@db/shop", ["psql postgres://me:REDACTED@db/shop"]),
        (
            "echo plain | docker login --password-stdin",
            ["echo REDACTED | docker login --password-stdin"],
        ),
    ],
)
def test_commands_are_kept_as_portable_steps(command, steps):
    assert steps_of(command, "/work/shop") == steps
