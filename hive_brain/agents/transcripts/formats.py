"""Which files are transcripts, and which reader each takes."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hive_brain.agents.transcripts.claude_code import ClaudeCode
from hive_brain.agents.transcripts.codex import Codex
from hive_brain.agents.transcripts.copilot import Copilot
from hive_brain.agents.transcripts.cursor import Cursor
from hive_brain.agents.transcripts.gemini import Gemini
from hive_brain.agents.transcripts.opencode import OpenCode, OpenCodeFile
from hive_brain.agents.transcripts.reader import Reader
from hive_brain.agents.transcripts.windsurf import Cascade, Devin
from hive_brain.core.errors import UsageError


class _Format(NamedTuple):
    # Where transcripts are within the agent's home.
    patterns: tuple[str, ...]
    file_reader: type[Reader[Any]]
    database_reader: type[Reader[Any]] | None = None


_FORMATS = {
    "claude-code": _Format(("projects/*/**/*.jsonl",), ClaudeCode),
    "codex": _Format(("*sessions/**/rollout-*.jsonl", "*sessions/**/rollout-*.jsonl.zst"), Codex),
    "gemini": _Format(("tmp/*/chats/**/*.json", "tmp/*/chats/**/*.jsonl"), Gemini),
    "cursor": _Format(("projects/*/agent-transcripts/*/*.jsonl",), Cursor),
    "copilot": _Format(("session-state/*/events.jsonl",), Copilot),
    "opencode": _Format(("opencode*.db", "storage/message/*/*.json"), OpenCodeFile, OpenCode),
    "windsurf": _Format(("cli/sessions.db",), Cascade, Devin),
}


class Transcript(NamedTuple):
    agent: str
    path: Path

    @property
    def is_database(self) -> bool:
        return self.path.suffix == ".db" and _FORMATS[self.agent].database_reader is not None

    @property
    def reader(self) -> type[Reader[Any]]:
        _, for_file, for_database = _FORMATS[self.agent]
        return for_database if for_database and self.is_database else for_file

    def may_hold(self, conversation: str) -> bool:
        name = self.path.name.partition(".")[0]
        if self.agent == "gemini":
            return name.endswith(f"-{conversation[:8]}")
        if self.agent == "copilot":
            return self.path.parent.name == conversation
        return self.is_database or f"-{name}".endswith(f"-{conversation}")


def discover(homes: Iterable[str]) -> Iterator[Transcript]:
    """The transcripts in these homes, each given as AGENT=FOLDER."""
    for home in homes:
        agent, _, folder = home.partition("=")
        if agent not in _FORMATS or not Path(folder).is_absolute():
            raise UsageError(f"home: give AGENT=/FOLDER, with one of {', '.join(_FORMATS)}")
        for pattern in _FORMATS[agent].patterns if os.path.isdir(folder) else ():
            yield from (Transcript(agent, path) for path in sorted(Path(folder).glob(pattern)))


def has_reader(agent: str) -> bool:
    return agent in _FORMATS
