"""Checks what `connect` wrote, for the user and in the project around the working folder."""

import os
from collections.abc import Iterator
from itertools import pairwise

from hive_brain.agents import jsonc
from hive_brain.agents.table import AGENTS
from hive_brain.core.dirs import VaultDirs
from hive_cli.connect import disk, toml_text
from hive_cli.connect.agent_settings import AgentSettings
from hive_cli.connect.parts import SERVER, Part, Rules, Server
from hive_cli.doctor.examination import Examination, Finding, advice, fault, ok


def check_agents(exam: Examination) -> list[Finding]:
    return list(_connected(exam.dirs)) or [advice("none is connected: `hive-brain connect`")]


def _connected(dirs: VaultDirs) -> Iterator[Finding]:
    seen = set()  # In the home folder, the project's files are the user's.
    for agent in AGENTS.values():
        for user in (True, False):
            target = AgentSettings(agent, user=user)
            parts = target.parts_to_add()
            if parts[0].file not in seen and _is_connected(target):
                seen.add(parts[0].file)
                yield _examine(parts, dirs, agent.name + " --user" * user)


def _is_connected(target: AgentSettings) -> bool:
    """Whether this agent is connected, leaving out the files that several agents share."""
    parts = (part for part in target.parts_to_strip() if not isinstance(part, Rules))
    return any(part.file.name != ".mcp.json" for part in parts) and target.is_connected()


def _examine(parts: list[Part], dirs: VaultDirs, name: str) -> Finding:
    fix, differing = f"run `hive-brain connect {name}`", None
    for part in parts:
        try:
            text = disk.read(part.file) or ""
            if part.add(text, dirs) != text:
                differing = differing or part.file
            gone = [path for path in _paths_in(part, text) if not os.path.exists(path)]
        except (ValueError, OSError, RecursionError) as error:
            return fault(f"cannot use {part.file} ({error}): fix it, and {fix}")
        if gone:
            return fault(f"{part.file} names {gone[0]}, which is gone: {fix}")
    if differing:
        return advice(f"{differing} is not set up for this vault and this install: {fix}")
    return ok(f"{name} is connected")


def _paths_in(part: Part, text: str) -> list[str]:
    """The program and the vault with which the agent starts our server."""
    if not isinstance(part, Server):
        return []
    settings = (toml_text if part.file.suffix == ".toml" else jsonc).loads(text)
    match settings.get(part.agent.mcp_key, {}).get(SERVER):
        case {"command": [program, *words]} | {"command": str(program), "args": [*words]}:
            paths = [program, *(value for flag, value in pairwise(words) if flag == "--vault")]
            return [path for path in map(str, paths) if os.path.isabs(path)]
    return []
