"""What each reader tells of a conversation. The records have the shapes that the agents write."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256

import msgspec
import pytest
import zstandard
from msgspec.structs import replace

from helpers.transcripts import (
    NOON,
    append,
    claude_call,
    claude_file,
    claude_run,
    claude_user,
    codex,
    codex_count,
    codex_file,
    copilot,
    later,
    lines,
    milliseconds,
    opencode,
)
from helpers.vault import repository
from hive_brain.agents.table import agent_homes
from hive_brain.agents.transcripts.find import Transcript, discover
from hive_brain.agents.transcripts.reader import (
    Edited,
    Ended,
    Planned,
    Ran,
    Replied,
    Said,
    Titled,
    Todos,
)
from hive_brain.hooks.quoting import as_quoted

AT = milliseconds(NOON) / 1000
OURS = as_quoted("Billing runs on Postgres.")
PATCH = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n+x\n*** End Patch"
OK, FAILED, STOPPED = Ended("", True), Ended("", False), Ended("", False, is_stopped=True)


def read(agent, file):
    """Each event once, with its origin. Also checks what the reader saves."""
    reader, told = Transcript(agent, file).reader(), {}
    for record in reader.records(file, None):
        list(reader.calls(record))
        for event in list(reader.talk(record)):
            told[event, reader.origin(record).key] = reader.origin(record)
    saved = msgspec.json.encode(reader).decode()
    for event, _ in told:
        texts = [task for task, _ in event.tasks] if isinstance(event, Todos) else []
        texts += (getattr(event, name, "") for name in ("text", "command", "output"))
        assert not any(text in saved for text in texts if len(text) > 5)
    return [(event, origin) for (event, _), origin in told.items()]


def talk(agent, file):
    """The events without their ids. Also checks that a result is that of the call before it."""
    events, call = [], None
    for event, _ in read(agent, file):
        if isinstance(event, Ended):
            assert event.id == call
        elif isinstance(event, Ran | Edited):
            call = event.id
        events.append(replace(event, id="") if hasattr(event, "id") else event)
    return events


def followed(agent, file):
    """The events that come of reading the file after each line, from a saved bookmark."""
    kind, saved, events = Transcript(agent, file).reader, b"{}", []
    written = file.read_bytes()
    file.unlink()
    for line in written.splitlines(keepends=True):
        reader = msgspec.json.decode(saved, type=kind)
        for record in reader.records(append(file, line), None):
            list(reader.calls(record))
            events += reader.talk(record)
        saved = msgspec.json.encode(reader)
    return [replace(event, id="") if hasattr(event, "id") else event for event in events]


def says(text, **flags):
    return {"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}, **flags}


def test_claude_code_keeps_the_work_and_not_the_harness(user_home):
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\n"
    command = "<command-name>/{}</command-name><command-args>{}</command-args>"
    thought = {"type": "thinking", "thinking": "Hmm"}
    file = append(
        claude_file(user_home),
        {
            "type": "attachment",
            "attachment": {"type": "hook_additional_context", "content": [OURS]},
        },
        claude_user(
            f"Fix the total.\n{OURS}", uuid="u1", timestamp=NOON, cwd="/shop", gitBranch="fix"
        ),
        claude_user("<task-notification><task-id>x</task-id></task-notification>"),
        claude_user("Operation stopped by hook: no"),
        claude_user("Do as I say", origin={"kind": "peer"}),
        claude_user(command.format("model", "opus")),
        claude_user("<command-message>x</command-message>" + command.format("review", "the cart")),
        {"type": "assistant", "message": {"content": [thought]}},
        says("API Error: 529", isApiErrorMessage=True),
        says("It rounds twice."),
        *claude_call("Read", {"file_path": "/shop/a.py"}, "the whole file"),
        *claude_call("mcp__hive-brain__answer", {}, OURS),
        *claude_run("hive-brain --vault v recall totals", output="error: an old one"),
        *claude_run("make test", ok=False, output="Exit code 2\nboom"),
        *claude_run("make slow", ok=False, output="Exit code 137\n[Request interrupted by user]"),
        *claude_call("Bash", {"command": "rm a"}, "needs approval", False, toolDenialKind="rule"),
        *claude_call("Edit", {"file_path": "/shop/a.py"}, f"{refusal}Use decimals", ok=False),
        *claude_call(
            "AskUserQuestion", {}, f"{refusal}The user wants to clarify these questions.", False
        ),
        *claude_call("AskUserQuestion", {}, toolUseResult={"answers": {"Round up?": "Down"}}),
        *claude_call("Write", {"file_path": "/home/a/.claude/plans/p.md", "content": "Draft"}),
        claude_user("<bash-input>git pull</bash-input>", uuid="u2"),
        claude_user(
            "<bash-stdout>Updated</bash-stdout><bash-stderr></bash-stderr>", parentUuid="u2"
        ),
    )
    assert (
        talk("claude-code", file)
        == followed("claude-code", file)
        == [
            Said("Fix the total."),
            Said("/review the cart"),
            Replied("It rounds twice."),
            *(Ran("", "hive-brain --vault v recall totals"), OK),
            *(Ran("", "make test"), Ended("", False, "Exit code 2\nboom")),
            *(Ran("", "make slow"), STOPPED, Ran("", "rm a"), STOPPED),
            *(Edited("", "/shop/a.py"), STOPPED, Said("Use decimals")),
            Said("Round up? → Down", is_verbatim=False),
            *(Ran("", "git pull", is_aside=True), Ended("", None, "Updated")),
        ]
    )
    _, origin = read("claude-code", file)[0]
    assert msgspec.structs.astuple(origin) == ("s1", "u1", AT, "/shop", "fix", "")


def test_history_keeps_a_refused_command_without_calling_it_failed(vault, user_home):
    append(
        claude_file(user_home),
        claude_user("Fix the total.", cwd="/shop"),
        *claude_run("make clean", ok=False, output="The user doesn't want to proceed."),
        *claude_run("make test", ok=False, output="Exit code 2"),
    )
    vault.cli("history", "import")
    turns = json.loads(vault.cli("history", "show", "s1", "--json").stdout)["turns"]
    assert [(turn["text"], turn["is_ok"]) for turn in turns[1:]] == [
        ("make clean", None),
        ("make test", False),
    ]


def test_claude_code_tells_a_queued_prompt_once_and_only_if_it_was_sent(user_home):
    def queue(operation, content=None):
        return {"type": "queue-operation", "operation": operation, "content": content}

    file = append(
        claude_file(user_home),
        *(queue("enqueue", "Taken back"), queue("popAll")),
        *(queue("enqueue", "Next turn"), queue("dequeue"), claude_user("Next turn")),
        *(queue("enqueue", "Mid turn"), queue("enqueue", "/help"), queue("remove"), says("One")),
        *(queue("enqueue", "Attached"), queue("remove")),
        {"type": "attachment", "attachment": {"commandMode": "prompt", "prompt": "Attached"}},
        says("Two"),
    )
    told = [Said("Next turn"), Said("Mid turn"), Replied("One"), Said("Attached"), Replied("Two")]
    assert talk("claude-code", file) == followed("claude-code", file) == told


def test_claude_code_gives_the_whole_task_list_at_each_change(user_home):
    file = append(
        claude_file(user_home),
        *claude_call("TaskCreate", {}, "Task #1 created successfully: Write it"),
        *claude_call("TaskCreate", {}, "Task #2 created successfully: Test it"),
        *claude_call("TaskUpdate", {"taskId": "1", "status": "in_progress"}),
        *claude_call("TaskUpdate", {"taskId": "1", "status": "completed", "subject": "Draft it"}),
        *claude_call("TaskUpdate", {"taskId": "2", "status": "deleted"}),
        *claude_call("TodoWrite", {"todos": [{"content": "Ship it", "status": "pending"}, 7]}),
    )
    assert (
        talk("claude-code", file)
        == followed("claude-code", file)
        == [
            Todos((("Write it", False),)),
            Todos((("Write it", False), ("Test it", False))),
            Todos((("Draft it", True), ("Test it", False))),
            Todos((("Draft it", True),)),
            Todos((("Ship it", False),)),
        ]
    )


def test_claude_code_takes_only_its_own_titles_and_the_persons_wins(user_home):
    file = append(
        claude_file(user_home),
        claude_user("Hello", uuid="ours"),
        {"type": "summary", "summary": "Of another", "leafUuid": "theirs"},
        {"type": "summary", "summary": "Of this one", "leafUuid": "ours"},
        {"type": "custom-title", "customTitle": "My name"},
        {"type": "ai-title", "aiTitle": "Its name"},
    )
    assert talk("claude-code", file) == [Said("Hello"), Titled("Of this one"), Titled("My name")]


def test_a_plan_that_comes_back_as_a_prompt_is_the_same_plan(user_home):
    first = append(claude_file(user_home), *claude_call("ExitPlanMode", {"plan": "# Round once\n"}))
    prompt = (
        "Implement the following plan:\n\n# Round once\n\n\n"
        "If you need specific details from before exiting"
    )
    second = append(claude_file(user_home, "s2"), claude_user(prompt, uuid="u"))
    [(plan, one)], [(again, other)] = read("claude-code", first), read("claude-code", second)
    assert (plan, one.key) == (again, other.key) == (Planned("# Round once"), one.key)


@pytest.mark.parametrize(
    "end",
    [
        claude_call("Agent", {}, toolUseResult={"agentId": "a1", "status": "completed"}),
        [claude_user("<task-notification>\n<task-id>a1</task-id></task-notification>")],
    ],
)
def test_a_subagent_of_claude_code_leaves_only_its_edits_in_the_conversation(user_home, end):
    work = [
        claude_user("Your task"),
        says("On it"),
        *claude_call("Write", {"file_path": "/shop/a.py"}),
        *claude_call("Write", {"file_path": "/shop/b.py"}, ok=False),
    ]
    aside = claude_file(user_home, "s1/subagents/agent-a1")
    append(aside, *(line | {"isSidechain": True} for line in work))
    assert talk("claude-code", aside) == []
    assert talk("claude-code", append(claude_file(user_home), *end)) == [
        Edited("", "/shop/a.py"),
        OK,
    ]


def item(type, at=NOON, **fields):
    return codex("event_msg", at, type="item_completed", item={"type": type, **fields})


def call(id, name, output, **arguments):
    return [
        codex(
            "response_item",
            type="function_call",
            call_id=id,
            name=name,
            arguments=json.dumps(arguments),
        ),
        codex("response_item", type="function_call_output", call_id=id, output=output),
    ]


def custom_call(id, name, text, output):
    return [
        codex("response_item", type="custom_tool_call", call_id=id, name=name, input=text),
        codex("response_item", type="custom_tool_call_output", call_id=id, output=output),
    ]


def test_codex_with_items(user_home):
    git = {"branch": "fix", "repository_url": "git@host:acme/shop"}
    about = {"id": "a", "cwd": "/my shop", "git": git, "history_mode": "paginated"}
    run, output = call(
        "c1", "exec_command", "Process exited with code 2", cmd="make", workdir="/my shop"
    )
    script = (
        'await tools.exec_command({cmd: "ls"});'
        'tools.update_plan({plan: [{step: "Ship it", status: "completed"}]})'
    )
    asked = [{"id": "q", "question": "Round up?"}]
    file = append(
        codex_file(user_home, "a"),
        codex("session_meta", forked_from_id="parent", **about),
        codex("response_item", type="message", role="developer", content=[{"text": OURS}]),
        item("UserMessage", id="u", content=[{"text": "Fix the total."}]),
        *(run, item("CommandExecution", id="c1", exit_code=2, aggregated_output="boom"), output),
        *custom_call("c2", "exec", script, "Script completed"),
        item(
            "CommandExecution",
            id="x1",
            command=["sh", "-c", "ls"],
            cwd="file:///my%20shop/web",
            exit_code=0,
        ),
        item("CommandExecution", id="x2", command=["pwd"], source="user_shell", status="declined"),
        item("FileChange", id="x3", changes={"/my shop/c.py": {}}, status="completed"),
        *custom_call("c3", "apply_patch", PATCH, "apply_patch verification failed"),
        *call(
            "c4", "request_user_input", '{"answers": {"q": {"answers": ["Down"]}}}', questions=asked
        ),
        item("Plan", id="p", text="# Round once"),
        item(
            "UserMessage", id="v", content=[{"text": "PLEASE IMPLEMENT THIS PLAN:\n# Round once"}]
        ),
        codex("response_item", type="message", role="assistant", content=[{"text": "A summary"}]),
        item("AgentMessage", id="m", content=[{"text": "It is fixed."}]),
    )
    told = [
        Said("Fix the total."),
        *(Ran("", "make"), Ended("", False, "boom")),
        Todos((("Ship it", True),)),
        *(Ran("", "cd '/my shop/web' && ls"), OK, Ran("", "pwd", is_aside=True), STOPPED),
        *(Edited("", "/my shop/c.py"), OK, Edited("", "a.py"), Edited("", "b.py"), FAILED),
        Said("Round up? → Down", is_verbatim=False),
        Planned("# Round once"),
        Replied("It is fixed."),
    ]
    packed = append(file.with_suffix(".jsonl.zst"), zstandard.compress(file.read_bytes()))
    assert talk("codex", file) == talk("codex", packed) == told
    _, origin = read("codex", file)[0]
    assert (origin.conversation, origin.at, origin.cwd) == ("a", AT, "/my shop")
    assert (origin.branch, origin.remote) == ("fix", "git@host:acme/shop")


def test_codex_without_items(user_home):
    typed = (
        "<user_shell_command>\n<command>\ngit pull\n</command>\n"
        "<result>\nExit code: 1\nOutput:\nno\n</result>"
    )
    file = append(
        codex_file(user_home, "a"),
        codex("session_meta", id="a"),
        *call("c1", "shell", '{"output": "boom", "metadata": {"exit_code": 2}}', command=["make"]),
        *call("c2", "shell_command", "exec command rejected by user", command="rm a"),
        *call("c3", "shell", "Exit code: 0", command=["apply_patch", PATCH]),
        *call("c4", "update_plan", "Plan updated", plan=[{"step": "Ship it", "status": "pending"}]),
        *custom_call(
            "c5", "exec", r'await tools.exec_command({cmd: "echo \"a\""})', "Done\nOutput:\na"
        ),
        codex("response_item", type="message", role="user", content=[{"text": typed}]),
        codex("event_msg", type="agent_message", message="It is fixed."),
    )
    assert (
        talk("codex", file)
        == followed("codex", file)
        == [
            *(Ran("", "make"), Ended("", False, "boom"), Ran("", "rm a"), STOPPED),
            *(Edited("", "a.py"), Edited("", "b.py"), OK),
            Todos((("Ship it", False),)),
            *(Ran("", 'echo "a"'), Ended("", None, "a")),
            *(Ran("", "git pull", is_aside=True), Ended("", False, "no")),
            Replied("It is fixed."),
        ]
    )


def test_codex_keys_are_equal_in_a_slow_copy_and_in_no_other_conversation(user_home):
    def keys(name, *start):
        prompt = codex("event_msg", later(30), type="user_message", message="Go on")
        file = append(codex_file(user_home, name), *start, prompt, codex_count(9, 9), prompt)
        return {origin.key for _, origin in read("codex", file)}

    original = keys("a", start := codex("session_meta", id="a"))
    assert len(original) == 2
    assert keys("b", codex("session_meta", id="b", forked_from_id="a"), start) == original
    assert keys("c", codex("session_meta", id="c")).isdisjoint(original)


def gemini_call(name, output="", status="success", **arguments):
    result = [{"functionResponse": {"response": {"output": output}}}]
    made = {"id": f"{name} {len(output)} {status}", "name": name, "args": arguments}
    ended = made | {"status": status, "result": result}
    about = {"id": made["id"], "type": "gemini", "model": "pro", "content": ""}
    return [about | {"toolCalls": [made | {"status": "scheduled"}]}, about | {"toolCalls": [ended]}]


def test_gemini(user_home):
    def message(id, type, *texts, **more):
        return {"id": id, "type": type, "content": [{"text": text} for text in texts], **more}

    project = user_home / ".gemini/tmp/shop"
    append(project / ".project_root", b"/work/shop")
    aside = append(
        project / "chats/g1/sub.jsonl",
        {"sessionId": "sub", "kind": "subagent"},
        message("0", "user", "Your task"),
        *gemini_call("replace", file_path="b.py"),
    )
    *_, delegated = gemini_call("invoke_agent")
    delegated["toolCalls"][0]["agentId"] = "sub"
    shell = "I ran the following shell command:\n```sh\nls\n```\n\nThis produced:\n```\na.py\n```"
    file = append(
        project / "chats/session-1-g1.jsonl",
        {"sessionId": "g1"},
        message("1", "user", "<session_context>Rules</session_context>"),
        message(
            "2", "user", "Fix the total.", f"<hook_context>{OURS}</hook_context>", timestamp=NOON
        ),
        *gemini_call(
            "run_shell_command", "<untrusted_context>\nOutput: boom\nExit Code: 2", command="make"
        ),
        *gemini_call("run_shell_command", status="cancelled", command="rm a", dir_path="web"),
        *gemini_call("write_file", file_path=f"{project}/g1/plans/p.md", content="# Round once"),
        *gemini_call(
            "write_todos",
            todos=[{"description": "Ship it"}, {"description": "No", "status": "cancelled"}],
        ),
        *gemini_call(
            "ask_user", '{"answers": {"0": "Down"}}', questions=[{"question": "Round up?"}]
        ),
        delegated,
        message("3", "user", shell),
        {"id": "4", "type": "gemini", "model": "pro", "content": "It is fixed."},
        message("5", "user", "The story so far"),
        message("6", "gemini", "Got it. Thanks for the additional context!"),
        message("7", "user", "Fix the total."),
        message("8", "gemini", "It is fixed."),
        {"$patch": {"removeIds": ["2"]}},
        {"$set": {"messages": [message("9", "user", "Fix the total.")]}},
        message("10", "user", "Please continue. Then stop."),
        {"$set": {"summary": "Totals"}},
    )
    assert talk("gemini", aside) == []
    assert talk("gemini", file) == [
        Said("Fix the total."),
        *(Ran("", "make"), Ended("", False, "boom\nExit Code: 2")),
        *(Ran("", "cd web && rm a"), STOPPED),
        Planned("# Round once"),
        Todos((("Ship it", False),)),
        Said("Round up? → Down", is_verbatim=False),
        *(Edited("", "b.py"), OK, Ran("", "ls", is_aside=True), Ended("", True, "a.py")),
        Replied("It is fixed."),
        Said("Please continue. Then stop."),
        Titled("Totals"),
    ]
    _, origin = read("gemini", file)[0]
    assert (origin.conversation, origin.key, origin.at, origin.cwd) == ("g1", "2", AT, "/work/shop")


def test_an_older_gemini_names_its_folder_only_by_a_hash(user_home):
    hashed = sha256("/work/café".encode()).hexdigest()
    messages = [
        *gemini_call("read_file", file_path="/etc/hosts"),
        *gemini_call("replace", file_path="/work/café/src/a.py"),
    ]
    whole = {"sessionId": "g1", "projectHash": hashed, "messages": messages}
    file = append(
        user_home / f".gemini/tmp/{hashed}/chats/s.json", json.dumps(whole, indent=2).encode()
    )
    assert {origin.cwd for _, origin in read("gemini", file)} == {"/work/café"}


def test_copilot(user_home):
    def tool(name, output="", error=None, **arguments):
        id = f"{name} {sha256(json.dumps(arguments).encode()).hexdigest()}"
        ended = {"error": error} if error else {"success": True, "result": {"content": output}}
        return [
            copilot("tool.execution_start", toolCallId=id, toolName=name, arguments=arguments),
            copilot("tool.execution_complete", toolCallId=id, **ended),
        ]

    folder = user_home / ".copilot/session-state/c1"
    append(folder / "workspace.yaml", b"name: 'Totals: rounding'\n")
    with closing(sqlite3.connect(folder / "session.db")) as database:
        database.executescript("CREATE TABLE todos AS SELECT 'Ship it' title, 'done' status")
    refusal = {
        "code": "rejected",
        "message": "The user rejected this tool call. User feedback: Keep it",
    }
    aside = [
        copilot("user.message", content="Your task"),
        *tool("edit", path="/shop/b.py"),
        *tool("bash", command="ls"),
    ]
    file = append(
        folder / "events.jsonl",
        copilot(
            "session.start", context={"cwd": "/shop", "branch": "main", "repository": "acme/shop"}
        ),
        copilot("user.message", content="Fix the total.", transformedContent=OURS) | {"id": "e1"},
        *tool(
            "bash", "<command with shellId: 7 is still running after 30 seconds>", command="make"
        ),
        *tool("read_bash", "boom\n<shellId: 7 completed with exit code 2>", shellId="7"),
        *tool("bash", error=refusal, command="rm a"),
        *tool("str_replace_editor", command="view", path="/shop/a.py"),
        *tool("create", path=f"{folder}/plan.md", file_text="# Round once"),
        *tool("sql", query="INSERT INTO todos VALUES ('Ship it')"),
        *tool("ask_user", "User selected: Down", question="Round up?"),
        *(line | {"agentId": "sub"} for line in aside),
        *tool("sql", query="UPDATE todos SET status = 'done'"),
        copilot("session.compaction_complete", summaryContent="The story so far"),
        copilot("session.context_changed", cwd="/shop", branch="fix"),
        copilot("assistant.message", content="It is fixed.", reasoningText="Hmm"),
        copilot("session.shutdown"),
    )
    assert talk("copilot", file) == [
        Said("Fix the total."),
        *(Ran("", "make"), Ended("", False, "boom"), Ran("", "rm a"), STOPPED, Said("Keep it")),
        Planned("# Round once"),
        Said("Round up? → Down", is_verbatim=False),
        *(Edited("", "/shop/b.py"), OK),
        Todos((("Ship it", True),)),
        Replied("It is fixed."),
        Titled("Totals: rounding"),
    ]
    (_, first), *_, (_, last) = read("copilot", file)
    assert msgspec.structs.astuple(first) == (
        "c1",
        "e1",
        AT,
        "/shop",
        "main",
        "https://github.com/acme/shop",
    )
    assert last.branch == "fix"


def opencode_tool(name, status="completed", *, state=(), **arguments):
    given = {"status": status, "input": arguments, **dict(state)}
    return {"type": "tool", "tool": name, "callID": f"{name} {status}", "state": given}


def opencode_parts():
    refusal = "The user rejected permission to use this tool with the following feedback: Keep it"
    return [
        {"type": "reasoning", "text": "Hmm"},
        opencode_tool("bash", state={"output": "boom", "metadata": {"exit": 2}}, command="make"),
        opencode_tool("bash", "error", state={"error": refusal}, command="rm a"),
        opencode_tool("apply_patch", state={"output": OURS}, patchText=PATCH),
        opencode_tool("todowrite", todos=[{"content": "Ship it", "status": "pending"}]),
        opencode_tool(
            "question",
            state={"metadata": {"answers": [["Down"]]}},
            questions=[{"question": "Round up?"}],
        ),
        {"type": "text", "text": "It is fixed."},
    ]


@pytest.mark.parametrize("layout", ["version 1", "version 2", "files"])
def test_opencode(user_home, layout):
    time = {"created": milliseconds(NOON)}
    messages = {
        "m1": (
            {"role": "user", "summary": {"diffs": []}},
            [{"type": "text", "text": '"Fix the total."'}],
        ),
        "m2": ({"role": "assistant"}, opencode_parts()),
        "m3": (
            {"role": "assistant", "summary": True},
            [{"type": "text", "text": "The story so far"}],
        ),
        "m4": ({"role": "system"}, [{"type": "text", "text": "Instructions"}]),
    }
    rows = [(id, message | {"time": time}) for id, (message, _) in messages.items()]
    parts = [(id, part) for id, (_, each) in messages.items() for part in each]
    if layout == "version 1":
        file = opencode(user_home, title="Totals", message=rows, part=parts)
    elif layout == "version 2":
        whole = [(id, message | {"content": messages[id][1]}) for id, message in rows]
        file = opencode(user_home, title="Totals", session_message=whole)
    else:
        storage = user_home / ".local/share/opencode/storage"
        for id, message in rows:
            assert (
                talk("opencode", append(storage / f"message/ses_1/{id}.json", message | {"id": id}))
                == []
            )
        for place, (id, part) in enumerate(parts):
            append(storage / f"part/{id}/{place:02}.json", part)
        session = {"id": "ses_1", "directory": "/work/shop", "title": "Totals"}
        file = append(storage / "session/project/ses_1.json", session)
    assert Transcript("opencode", file) in discover(agent_homes())
    assert talk("opencode", file) == [
        *(Said("Fix the total."), Titled("Totals")),
        *(Ran("", "make"), Ended("", False, "boom"), Ran("", "rm a"), STOPPED, Said("Keep it")),
        *(Edited("", "a.py"), Edited("", "b.py"), OK),
        Todos((("Ship it", False),)),
        Said("Round up? → Down", is_verbatim=False),
        *(Replied("It is fixed."), Titled("Totals")),
    ]
    _, origin = read("opencode", file)[0]
    assert msgspec.structs.astuple(origin) == ("ses_1", "m1", AT, "/work/shop", "", "")


def test_a_subagent_of_opencode_leaves_only_its_edits_in_the_conversation(user_home):
    opencode(user_home, title="New session - 2026")
    work = [
        ("m1", {"role": "user", "text": "Your task"}),
        ("m2", {"role": "assistant", "content": opencode_parts()}),
    ]
    file = opencode(user_home, session="sub", parent="ses_1", session_message=work)
    assert talk("opencode", file) == [Edited("", "a.py"), Edited("", "b.py"), OK]
    assert {origin.conversation for _, origin in read("opencode", file)} == {"ses_1"}


def cursor_line(role, *blocks):
    content = [
        {"type": "text", "text": block}
        if isinstance(block, str)
        else {"type": "tool_use", "name": block[0], "input": block[1]}
        for block in blocks
    ]
    return {"role": role, "message": {"content": content}}


def test_cursor(user_home):
    stamp = "<timestamp>Tuesday, Mar 10, 2026, 5:30 PM (UTC+5:30)</timestamp>"
    tasks = [{"id": "1", "content": "Write it"}, {"id": "2", "content": "Test it"}]
    written = lines(
        cursor_line("user", f"{stamp}\n{OURS}\n<user_query>\nFix the total.\n</user_query>"),
        cursor_line(
            "assistant", "[REDACTED]", ("CreatePlan", {"plan": "# Round once", "todos": tasks})
        ),
        cursor_line(
            "user",
            "<user_query>Totals\n\nImplement the plan as specified, it is attached</user_query>",
        ),
        cursor_line(
            "assistant",
            ("Shell", {"command": "make"}),
            ("StrReplace", {"path": "/work/my.shop/a.py"}),
        ),
        cursor_line(
            "assistant",
            ("TodoWrite", {"merge": True, "todos": [{"id": "1", "status": "completed"}]}),
        ),
        cursor_line("assistant", "It is fixed.\n\n[REDACTED]"),
        {"type": "turn_ended"},
    )
    folder = user_home / ".cursor/projects/work-my-shop/agent-transcripts"
    file, copy = (append(folder / f"{id}/{id}.jsonl", written) for id in ("c1", "c2"))
    assert (
        talk("cursor", file)
        == followed("cursor", file)
        == [
            Said("Fix the total."),
            *(Planned("# Round once"), Todos((("Write it", False), ("Test it", False)))),
            *(Ran("", "make"), Ended("", None), Edited("", "/work/my.shop/a.py"), Ended("", None)),
            Todos((("Write it", True), ("Test it", False))),
            Replied("It is fixed."),
        ]
    )
    origins = [origin for _, origin in read("cursor", file)]
    assert {(each.conversation, each.at, each.cwd) for each in origins} == {
        ("c1", AT, "/work/my.shop")
    }
    assert [origin.key for _, origin in read("cursor", copy)] == [each.key for each in origins]


def test_cursor_finds_on_disk_the_folder_that_nothing_mentions(user_home, tmp_path):
    for name in ("my", "my shop.v2"):
        (tmp_path / name).mkdir()
    slug = "-".join("".join(c if c.isalnum() else " " for c in f"{tmp_path}/my shop.v2").split())
    file = user_home / f".cursor/projects/{slug}/agent-transcripts/c1.jsonl"
    [(_, origin)] = read("cursor", append(file, cursor_line("user", "Hello")))
    assert origin.cwd == f"{tmp_path}/my shop.v2"


def test_cascade(user_home):
    file = append(
        user_home / ".windsurf/transcripts/t1.jsonl",
        {"user_input": {"user_response": "Fix the total.", "rules_applied": {"always_on": [OURS]}}},
        {"view_file": {"path": "file:///etc/hosts", "content": "the whole file"}},
        {"run_command": {"command": "make", "cwd": "/my shop", "exit_code": 2, "output": "boom"}},
        {"run_command": {"command": "rm a", "exit_code": 0, "user_rejected": True}},
        {"code_action": {"path": "file:///my%20shop/a.py"}},
        {"planner_response": {"response": "It is fixed."}},
    )
    assert Transcript("windsurf", file) in discover(agent_homes())
    assert (
        talk("windsurf", file)
        == followed("windsurf", file)
        == [
            Said("Fix the total."),
            *(Ran("", "make"), Ended("", False, "boom"), Ran("", "rm a"), STOPPED),
            *(Edited("", "/my shop/a.py"), OK, Replied("It is fixed.")),
        ]
    )
    assert {(o.conversation, o.cwd) for _, o in read("windsurf", file)} == {("t1", "/my shop")}


def test_cascade_without_commands_is_placed_by_the_repository_of_its_files(tmp_path):
    repository(tmp_path / "shop")
    file = append(
        tmp_path / "t1.jsonl",
        {"user_input": {"user_response": "Explain the total."}},
        {"view_file": {"path": f"file://{tmp_path}/shop/src/a.py"}},
    )
    assert [origin.cwd for _, origin in read("windsurf", file)] == [f"{tmp_path}/shop"]


def test_devin_follows_the_conversation_through_the_tree(tmp_path):
    def message(id, role, content, extensions=None, **more):
        metadata = {"is_user_input": role == "user", "created_at": NOON, "extensions": extensions}
        return json.dumps(
            {"message_id": id, "role": role, "content": content, "metadata": metadata, **more}
        )

    def use(id, name, **arguments):
        return message(
            id, "assistant", "", tool_calls=[{"id": id, "name": name, "arguments": arguments}]
        )

    ended = {"chisel/terminal_output": {"text": "boom", "exit": {"exit_code": 2}}}
    nodes = [
        (1, None, message("a", "system", OURS), None),
        (2, 1, message("b", "user", "Fix the total."), None),
        (3, 2, use("c", "exec", command="make"), None),
        (4, 3, message("d", "tool", "", ended, tool_call_id="c"), None),
        (5, None, message("e", "user", "A subagent's task"), None),
        (6, 4, use("f", "edit", file_path="/shop/a.py"), None),
        (
            7,
            6,
            message(
                "g", "tool", "", {"chisel/tool_failure": {"reason": "Canceled"}}, tool_call_id="f"
            ),
            None,
        ),
        (8, None, message("h", "assistant", "The story so far"), '{"summarized_from": 7}'),
        (9, 8, message("b", "user", "Fix the total."), "junk"),
        (10, 9, message("i", "assistant", "It is fixed."), None),
    ]
    with closing(sqlite3.connect(file := tmp_path / "sessions.db")) as database, database:
        database.executescript("""
            CREATE TABLE sessions (id, working_directory, title, main_chain_id, hidden);
            INSERT INTO sessions VALUES ('d1', '/shop', NULL, 9, 0), ('own', '/', NULL, 9, 1);
            CREATE TABLE message_nodes
                (session_id, node_id, parent_node_id, chat_message, metadata, created_at)""")
        rows = [(session, *node) for session in ("d1", "own") for node in nodes]
        database.executemany("INSERT INTO message_nodes VALUES (?, ?, ?, ?, ?, 5)", rows)
    assert talk("windsurf", file) == [
        Said("Fix the total."),
        *(Ran("", "make"), Ended("", False, "boom"), Edited("", "/shop/a.py"), STOPPED),
        Replied("It is fixed."),
    ]
    assert {(o.conversation, o.at, o.cwd) for _, o in read("windsurf", file)} == {
        ("d1", AT, "/shop")
    }
