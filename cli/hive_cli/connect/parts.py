"""Our part of each kind of settings file: how to add it to the text, and how to strip it out.

`add` leaves a text that is up to date as it is. Both raise ValueError for one they cannot use.
"""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hive_brain.agents import jsonc
from hive_brain.agents.table import Agent
from hive_brain.core.dirs import VaultDirs
from hive_cli.connect import entries, toml_text
from hive_cli.connect.entries import SERVER

_BEGIN, _END = "<!-- hive-brain: begin -->", "<!-- hive-brain: end -->"
_BLOCK = re.compile(rf"(\r?\n)?{_BEGIN}.*?{_END}(\r?\n)?", re.DOTALL)


class Part(ABC):
    def __init__(self, agent: Agent, file: Path) -> None:
        self.agent = agent
        self.file = file
        self._format: Any = toml_text if file.suffix == ".toml" else jsonc

    @abstractmethod
    def add(self, text: str, dirs: VaultDirs) -> str: ...

    @abstractmethod
    def strip(self, text: str) -> str: ...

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
    def add(self, text: str, dirs: VaultDirs) -> str:
        wanted = entries.hook_entries(self.agent, dirs)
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
                        ours = [entries.is_our_hook(self.agent, handler) for handler in group]
                        if any(ours):
                            inner = () if all(ours) else ("hooks", ours.index(True))
                            yield event, index, *inner
                    case _ if entries.is_our_hook(self.agent, entry):
                        yield event, index


class Server(Part):
    def add(self, text: str, dirs: VaultDirs) -> str:
        present = self._table(text, self.agent.mcp_key).get(SERVER, {})
        if present != {} and not entries.is_our_server(self.agent, present):
            raise ValueError(f"it has a server named {SERVER} that `connect` did not write")
        entry = entries.server_entry(self.agent, dirs, present, self.file.name)
        path = (self.agent.mcp_key, SERVER)
        return text if entry == present else str(self._format.put(text, path, entry))

    def strip(self, text: str) -> str:
        if entries.is_our_server(self.agent, self._table(text, self.agent.mcp_key).get(SERVER)):
            return str(self._format.remove(text, (self.agent.mcp_key, SERVER)))
        return text


class Rules(Part):
    """A marked block, in a file of our own or in the person's."""

    def add(self, text: str, dirs: VaultDirs) -> str:
        block = f"{_BEGIN}\n{entries.RULES_TEXT}{_END}"
        if block in text.replace("\r\n", "\n"):
            return text
        text = self.strip(text) or (self.agent.rules_header if self.file.stem == SERVER else "")
        added = f"\n{block}\n" if text else f"{block}\n"
        return text + added.replace("\n", "\r\n" if "\r\n" in text else "\n")

    def strip(self, text: str) -> str:
        rest, found = _BLOCK.subn("", text)
        return "" if found and rest == self.agent.rules_header else rest


class Plugin(Part):
    """A whole file, known by its first line."""

    def add(self, text: str, dirs: VaultDirs) -> str:
        if self.strip(text):
            raise ValueError("it is a plugin that `connect` did not write")
        return entries.plugin(dirs)

    def strip(self, text: str) -> str:
        return "" if text.startswith(entries.plugin_template().splitlines()[0]) else text
