"""Which memories in force contradict or restate each other. Worked out as they are indexed, however
they were written, and from their words alone, so that every machine finds the same pairs."""

import json
import operator
import re
from collections.abc import Callable, Iterator, Sequence

from hive_brain.core.dates import local_day
from hive_brain.index.catalog import Catalog, Stored
from hive_brain.index.entry import key_of, scope_of
from hive_brain.index.memory.duplicates import claim_text, own_title, says_the_same
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.index.memory.nearest import SentenceTable, sentences_of
from hive_brain.index.pair_store import Pair, Sentences
from hive_brain.index.stores import Stores
from hive_brain.language import vocabulary as english
from hive_brain.language.analyzer import analyze, words
from hive_brain.language.claims import SENTENCES_COMPARED, Verdict, compare, read_claim
from hive_brain.notes.model import EARLIER_PROJECTS, Note, fold

_NOTES_PER_COMMIT = 500
FAR_APART_IN_CONFIDENCE = 0.45
_TELLING_IN_A_TITLE = re.compile(r"[^\W\d]{4,}|\d{4}-\d\d-\d\d")


def review(stores: Stores, should_stop: Callable[[], bool]) -> None:
    """Compare each memory in force with its nearest in the same project, where those changed."""
    catalog, store = stores.catalog, stores.catalog.pair_store
    merged = _merged_scopes(catalog)
    if (grouping := json.dumps(merged, sort_keys=True)) != (catalog.meta("scopes") or "{}"):
        store.remove(catalog.memories())
        catalog.set_meta("scopes", grouping)
    store.remove(retired := out_of_force(stores))
    for batch in _batches(list(store.unlisted() - retired), should_stop):
        notes = catalog.notes(batch)
        scopes = [scope_of(stored.note.first("project")) for stored in notes]
        store.add(
            [
                (s.id, merged.get(scope, scope), _sentences(s.note))
                for s, scope in zip(notes, scopes, strict=True)
            ]
        )
    for scope in store.scopes_due():
        if not should_stop():
            _review_project(catalog, scope, should_stop)
    if not should_stop():
        stores.mark_reviewed()


def nearest_memories(catalog: Catalog, note: Note) -> list[Stored]:
    """The memories in force in a note's project that are most like it. It need not be stored."""
    names = [note.first("project"), *note.properties.get(EARLIER_PROJECTS, ())]
    merged = _merged_scopes(catalog)
    listed = catalog.pair_store.sentences(merged.get(s, s) for s in map(scope_of, names))
    table = SentenceTable(Sentences._make(map(operator.add, listed, _sentences(note))))
    return catalog.notes(table.nearest(key_of(note.path))[0])


def judge(note: Note, other: Note) -> Verdict | None:
    """Whether two memories contradict or restate each other, in either order. None if neither."""
    verdict = compare(read_claim(claim_text(note)), read_claim(claim_text(other)))
    if not verdict or not note.memory or not other.memory or _are_siblings(note, other):
        return None
    if verdict.is_conflict:
        return verdict
    if not says_the_same(note, other):
        return None
    if note.memory.confidence is not None and other.memory.confidence is not None:
        low, high = sorted((note.memory.confidence, other.memory.confidence))
        if high - low >= FAR_APART_IN_CONFIDENCE:
            return Verdict(True, f"far apart in confidence: {low:g} and {high:g}")
    # The same thing can happen twice, and that it happened is no instruction.
    days = {local_day(n.created.start) for n in (note, other) if n.created}
    is_another_event = note.memory.type == "event" and len(days) > 1
    return None if is_another_event or note.memory.type != other.memory.type else verdict


def names_to_join(catalog: Catalog, projects: Sequence[str]) -> list[str]:
    """Those of a project's earlier names whose memories are not yet compared with the first's."""
    merged = _merged_scopes(catalog)
    by_scope = {merged.get(scope_of(name), scope_of(name)): name for name in reversed(projects)}
    others = [(scope, name) for scope, name in by_scope.items() if name != projects[0]]
    return [name for scope, name in others if catalog.pair_store.has_scope(scope)]


def _merged_scopes(catalog: Catalog) -> dict[str, str]:
    """One scope for all names of a project that has had several, as its memories tell."""
    groups: dict[str, set[str]] = {}
    for stored in catalog.notes(catalog.with_facet(f".{EARLIER_PROJECTS}")):
        names = [stored.note.first("project"), *stored.note.properties[EARLIER_PROJECTS]]
        group = set().union(*(groups.get(scope, {scope}) for scope in map(scope_of, names)))
        groups |= dict.fromkeys(group, group)
    return {scope: min(group) for scope, group in groups.items()}


def _review_project(catalog: Catalog, scope: str, should_stop: Callable[[], bool]) -> None:
    store = catalog.pair_store
    table, new = SentenceTable(store.sentences([scope])), store.due(scope, only_new=True)
    displacing = new if table.has_bars() else []  # In a fresh index all are due anyway.
    store.displace(scope, set().union(*map(table.displaced_by, displacing)))
    for batch in _batches(store.due(scope), should_stop):
        found = {note: table.nearest(note) for note in batch}
        pairs = [(note, other) for note, (others, _) in found.items() for other in others]
        known = store.verdicts(batch)
        unknown = set(map(_ordered, pairs)) - known.keys()
        notes = {s.id: s.note for s in catalog.notes(note for pair in unknown for note in pair)}
        known |= {(a, b): judge(notes[a], notes[b]) or (None, None) for a, b in unknown}
        bars = {note: bars for note, (_, bars) in found.items()}
        store.record(bars, {pair: known[_ordered(pair)] for pair in pairs})


def _sentences(note: Note) -> Sentences:
    statements = read_claim(claim_text(note))[:SENTENCES_COMPARED]
    return sentences_of(key_of(note.path), statements, set(analyze(own_title(note) or "")))


def _ordered(pair: Pair) -> Pair:
    return min(pair), max(pair)


def _batches(notes: list[int], should_stop: Callable[[], bool]) -> Iterator[list[int]]:
    for start in range(0, len(notes), _NOTES_PER_COMMIT):
        if not should_stop():
            yield notes[start : start + _NOTES_PER_COMMIT]


def _are_siblings(first: Note, second: Note) -> bool:
    """Whether only titles tell two subjects apart, as "Staging pool" and "Production pool" do."""
    titles = [{fold(word) for word in words(note.title)} for note in (first, second)]
    own = [
        {
            w
            for w in mine - theirs
            if _TELLING_IN_A_TITLE.fullmatch(w) and w not in fold(claim_text(note))
        }
        - english.ORDINALS
        for note, mine, theirs in ((first, titles[0], titles[1]), (second, titles[1], titles[0]))
    ]
    return bool(titles[0] & titles[1]) and all(own)
