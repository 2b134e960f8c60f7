"""One search from question to ranking, through the tiers."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from hive_brain.core.errors import ModelUnavailableError
from hive_brain.hive import VAULT_IS_MISSING, Hive
from hive_brain.index.engine import Selection
from hive_brain.index.entry import key_of
from hive_brain.index.stores import Stores, lesson_notes
from hive_brain.language.common_words import is_foreign
from hive_brain.language.everyday_words import EVERYDAY
from hive_brain.lessons.visibility import withheld
from hive_brain.projects.names import find_project
from hive_brain.recall.candidates import EXCHANGES_PER_ENGINE, NOTES_PER_ENGINE, propose
from hive_brain.recall.history_judge import HistoryJudge
from hive_brain.recall.judge import Found, Judge
from hive_brain.recall.query import read_query
from hive_brain.recall.ranker import Ranking
from hive_brain.recall.requests import Question, Tier
from hive_brain.recall.selection import select
from hive_brain.semantic.progress import SWITCHED_OFF

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

# A question that comes before the first scan has ended waits this long, then takes what there is.
_FIRST_SCAN_SECONDS = 20
_EXCHANGES_PER_HIT = 2
# In a short history, a word such as "use" would pass for rare.
_EVERYDAY_WEIGHT = 0.5


class Search(NamedTuple):
    tier: Tier
    # In the vault, and in history. None when nothing there is a candidate.
    found: Found | None
    history: Found | None
    semantic: bool
    notice: str | None


def search(
    hive: Hive,
    question: Question,
    count: int,
    without: Collection[str] = (),
    *,
    with_retired: bool = False,
    exchanges: Selection | None = None,
) -> Search:
    """Rank enough notes to fill `count` hits, leaving out the paths in `without`.

    History is searched only if some of its `exchanges` are given.
    """
    hive.indexer.scanned.wait(_FIRST_SCAN_SECONDS)
    hive.wait_for_edits()
    notes = None
    if question.scope != "history":
        notes = _select_notes(hive, question, without, with_retired=with_retired)

    def rank(vectors: "VectorStores | None") -> tuple[Tier, Found | None, Found | None]:
        tier: Tier = "full-vault" if question.scope == "tiered" else question.scope
        found = notes and _rank_notes(hive.stores, question, notes, count, vectors)
        if found and question.scope == "tiered" and found.judge.memories_suffice():
            found.ranking.keep([each.note.memory is not None for each in found.ranking.pool.notes])
            return "agent-memory", found, None
        if exchanges and (stores := hive.indexer.history.stores):
            history = _rank_history(stores, question, exchanges, count, vectors and vectors.history)
            return tier, found, history
        return tier, found, None

    vectors, why_not = _usable_vectors(hive, question.q)
    if vectors and hive.vectors:
        try:
            return Search(*rank(vectors), True, _notice(hive, question))
        except ModelUnavailableError as error:
            why_not = str(error)
            hive.vectors.reopen()  # So that the next query does not wait for it too.
    return Search(*rank(None), False, _notice(hive, question, why_not))


def _select_notes(
    hive: Hive, question: Question, without: Collection[str], *, with_retired: bool
) -> Selection:
    if hive.indexer.why_withheld:  # The notes may not have left the index yet.
        without = [*without, *_all_but_lessons(hive.stores)]
    left_out = {*map(key_of, without), *withheld(hive, question.cwd)}
    selection = select(hive.stores, question, left_out, with_retired=with_retired)
    return _memories_in(hive.stores, selection) if question.scope == "agent-memory" else selection


def _rank_notes(
    stores: Stores,
    question: Question,
    selection: Selection,
    count: int,
    vectors: "VectorStores | None",
) -> Found | None:
    if not (size := stores.passages.count_passages()):
        return None
    query = read_query(question.q, stores, vectors)
    if not question.project:
        here = find_project(question.cwd)
        query.project = (*here.names, *here.short_names)
    count, memories_only = max(count, NOTES_PER_ENGINE), question.scope == "agent-memory"
    ids = propose(stores, vectors, query, selection, count, memories_only=memories_only)
    # Equal scores keep this order, so it must not be an engine's, which depends on past edits.
    if not (notes := stores.catalog.notes(sorted(ids))):
        return None
    return Found(ranking := Ranking(notes, query, vectors), Judge(ranking, size))


def _rank_history(
    stores: Stores,
    question: Question,
    selection: Selection,
    count: int,
    vectors: "VectorStores | None",
) -> Found | None:
    query = read_query(question.q, stores, vectors)
    for term in query.terms:
        term.weight *= _EVERYDAY_WEIGHT if term.text in EVERYDAY else 1
    count = max(count * _EXCHANGES_PER_HIT, EXCHANGES_PER_ENGINE)
    ids = propose(stores, vectors, query, selection, count, memories_only=False)
    if not (exchanges := stores.catalog.notes(ids)):
        return None
    exchanges.sort(key=lambda each: (each.note.conversation, each.note.passages[0].line))
    ranking = Ranking(exchanges, query, vectors)
    return Found(ranking, HistoryJudge(ranking, stores.passages.count_passages()))


def _usable_vectors(hive: Hive, text: str) -> tuple["VectorStores | None", str | None]:
    """The vectors if they can be used for this query, or else the reason why not."""
    if not hive.settings.embeddings.enabled:
        return None, SWITCHED_OFF
    if not hive.vectors:
        return None, "searching by meaning needs the daemon (`hive-brain start`)"
    if not (vectors := hive.vectors.stores):
        return None, hive.vectors.state().detail or "loading the model"
    if vectors.calibration.reads_only_english and is_foreign(text):
        return None, "the embedding model reads only English; config.toml can name another"
    return vectors, None


def _all_but_lessons(stores: Stores) -> list[str]:
    lessons = lesson_notes(stores)
    return [path for path in stores.catalog.stamps() if key_of(path) not in lessons]


def _memories_in(stores: Stores, selection: Selection) -> Selection:
    memories = stores.memo("memories", stores.catalog.memories)
    only = memories if selection.only is None else memories & selection.only
    return Selection(only, selection.without)


def _notice(hive: Hive, question: Question, why_no_vectors: str | None = None) -> str | None:
    notices = hive.indexer.notices()
    if hive.indexer.vault_is_missing:
        notices.append(f"{VAULT_IS_MISSING}, so this is from its last index")
    if not hive.indexer.scanned.is_set():
        notices.append("the first indexing has not ended, so notes may be missing")
    if question.scope in ("tiered", "history") and hive.indexer.history.pending > 1:
        notices.append("history is being indexed, so conversations may be missing")
    elif question.scope == "history" and not hive.indexer.history.stores:
        notices.append("there is no history yet: `hive-brain history import` reads it")
    if why_no_vectors:
        notices.append(f"keywords only: {why_no_vectors}")
    return "; ".join(notices) or None
