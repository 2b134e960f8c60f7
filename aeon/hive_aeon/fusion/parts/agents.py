"""Parts that the user's coding agents and the project declare. No server is started to ask."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hive_aeon.fusion.parts.docs import read_doc
from hive_aeon.fusion.parts.part import Part, credential_names, parts_in
from hive_aeon.lookup.files import project_root, text_of
from hive_aeon.skills.install import SKILL_FILE
from hive_brain.agents import jsonc
from hive_brain.agents.table import AGENTS, locate

_SERVER_TABLES = sorted({agent.mcp_key for agent in AGENTS.values()})
_REFERENCE = re.compile(r"\$\{?(?:env:)?([A-Z][A-Z0-9_]+)|\{env:(\w+)")
_MAKE_TARGET = re.compile(r"^([a-zA-Z][\w-]*):(?!=)(?:.*##(.*))?", re.MULTILINE)
_RUNS_A_PROGRAM = ("runs a program",)


class _Server(Struct):
    """An MCP server's entry. Its command and address may hold credentials, and are not read."""

    description: str = ""
    env: dict[str, Any] = {}
    environment: dict[str, Any] = {}
    headers: dict[str, Any] = {}
    env_vars: list[str] = []
    bearer_token_env_var: str | None = None
    tools: list[str] | dict[str, Any] = []
    enabled_tools: list[str] = []
    include_tools: list[str] = msgspec.field(name="includeTools", default_factory=list)
    enabled: bool = True
    disabled: bool = False


class _Package(Struct):
    scripts: dict[str, str] = {}


def agent_parts(cwd: str) -> list[Part]:
    """The project's commands, the agents' MCP servers and skills, and the installed agents."""
    project = project_root(cwd)
    parts = project_commands(project)
    agents = AGENTS.values()
    for base, level in (
        (project, [agent.project for agent in agents]),
        (Path.home(), [agent.user for agent in agents]),
    ):
        for config in dict.fromkeys(locate(path, base) for files in level for path in files.mcp):
            parts += parts_in(Path(config), _servers)
        for folder in sorted({locate(files.skills, base) for files in level}):
            for file in sorted(Path(folder).glob(f"*/{SKILL_FILE}")):
                parts += parts_in(file, read_doc)
    summary, gates = "A coding agent to delegate to.", (*_RUNS_A_PROGRAM, "spends money")
    return parts + [
        Part("agent", agent.name, summary, agent.programs[0], gates=gates)
        for agent in agents
        if shutil.which(agent.programs[0])
    ]


def project_commands(root: Path) -> list[Part]:
    """The targets of the project's Makefile, and the scripts of its package.json."""
    return parts_in(root / "Makefile", _targets) + parts_in(root / "package.json", _scripts)


def _targets(file: Path) -> list[Part]:
    return [
        Part("command", f"make {name}", about.strip(), f"make {name}", gates=_RUNS_A_PROGRAM)
        for name, about in _MAKE_TARGET.findall(text_of(file))
    ]


def _scripts(file: Path) -> list[Part]:
    try:
        names = msgspec.json.decode(text_of(file), type=_Package).scripts
    except (msgspec.DecodeError, RecursionError):
        return []
    calls = (shlex.join(["npm", "run", name]) for name in names)
    return [Part("command", call, "", call, gates=_RUNS_A_PROGRAM) for call in calls]


def _servers(file: Path) -> list[Part]:
    decode = tomllib.loads if file.suffix == ".toml" else jsonc.loads
    try:
        config = msgspec.convert(decode(text_of(file)), dict[str, Any])
        tables = [
            msgspec.convert(config.get(key, {}), dict[str, _Server]) for key in _SERVER_TABLES
        ]
    except (msgspec.DecodeError, ValueError, RecursionError):
        return []  # The agent reports its own faulty settings.
    servers = {name: server for table in tables for name, server in table.items()}
    active = {name: s for name, s in servers.items() if s.enabled and not s.disabled}
    return [part for name, server in active.items() for part in _tools(file, name, server)]


def _tools(file: Path, name: str, server: _Server) -> list[Part]:
    """A part for the server, and one for each tool that its entry names."""
    given = server.env | server.environment
    values = " ".join(map(str, [*given.values(), *server.headers.values()]))
    needed = ["".join(groups) for groups in _REFERENCE.findall(values)] + server.env_vars
    needed += filter(None, [server.bearer_token_env_var])
    # Only names in the usual form are shown: a value may happen to look like a reference.
    credentials = credential_names(" ".join(needed))
    supplied = tuple(key for key in credential_names(" ".join(given)) if key not in credentials)
    where = f"the MCP server {name}"
    gates = ("may act outside the vault: ask first",)
    invoke = f"call a tool of {where}"
    whole = Part("mcp", name, server.description, invoke, str(file), credentials, supplied, gates)
    tools = {*server.tools, *server.enabled_tools, *server.include_tools} - {"*"}
    return [whole] + [
        whole._replace(name=f"{name}/{tool}", invoke=f"call {tool} on {where}")
        for tool in sorted(tools)
    ]
