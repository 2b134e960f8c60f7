"""What a search of one source gives, and what is saved of it for the next call."""

import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from hive_aeon.lookup.matching import Terms, rank
from hive_brain.core.database import Database

# A file must cover this share of the task. One word in common is mostly chance.
_WORTH_READING = 0.3

_KEPT_SECONDS = 90 * 86_400

FindingOrigin = Literal["pinned", "vault", "workspace", "project", "index", "github"]

T = TypeVar("T")


class Finding(Struct):
    origin: FindingOrigin
    # Relative to the vault for a note; else an absolute path or an address.
    path: str
    reason: str
    # An SPDX id where one is recognised. None if nothing says: then ask before copying.
    licence: str | None


class Searched(Struct):
    origin: FindingOrigin
    source: str
    # Examined now; passed over because an earlier call had examined them; not worth reading.
    read: int = 0
    skipped: int = 0
    rejected: int = 0
    # Why the search is incomplete.
    problem: str | None = None


class SearchResult(NamedTuple):
    """How the search of one source went, and what it found."""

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


class SavedSearches:
    """What earlier calls searched and rejected for one task, by source."""

    def __init__(self, state: Database, task: str) -> None:
        self._state = state
        self._task = task

    def shared(self) -> "SavedSearches":
        """The entries that hold for every task, such as a rate limit."""
        return SavedSearches(self._state, "")

    def load(self, source: str, kind: type[T], *, seconds: float = _KEPT_SECONDS) -> T | None:
        """What was saved for this source, unless it is older than `seconds`."""
        sql = "SELECT findings FROM searches WHERE task = ? AND source = ? AND searched > ?"
        data = self._state.value(sql, self._task, source, time.time() - seconds)
        return None if data is None else msgspec.msgpack.decode(data, type=kind)

    def save(self, source: str, findings: object) -> None:
        row = (self._task, source, time.time(), msgspec.msgpack.encode(findings))
        with self._state.transaction() as connection:
            connection.execute("DELETE FROM searches WHERE searched < ?", [row[2] - _KEPT_SECONDS])
            connection.execute("REPLACE INTO searches VALUES (?, ?, ?, ?)", row)

    def clear(self) -> None:
        self._state.execute("DELETE FROM searches WHERE task = ?", self._task)
