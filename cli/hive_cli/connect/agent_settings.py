"""Chooses the agents to connect, and finds their settings files."""

import os
import shutil
from pathlib import Path

from hive_aeon.lookup.files import project_root, text_of
from hive_brain.agents.table import AGENTS, Agent, locate
from hive_brain.core.errors import UsageError
from hive_cli.connect.parts import SERVER, Hooks, Part, Plugin, Rules, Server


class AgentSettings:
    """One agent's settings files at one level: in this project, or for the user."""

    def __init__(self, agent: Agent, *, user: bool) -> None:
        self.agent = agent
        base = Path.home() if user else project_root(os.getcwd())
        files = agent.user if user else agent.project

        def real(path: str) -> Path:
            # A dotfile that is a link stays one: what it points to is changed.
            return Path(os.path.realpath(locate(path, base)))

        self.next_step = files.next_step
        self.skills = real(files.skills)
        hooks = Plugin if agent.hook_layout == "plugin" else Hooks
        self._fixed: list[Part] = [hooks(agent, real(files.hooks))]
        self._fixed += [Rules(agent, real(files.rules))] if files.rules else []
        self._servers = [Server(agent, real(path)) for path in files.mcp]

    def parts_to_add(self) -> list[Part]:
        """The parts to write. Of several files for MCP servers, the one in use is chosen."""
        in_use = max(self._servers, key=lambda part: (_mentions_us(part), part.file.exists()))
        return [*self._fixed, in_use]

    def parts_to_strip(self) -> list[Part]:
        """The parts whose files mention us. No other is parsed, so its faults stop nothing."""
        return [part for part in (*self._fixed, *self._servers) if _mentions_us(part)]

    def is_connected(self) -> bool:
        try:
            texts = ((part, text_of(part.file)) for part in self.parts_to_strip())
            return any(part.strip(text) != text for part, text in texts)
        except ValueError:
            return True


def named_agents(names: list[str]) -> list[Agent]:
    """The agents with these names. Raises UsageError for an unknown one."""
    if unknown := [name for name in names if name not in AGENTS]:
        raise UsageError(f"there is no agent {unknown[0]!r}; use one of {', '.join(AGENTS)}")
    return [AGENTS[name] for name in dict.fromkeys(names)]


def detected_agents() -> list[Agent]:
    """The agents whose program is on the PATH, or whose folder exists."""
    project = project_root(os.getcwd())
    return [
        agent
        for agent in AGENTS.values()
        if any(map(shutil.which, agent.programs))
        or any(os.path.isdir(locate(folder, project)) for folder in agent.folders)
    ]


def _mentions_us(part: Part) -> bool:
    return SERVER in text_of(part.file)
