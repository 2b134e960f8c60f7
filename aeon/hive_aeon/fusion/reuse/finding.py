"""What a search of one source gives."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from hive_aeon.fusion.matching import Terms, rank

Origin = Literal["pinned", "vault", "workspace", "project", "index", "github"]

# A file must cover this share of the task. One word in common is mostly chance.
_WORTH_READING = 0.3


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
