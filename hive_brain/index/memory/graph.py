"""What each memory was built on, and whether that still holds."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from hive_brain.index.memory.lifetimes import out_of_force, reachable, successors
from hive_brain.index.memory.links import dangling_links, resolved_links
from hive_brain.index.stores import Stores


class Graph:
    """The `depends_on` links between memories, which are named by their catalog ids."""

    def __init__(self, stores: Stores) -> None:
        self.bases: dict[int, list[int]] = defaultdict(list)
        self.dependents: dict[int, list[int]] = defaultdict(list)
        self._stores, retired = stores, out_of_force(stores)
        merged = {old: new for old, new in resolved_links(stores, "merged_into") if old in retired}
        for note, base in resolved_links(stores, "depends_on"):
            # What rested on a duplicate rests on the memory that it was merged into.
            *_, base = base, *reachable([base], lambda old: [merged[old]] if old in merged else [])
            if base not in self.bases[note]:
                self.bases[note].append(base)
                self.dependents[base].append(note)
        # What each memory depends on that is no longer in the vault.
        self.missing = dangling_links(stores, "depends_on")
        fallen = retired & self.dependents.keys()
        self.stale = {*self.missing, *self.built_on([*self.missing, *fallen])}

    @classmethod
    def of(cls, stores: Stores) -> "Graph":
        return stores.memo("graph", lambda: cls(stores))

    def built_on(self, notes: Iterable[int]) -> list[int]:
        """All that depends on these, directly or not, nearest first."""
        return list(reachable(notes, lambda note: self.dependents.get(note, [])))

    def under(self, notes: Iterable[int]) -> list[int]:
        """All that these depend on, directly or not, nearest first."""
        return list(reachable(notes, lambda note: self.bases.get(note, [])))

    def bases_today(self, note: int) -> list[int]:
        """What a new version of this memory rests on: its bases' newest versions that hold."""
        unfit = {note, *self.built_on([note]), *out_of_force(self._stores), *self.stale}
        bases, after = self.bases.get(note, []), successors(self._stores)
        versions = [*bases, *reachable(bases, lambda old: after.get(old, []))]
        return [version for version in versions if version not in unfit]

    def cycle(self) -> list[int]:
        """The notes of a cycle, if someone has typed one."""
        try:
            TopologicalSorter(self.bases).prepare()
        except CycleError as error:
            return list(error.args[1][1:])
        return []
