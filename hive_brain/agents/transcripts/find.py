"""Finds the transcripts that the table of agents describes, and the reader for each."""

import os
from collections.abc import Iterable, Iterator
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
