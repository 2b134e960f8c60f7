"""What a search of one source gives."""

import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from hive_aeon.lookup.matching import Terms, rank
from hive_brain.core.database import Database

Origin = Literal["pinned", "vault", "workspace", "project", "index", "github"]

# A file must cover this share of the task. One word in common is mostly chance.
_WORTH_READING = 0.3

T = TypeVar("T")

_KEPT_SECONDS = 90 * 86_400


class Finding(Struct):
    origin: Origin
    # Relative to the vault for a note; else an absolute path or an address.
    path: str
    reason: str
    # An SPDX id where one is recognised. None if nothing says: then ask before copying.
    licence: str | None


class Searched(Struct):
    origin: Origin
    source: str
    # Examined now; passed over because an earlier call had examined them; not worth reading.
    read: int = 0
    skipped: int = 0
    rejected: int = 0
    # Why the search is incomplete.
    problem: str | None = None


class Harvest(NamedTuple):
    searched: Searched
    # Best first.
    findings: list[Finding]


def worthwhile(wanted: Mapping[str, str], things: Sequence[Terms]) -> list[tuple[int, str]]:
    """The positions of the things that are worth reading, best first, each with the reason."""
    found = []
    for position, score, words in rank(wanted, things):
        if score >= _WORTH_READING and len(words) >= min(2, len(set(wanted.values()))):
            named = dict.fromkeys(wanted[term] for term in wanted if term in things[position].name)
            parts = {"named for": list(named), "mentions": [w for w in words if w not in named]}
            reason = "; ".join(f"{how} {', '.join(which)}" for how, which in parts.items() if which)
            found.append((position, reason))
    return found


class Record:
    def __init__(self, state: Database, task: str) -> None:
        self._state = state
        self._task = task

    def shared(self) -> "Record":
        """For what holds whatever the task, such as a rate limit."""
        return Record(self._state, "")

    def load(self, source: str, kind: type[T], *, seconds: float = _KEPT_SECONDS) -> T | None:
        """What was saved for this source, unless it is older than `seconds`."""
        sql = "SELECT findings FROM searches WHERE task = ? AND source = ? AND searched > ?"
        saved = self._state.value(sql, self._task, source, time.time() - seconds)
        return None if saved is None else msgspec.msgpack.decode(saved, type=kind)

    def save(self, source: str, findings: object) -> None:
        row = (self._task, source, time.time(), msgspec.msgpack.encode(findings))
        with self._state.transaction() as connection:
            connection.execute("DELETE FROM searches WHERE searched < ?", [row[2] - _KEPT_SECONDS])
            connection.execute("REPLACE INTO searches VALUES (?, ?, ?, ?)", row)

    def clear(self) -> None:
        self._state.execute("DELETE FROM searches WHERE task = ?", self._task)
