"""What each memory was built on, and whether that still holds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

from hive_brain.index.stores import Stores
from hive_brain.memory.lifetimes import out_of_force
from hive_brain.memory.links import dangling_links, resolved_links


class Graph:
    """Notes are named by their catalog ids."""

    def __init__(self, stores: Stores) -> None:
        self.bases: dict[int, list[int]] = defaultdict(list)
        self.dependents: dict[int, list[int]] = defaultdict(list)
        for note, base in resolved_links(stores.catalog, "depends_on"):
            self.bases[note].append(base)
            self.dependents[base].append(note)
        # What each memory depends on that is no longer in the vault.
        self.missing = dangling_links(stores.catalog, "depends_on")
        retired = out_of_force(stores) & self.dependents.keys()
        self.stale = {*self.missing, *self.built_on([*self.missing, *retired])}

    @classmethod
    def of(cls, stores: Stores) -> "Graph":
        return stores.memo("graph", lambda: cls(stores))

    def built_on(self, notes: Iterable[int]) -> list[int]:
        """All that depends on these, directly or not, nearest first."""
        return list(reachable(notes, lambda note: self.dependents.get(note, [])))

    def under(self, notes: Iterable[int]) -> list[int]:
        """All that these depend on, directly or not, nearest first."""
        return list(reachable(notes, lambda note: self.bases.get(note, [])))

    def cycle(self) -> list[int]:
        """The notes of a cycle, if someone has typed one."""
        try:
            TopologicalSorter(self.bases).prepare()
        except CycleError as error:
            return list(error.args[1][1:])
        return []


def reachable(starts: Iterable[int], step: Callable[[int], Iterable[int]]) -> Iterator[int]:
    queue, seen = list(starts), set()
    for note in queue:
        for other in step(note):
            if other not in seen:
                seen.add(other)
                queue.append(other)
                yield other
