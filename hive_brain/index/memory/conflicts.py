"""The conflicts that are open: pairs of memories, both in force, that cannot both be true."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from hive_brain.index.memory.lifetimes import out_of_force, reachable, standoffs, successors
from hive_brain.index.memory.links import resolved_links
from hive_brain.index.stores import Stores

_MOST_COMPARED = 20


class Pair(NamedTuple):
    first: int
    second: int


def open_conflicts(stores: Stores) -> dict[Pair, str]:
    """The pairs of memories in open conflict, each with its reason."""
    return stores.memo("conflicts", lambda: _open_conflicts(stores))


def rivals(stores: Stores, note: int) -> list[int]:
    """The memories that are in open conflict with this one."""

    def by_note() -> dict[int, list[int]]:
        found = defaultdict(list)
        for first, second in open_conflicts(stores):
            found[first].append(second)
            found[second].append(first)
        return found

    return stores.memo("rivals", by_note).get(note, [])


def duplicates(stores: Stores) -> list[Pair]:
    """The pairs of memories in force that say the same."""
    return list(_in_force(stores, stores.catalog.pair_store.pairs(conflicts=False)))


def _open_conflicts(stores: Stores) -> dict[Pair, str]:
    restated = set(duplicates(stores))
    clashes = [clash for clash in _clashes(stores) if clash[:2] not in restated]
    ruled = [(*pair, "marked as contradicting") for pair in marked(stores, "conflicts_with")]
    found = _in_force(stores, ruled + stores.catalog.pair_store.pairs(conflicts=True) + clashes)
    cleared = marked(stores, "compatible_with")
    return {pair: reason for pair, reason in found.items() if pair not in cleared}


def marked(stores: Stores, name: str) -> set[Pair]:
    """The pairs that a person or a model has ruled on."""
    return {Pair(min(link), max(link)) for link in resolved_links(stores, name)}


def _clashes(stores: Stores) -> Iterator[tuple[int, int, str]]:
    """The conflicts that two machines can make by changing one memory before they sync."""
    after = successors(stores)
    forks = (notes for notes in after.values() if len(notes) > 1)
    groups = [
        (
            {*notes, *reachable(notes, lambda note: after.get(note, ()))},
            "both replace the same memory",
        )
        for notes in forks
    ]
    groups += [(ids, "both are active under one key") for ids in stores.catalog.sharing_a_key()]
    groups += [(set(pair), "each was chosen over the other") for pair in sorted(standoffs(stores))]
    retired = out_of_force(stores)
    for notes, reason in groups:
        if len(notes) > 1:
            for first, second in combinations(sorted(notes - retired)[:_MOST_COMPARED], 2):
                yield first, second, reason


def _in_force(stores: Stores, pairs: list[tuple[int, int, str]]) -> dict[Pair, str]:
    retired = out_of_force(stores)
    return {Pair(a, b): reason for a, b, reason in pairs if a not in retired and b not in retired}
