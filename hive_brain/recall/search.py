"""One search from question to ranking, through the tiers."""

from collections.abc import Collection
from typing import NamedTuple

from hive_brain.hive import VAULT_IS_MISSING, Hive
from hive_brain.recall.candidates import propose
from hive_brain.recall.query import read_query
from hive_brain.recall.ranker import Ranking
from hive_brain.recall.requests import Question, Tier
from hive_brain.recall.selection import Selection, select
from hive_brain.semantic.state import SWITCHED_OFF

# A question that comes before the first scan has ended waits this long, then takes what there is.
_FIRST_SCAN_SECONDS = 20
_MEMORY_RANKS = 5
_MEMORY_MARGIN = 0.5


class Search(NamedTuple):
    tier: Tier
    # None when no note is a candidate.
    ranking: Ranking | None
    semantic: bool
    notice: str | None


def search(hive: Hive, question: Question, count: int, without: Collection[str] = ()) -> Search:
    """Rank enough notes to fill `count` hits, leaving out the paths in `without`."""
    hive.indexer.scanned.wait(_FIRST_SCAN_SECONDS)
    hive.wait_for_edits()
    stores = hive.stores
    selection = select(stores, question, without)
    vectors = hive.vectors.stores if hive.vectors else None
    vector = vectors.embedder.query(question.q) if vectors else None
    query = read_query(question.q, stores, vector)

    def rank(tier: Tier) -> Search:
        within = _memories_in(hive, selection) if tier == "agent-memory" else selection
        ids = propose(stores, vectors, query, within, count, memories_only=tier == "agent-memory")
        notes = stores.catalog.notes(ids) if query.terms else []
        ranking = Ranking(notes, query, vectors) if notes else None
        return Search(tier, ranking, vector is not None, _notice(hive, vector is not None))

    if question.scope != "tiered":
        return rank(question.scope)
    vault = rank("full-vault")
    return rank("agent-memory") if _memories_answer(vault.ranking) else vault


def _memories_in(hive: Hive, selection: Selection) -> Selection:
    memories = hive.stores.memo("memories", hive.catalog.memories)
    only = memories if selection.only is None else memories & selection.only
    return Selection(only, selection.without)


def _memories_answer(ranking: Ranking | None) -> bool:
    """Memories win when one of them answers, and no other note does so clearly better."""
    if not ranking:
        return False
    best = ranking.best_of_each_note(_MEMORY_RANKS)
    return any(
        ranking.pool.note(passage).entry.note.memory
        and ranking.answers(passage)
        and ranking.scores[passage] >= ranking.scores[best[0]] - _MEMORY_MARGIN
        for passage in best
    )


def _notice(hive: Hive, semantic: bool) -> str | None:
    notices = []
    if hive.indexer.vault_is_missing:
        notices.append(f"{VAULT_IS_MISSING}, so this is from its last index")
    if not hive.indexer.scanned.is_set():
        notices.append("the first indexing has not ended, so notes may be missing")
    if not hive.settings.embeddings.enabled:
        notices.append(f"keywords only: {SWITCHED_OFF}")
    elif not hive.vectors:
        notices.append("keywords only: searching by meaning needs the daemon (`hive-brain start`)")
    elif not semantic:
        notices.append(f"keywords only: {hive.vectors.state().detail}")
    return "; ".join(notices) or None
