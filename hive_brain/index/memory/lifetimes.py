"""When each memory stopped holding. Derived from the notes alone, however they were written."""

from collections.abc import Callable, Iterable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import groupby

from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.memory.bookkeeping import bookkeeping_on
from hive_brain.index.memory.links import resolved_links, subjects_of_bookkeeping
from hive_brain.index.stores import Stores

Replacement = tuple[int, int]


def out_of_force(stores: Stores, as_of: float | None = None) -> set[int]:
    """The memories that are superseded or archived now, or were at that time."""
    if as_of is None:
        return stores.memo("out of force", lambda: {*_marked(stores), *_dated_ends(stores)})
    ends = _dated_ends(stores).copy()
    # With no successor to date it by, a memory ended when it was last changed.
    for stored in stores.catalog.notes(_marked(stores) - ends.keys()):
        ends[stored.id] = _last_updated(stores, stored) or stores.catalog.modified(stored.id)
    return {note for note, end in ends.items() if end <= as_of}


def replacements(stores: Stores) -> set[Replacement]:
    """(old, new) for each memory that another replaced, from the links on either side."""

    def read() -> set[Replacement]:
        links = _versions(stores) | set(resolved_links(stores, "superseded_by"))
        if circular := _undecided(stores, links):
            # Of memories that were chosen over each other, one that was made active again holds.
            active = stores.catalog.having("status", "active")
            links -= {(old, new) for old, new in circular if old in active and new not in active}
        return links

    return stores.memo("replacements", read)


def successors(stores: Stores) -> dict[int, list[int]]:
    """For each memory, the versions just after it."""
    return stores.memo("successors", lambda: _grouped(replacements(stores)))


def predecessors(stores: Stores) -> dict[int, list[int]]:
    """For each memory, the versions just before it."""
    return stores.memo("predecessors", lambda: _grouped(p[::-1] for p in replacements(stores)))


def standoffs(stores: Stores) -> set[Replacement]:
    """The replacements in which machines settled a conflict in opposite ways. Both sides hold."""
    return stores.memo("standoffs", lambda: _undecided(stores, replacements(stores)))


def reachable(starts: Iterable[int], step: Callable[[int], Iterable[int]]) -> Iterator[int]:
    """All that steps lead to from these, nearest first."""
    queue, seen = list(starts), set()
    for note in queue:
        for other in step(note):
            if other not in seen:
                seen.add(other)
                queue.append(other)
                yield other


def _versions(stores: Stores) -> set[Replacement]:
    def read() -> set[Replacement]:
        return {(old, new) for new, old in resolved_links(stores, "supersedes")}

    return stores.memo("versions", read)


def _undecided(stores: Stores, links: set[Replacement]) -> set[Replacement]:
    """The links at which circles are opened: verdicts first, as a new version is no opinion."""
    circular = _circular(links)
    return circular and circular - _versions(stores) | _circular(circular & _versions(stores))


def _grouped(links: Iterable[Replacement]) -> dict[int, list[int]]:
    return {note: [to for _, to in own] for note, own in groupby(sorted(links), lambda p: p[0])}


def _circular(links: set[Replacement]) -> set[Replacement]:
    after = _grouped(links)
    try:
        TopologicalSorter(after).prepare()
    except CycleError:
        return {(a, b) for a, b in links if a in reachable([b], lambda note: after.get(note, []))}
    return set()


def _marked(stores: Stores) -> set[int]:
    superseded = stores.catalog.having("status", "superseded")
    superseded -= {old for old, _ in standoffs(stores)}
    return superseded | stores.catalog.having("status", "archived")


def _last_updated(stores: Stores, stored: Stored) -> float | None:
    notes = [stored.note, *bookkeeping_on(stores, stored.id)]
    return max((note.updated.start for note in notes if note.updated), default=None)


def _dated_ends(stores: Stores) -> dict[int, float]:
    def read() -> dict[int, float]:
        replaced = replacements(stores) - standoffs(stores)
        dates = stores.catalog.dates(new for _, new in replaced)
        ends: dict[int, float] = {}
        for old, new in sorted(replaced, key=lambda pair: -dates[pair[1]].start):
            ends[old] = dates[new].start
        # The loser of a conflict held until that was settled, not until the winner was written.
        subjects = subjects_of_bookkeeping(stores)
        losers = {subjects.get(note, note) for note in stores.catalog.with_facet(".lost")}
        for stored in stores.catalog.notes(note for note in ends if note in losers):
            ends[stored.id] = _last_updated(stores, stored) or ends[stored.id]
        return dict(_ended_by_key(stores.catalog, _marked(stores), ends)) | ends

    return stores.memo("memory ends", read)


def _ended_by_key(
    catalog: Catalog, marked: set[int], ends: dict[int, float]
) -> Iterator[tuple[int, float]]:
    """The memories that a later one of their key ended, each with the time.

    A memory typed by hand replaces earlier ones of its key. One with an id names those it replaces,
    so an earlier one that it does not name came from another machine: a conflict. And one typed on
    the same day, with no time, that it does not name came after it.
    """
    # Only a `created` date orders memories: a file's time changes with every sync and typo fix.
    for rows in catalog.dated_sharing_a_key():
        rows.sort(key=lambda row: row.created.end)
        while rows and rows[-1].note in marked and rows[-1].note not in ends:
            rows.pop()
        # The first and the last moment at which each may have been typed.
        by_hand = [
            (date.start, min(date.end, ends.get(note, date.start if note in marked else date.end)))
            for note, date, has_id in rows
            if not has_id
        ]
        for note, created, has_id in rows:
            later = [first for first, last in by_hand if (last if has_id else first) > created.end]
            if later:
                yield note, max(min(later), created.start)
