"""What we put into an agent's settings files: hooks, the MCP server, rules and a plugin."""

import json
import os
import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from hive_brain.agents import jsonc
from hive_brain.agents.table import EDIT_EVENTS, EVENTS, Agent
from hive_brain.core.dirs import VaultDirs
from hive_cli.connect import toml_text
from hive_cli.hooks.responses import response_for
from hive_cli.hooks.run import DEADLINE_WITHOUT_DAEMON_SECONDS

SERVER = "hive-brain"

_BEGIN, _END = "<!-- hive-brain: begin -->", "<!-- hive-brain: end -->"
_BLOCK = re.compile(rf"(\r?\n)?{_BEGIN}.*?{_END}(\r?\n)?", re.DOTALL)
# No lesson is quoted here: it would outlive its revocation.
_RULES_TEXT = """\
The team's rules and memory are served by the hive-brain MCP server.

- At the start of a task, call `get_team_rules` and follow the rules that it returns. Call it again
  with a file's path before you edit that file. Without the server, run `hive-brain rules`.
- At the start of a conversation, and after it was summarized, call `handoff` unless you were told
  where earlier work stands.
- Before you decide something that the team may have settled, call `answer` or `search_memory`.
- When you are corrected in a way that should last, call `propose_memory`.
"""

_HOME = "HIVE_BRAIN_HOME"
_TIMEOUT_SECONDS = DEADLINE_WITHOUT_DAEMON_SECONDS + 2
# The most that Codex allows, and as long as anyone should wait to leave.
_END_TIMEOUT_SECONDS = 3


class Part(ABC):
    """Our part of one settings file. Both methods raise ValueError for a text they cannot use."""

    def __init__(self, agent: Agent, file: Path) -> None:
        self.agent = agent
        self.file = file
        self._format: Any = toml_text if file.suffix == ".toml" else jsonc

    @abstractmethod
    def add(self, text: str, dirs: VaultDirs) -> str:
        """The file's text with our part in it. One that is up to date stays as it is."""

    @abstractmethod
    def strip(self, text: str) -> str:
        """The file's text without our part."""

    def _table(self, text: str, key: str) -> dict[str, Any]:
        settings = self._format.loads(text)
        if settings and self._format is jsonc and not self.agent.allows_comments:
            json.loads(text.removeprefix("\ufeff"))
        if not isinstance(settings, dict):
            raise ValueError("it does not hold an object")
        if not isinstance(table := settings.get(key, {}), dict):
            raise ValueError(f"`{key}` is not an object")
        return table


class Hooks(Part):
    """Our entry in the list of hooks for each event."""

    def add(self, text: str, dirs: VaultDirs) -> str:
        wanted = _hook_entries(self.agent, dirs)
        self._table(text, "hooks")
        if self.agent.hooks_version and "version" not in jsonc.loads(text):
            text = jsonc.put(text, ("version",), self.agent.hooks_version)
        for event, entry in wanted.items():
            listed = self._table(text, "hooks").get(event, [])
            if not isinstance(listed, list):
                raise ValueError(f"`hooks.{event}` is not a list")
            if entry not in listed:
                text = jsonc.put(text, ("hooks", event, len(listed)), entry)
        return self._strip_all_but(text, wanted)

    def strip(self, text: str) -> str:
        stripped = self._strip_all_but(text, {})
        if stripped != text and jsonc.loads(stripped) == {"version": self.agent.hooks_version}:
            return jsonc.remove(stripped, ("version",))
        return stripped

    def _strip_all_but(self, text: str, wanted: dict[str, Any]) -> str:
        while path := next(self._unwanted(self._table(text, "hooks"), wanted), None):
            text = jsonc.remove(text, ("hooks", *path))
        return text

    def _unwanted(self, hooks: dict[str, Any], wanted: dict[str, Any]) -> Iterator[jsonc.Path]:
        for event, listed in hooks.items():
            for index, entry in enumerate(listed if isinstance(listed, list) else []):
                if entry == wanted.get(event) and index == listed.index(entry):
                    continue
                # A person may have put a hook of their own into our group.
                match entry:
                    case {"hooks": list(group)}:
                        ours = [_is_our_hook(self.agent, handler) for handler in group]
                        if any(ours):
                            inner = () if all(ours) else ("hooks", ours.index(True))
                            yield event, index, *inner
                    case _ if _is_our_hook(self.agent, entry):
                        yield event, index


class Server(Part):
    """Our entry in the table of MCP servers."""

    def add(self, text: str, dirs: VaultDirs) -> str:
        present = self._table(text, self.agent.mcp_key).get(SERVER, {})
        if present != {} and not _is_our_server(self.agent, present):
            raise ValueError(f"it has a server named {SERVER} that `connect` did not write")
        entry = _server_entry(self.agent, dirs, present, self.file.name)
        path = (self.agent.mcp_key, SERVER)
        return text if entry == present else str(self._format.put(text, path, entry))

    def strip(self, text: str) -> str:
        if _is_our_server(self.agent, self._table(text, self.agent.mcp_key).get(SERVER)):
            return str(self._format.remove(text, (self.agent.mcp_key, SERVER)))
        return text


class Rules(Part):
    """A marked block of instructions, in a file of our own or in the person's."""

    def add(self, text: str, dirs: VaultDirs) -> str:
        block = f"{_BEGIN}\n{_RULES_TEXT}{_END}"
        if block in text.replace("\r\n", "\n"):
            return text
        text = self.strip(text) or (self.agent.rules_header if self.file.stem == SERVER else "")
        added = f"\n{block}\n" if text else f"{block}\n"
        return text + added.replace("\n", "\r\n" if "\r\n" in text else "\n")

    def strip(self, text: str) -> str:
        rest, found = _BLOCK.subn("", text)
        return "" if found and rest == self.agent.rules_header else rest


class Plugin(Part):
    """OpenCode's plugin: a whole file, known by its first line."""

    def add(self, text: str, dirs: VaultDirs) -> str:
        if self.strip(text):
            raise ValueError("it is a plugin that `connect` did not write")
        return _plugin(dirs)

    def strip(self, text: str) -> str:
        return "" if text.startswith(_plugin_template().splitlines()[0]) else text


def _hook_entries(agent: Agent, dirs: VaultDirs) -> dict[str, dict[str, Any]]:
    """The entries that run our hook, by the agent's name for the event."""
    events = filter(agent.event_name, EVENTS)
    return {agent.event_name(event): _hook_entry(agent, event, dirs) for event in events}


def _is_our_hook(agent: Agent, handler: object) -> bool:
    """Whether a handler runs our hook and no more. One that does more is the person's."""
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


def _server_entry(
    agent: Agent, dirs: VaultDirs, present: dict[str, Any], file: str
) -> dict[str, Any]:
    """The entry that starts our server. What the person added to the present one stays."""
    # Copilot reads Claude Code's .mcp.json too, so there the client has to name itself.
    named = [] if file == ".mcp.json" else ["--agent", agent.name]
    program, arguments = _program(), ["mcp", "--vault", dirs.vault, *named]
    start: dict[str, Any] = {"command": program, "args": arguments}
    if agent.mcp_command_is_list:
        start = {"command": [program, *arguments]}
    environment = present.get(agent.mcp_env_key, {}) | {_HOME: dirs.home}
    return dict(agent.mcp_extras) | present | start | {agent.mcp_env_key: environment}


def _is_our_server(agent: Agent, entry: object) -> bool:
    environment = entry.get(agent.mcp_env_key) if isinstance(entry, dict) else None
    return isinstance(environment, dict) and _HOME in environment


def _plugin_template() -> str:
    return (files(__package__) / "opencode.js").read_text()


def _plugin(dirs: VaultDirs) -> str:
    pinned = json.dumps([_program(), *_vault_flags(dirs)])
    return _plugin_template().replace("PROGRAM_AND_FLAGS", pinned)


def _hook_entry(agent: Agent, event: str, dirs: VaultDirs) -> dict[str, Any]:
    command = shlex.join([_program(), "hook", agent.name, event, *_vault_flags(dirs)])
    if agent.dialect != "exit-code":
        # Some agents block on any failure, such as this program being gone.
        command += f" || echo {shlex.quote(json.dumps(response_for(agent, event)))}"
    handler: dict[str, Any] = {"type": "command", agent.command_key: command}
    if agent.timeout_key:
        seconds = _END_TIMEOUT_SECONDS if event == "session-end" else _TIMEOUT_SECONDS
        handler[agent.timeout_key] = seconds * agent.timeout_units_per_second
    matcher = {"matcher": agent.edit_tools} if event in EDIT_EVENTS and agent.edit_tools else {}
    return matcher | ({"hooks": [handler]} if agent.hook_layout == "nested" else handler)


def _vault_flags(dirs: VaultDirs) -> list[str]:
    """Flags that name the vault and home, as agents change a hook's environment and folder."""
    return ["--vault", dirs.vault, "--home", dirs.home]


def _program() -> str:
    """The path of this program.

    A link on the PATH outlasts upgrades, but is used only under our own name, by which our hooks
    are known.
    """
    called = os.path.abspath(sys.argv[0])
    return called if os.path.basename(called) == SERVER else os.path.realpath(called)
