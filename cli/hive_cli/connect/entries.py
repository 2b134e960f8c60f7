"""What we write into an agent's settings, and how to know it again."""

import json
import os
import shlex
import sys
from importlib.resources import files
from typing import Any

from hive_brain.agents.table import EDIT_EVENTS, EVENTS, Agent
from hive_brain.core.dirs import VaultDirs
from hive_cli.hooks.answers import answer_for
from hive_cli.hooks.run import DEADLINE_WITHOUT_DAEMON_SECONDS

SERVER = "hive-brain"
# No lesson is quoted here: it would outlive its revocation.
RULES_TEXT = """\
The team's rules and memory are served by the hive-brain MCP server.

- At the start of a task, call `get_team_rules` and follow the rules that it returns. Call it again
  with a file's path before you edit that file. Without the server, run `hive-brain rules`.
- Before you decide something that the team may have settled, call `answer` or `search_memory`.
- When you are corrected in a way that should last, call `propose_memory`.
"""

_HOME = "HIVE_BRAIN_HOME"
_TIMEOUT_SECONDS = DEADLINE_WITHOUT_DAEMON_SECONDS + 2
# The most that Codex allows, and as long as anyone should wait to leave.
_END_TIMEOUT_SECONDS = 3


def hook_entries(agent: Agent, dirs: VaultDirs) -> dict[str, dict[str, Any]]:
    """By the agent's name for the event."""
    events = filter(agent.event_name, EVENTS)
    return {agent.event_name(event): _hook_entry(agent, event, dirs) for event in events}


def is_our_hook(agent: Agent, handler: object) -> bool:
    """A command line that does more than run our hook is the person's."""
    command = handler.get(agent.command_key) if isinstance(handler, dict) else None
    lexer = shlex.shlex(str(command), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        program, verb, *rest = lexer
    except ValueError:
        return False
    arguments = rest[:-3] if rest[-3:-1] == ["||", "echo"] else rest
    does_more = any(word[:1] in lexer.punctuation_chars for word in arguments)
    return (os.path.basename(program), verb) == (SERVER, "hook") and not does_more


def server_entry(
    agent: Agent, dirs: VaultDirs, present: dict[str, Any], file: str
) -> dict[str, Any]:
    """What the person added to the present entry, such as a timeout or a variable, stays."""
    # Copilot reads Claude Code's .mcp.json too, so there the client has to name itself.
    named = [] if file == ".mcp.json" else ["--agent", agent.name]
    program, arguments = _program(), ["mcp", "--vault", dirs.vault, *named]
    start: dict[str, Any] = {"command": program, "args": arguments}
    if agent.mcp_command_is_list:
        start = {"command": [program, *arguments]}
    environment = present.get(agent.mcp_env_key, {}) | {_HOME: dirs.home}
    return dict(agent.mcp_extras) | present | start | {agent.mcp_env_key: environment}


def is_our_server(agent: Agent, entry: object) -> bool:
    environment = entry.get(agent.mcp_env_key) if isinstance(entry, dict) else None
    return isinstance(environment, dict) and _HOME in environment


def plugin_template() -> str:
    return (files(__package__) / "opencode.js").read_text()


def plugin(dirs: VaultDirs) -> str:
    pinned = json.dumps([_program(), *_pins(dirs)])
    return plugin_template().replace("PROGRAM_AND_FLAGS", pinned)


def _hook_entry(agent: Agent, event: str, dirs: VaultDirs) -> dict[str, Any]:
    command = shlex.join([_program(), "hook", agent.name, event, *_pins(dirs)])
    if agent.dialect != "exit-code":
        # Some agents block on any failure, such as this program being gone.
        command += f" || echo {shlex.quote(json.dumps(answer_for(agent, event)))}"
    handler: dict[str, Any] = {"type": "command", agent.command_key: command}
    if agent.timeout_key:
        seconds = _END_TIMEOUT_SECONDS if event == "session-end" else _TIMEOUT_SECONDS
        handler[agent.timeout_key] = seconds * agent.timeout_units_per_second
    matcher = {"matcher": agent.edit_tools} if event in EDIT_EVENTS and agent.edit_tools else {}
    return matcher | ({"hooks": [handler]} if agent.hook_layout == "nested" else handler)


def _pins(dirs: VaultDirs) -> list[str]:
    """Agents pass on little of the environment, and some start hooks in another folder."""
    return ["--vault", dirs.vault, "--home", dirs.home]


def _program() -> str:
    """A link on the PATH outlasts upgrades, but our hooks are known by the program's name."""
    called = os.path.abspath(sys.argv[0])
    return called if os.path.basename(called) == SERVER else os.path.realpath(called)
