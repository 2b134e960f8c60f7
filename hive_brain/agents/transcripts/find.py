"""Finds the transcripts that the table of agents describes, and the reader for each."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from hive_brain.agents.table import AGENTS
from hive_brain.agents.transcripts.reader import Reader
from hive_brain.core.errors import UsageError


class Transcript(NamedTuple):
    agent: str
    path: Path

    @property
    def is_database(self) -> bool:
        return self.path.suffix == ".db" and bool(AGENTS[self.agent].transcripts.database_reader)

    @property
    def is_memory_file(self) -> bool:
        return self.path.suffix == ".md"

    @property
    def reader(self) -> type[Reader[Any]]:
        row = AGENTS[self.agent].transcripts
        name = row.database_reader if self.is_database else row.reader
        reader: type[Reader[Any]] = resolve_name(f"{__package__}.{name}")
        return reader

    def may_hold(self, conversation: str) -> bool:
        return self.reader.may_hold(self.path, conversation)


def discover(homes: Iterable[str]) -> Iterator[Transcript]:
    """The transcripts in these homes, each given as AGENT=FOLDER."""
    for home in homes:
        agent, _, folder = home.partition("=")
        if agent not in AGENTS or not Path(folder).is_absolute():
            raise UsageError(f"home: give AGENT=/FOLDER, with one of {', '.join(AGENTS)}")
        for pattern in AGENTS[agent].transcripts.patterns if os.path.isdir(folder) else ():
            yield from (Transcript(agent, path) for path in sorted(Path(folder).glob(pattern)))


def discover_memory_files(homes: Iterable[str]) -> Iterator[Transcript]:
    """The files in these homes in which agents keep notes for themselves."""
    for agent, _, folder in (home.partition("=") for home in homes):
        if pattern := AGENTS[agent].memory_files:
            yield from (Transcript(agent, path) for path in Path(folder).glob(pattern))


def transcript_at(homes: Iterable[str], path: str) -> Transcript | None:
    """The transcript or memory file that changes with this path, if it is one in these homes."""
    path = path.removesuffix("-wal")
    for agent, folder, pattern in _patterns_in(homes):
        if path.startswith(f"{folder}/") and _as_regex(pattern).fullmatch(path, len(folder) + 1):
            return Transcript(agent, Path(path))
    return None


def folders_to_watch(homes: Iterable[str]) -> dict[str, bool]:
    """The folders that hold transcripts by now, each with whether those within it do too.

    A home can hold far more, such as an editor's extensions."""
    folders: dict[str, bool] = {}
    for _, folder, pattern in _patterns_in(homes):
        first, _, rest = pattern.partition("/")
        for path in Path(folder).glob(first) if rest else [Path(folder)]:
            if path.is_dir():
                folders[str(path)] = bool(rest)
    return folders


def _patterns_in(homes: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    for agent, _, folder in (home.partition("=") for home in homes):
        for pattern in filter(
            None, (*AGENTS[agent].transcripts.patterns, AGENTS[agent].memory_files)
        ):
            yield agent, str(Path(folder)), pattern


@cache
def _as_regex(pattern: str) -> re.Pattern[str]:
    return re.compile(re.escape(pattern).replace(r"\*\*/", "(?:[^/]+/)*").replace(r"\*", "[^/]*"))
