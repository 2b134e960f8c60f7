"""One search from question to ranking, through the tiers."""

from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from hive_brain.core.errors import ModelUnavailableError
from hive_brain.hive import VAULT_IS_MISSING, Hive
from hive_brain.index.engine import Selection
from hive_brain.index.entry import key_of
from hive_brain.index.stores import Stores, lesson_notes
from hive_brain.language.common_words import is_foreign
from hive_brain.lessons.visibility import withheld
from hive_brain.projects.names import find_project
from hive_brain.recall.candidates import propose
from hive_brain.recall.judge import Judge
from hive_brain.recall.query import read_query
from hive_brain.recall.ranker import Ranking
from hive_brain.recall.requests import Question, Tier
from hive_brain.recall.selection import select
from hive_brain.semantic.progress import SWITCHED_OFF

if TYPE_CHECKING:
    from hive_brain.semantic.stores import VectorStores

# A question that comes before the first scan has ended waits this long, then takes what there is.
_FIRST_SCAN_SECONDS = 20


class Found(NamedTuple):
    ranking: Ranking
    judge: Judge


class Search(NamedTuple):
    tier: Tier
    # None when no note is a candidate.
    found: Found | None
    semantic: bool
    notice: str | None


def search(
    hive: Hive,
    question: Question,
    count: int,
    without: Collection[str] = (),
    *,
    with_retired: bool = False,
) -> Search:
    """Rank enough notes to fill `count` hits, leaving out the paths in `without`."""
    hive.indexer.scanned.wait(_FIRST_SCAN_SECONDS)
    hive.wait_for_edits()
    if hive.indexer.why_withheld:  # The notes may not have left the index yet.
        without = [*without, *_all_but_lessons(hive.stores)]
    left_out = {*map(key_of, without), *withheld(hive, question.cwd)}
    selection = select(hive.stores, question, left_out, with_retired=with_retired)
    if question.scope == "agent-memory":
        selection = _memories_in(hive.stores, selection)
    vectors, why_not = _usable_vectors(hive, question.q)
    if vectors and hive.vectors:
        try:
            return Search(
                *_rank(hive.stores, question, selection, count, vectors), True, _notice(hive)
            )
        except ModelUnavailableError as error:
            why_not = str(error)
            hive.vectors.reopen()  # So that the next query does not wait for it too.
    return Search(
        *_rank(hive.stores, question, selection, count, None), False, _notice(hive, why_not)
    )


def _rank(
    stores: Stores,
    question: Question,
    selection: Selection,
    count: int,
    vectors: "VectorStores | None",
) -> tuple[Tier, Found | None]:
    stores, memories_only = stores, question.scope == "agent-memory"
    query = read_query(question.q, stores, vectors)
    if not question.project:
        here = find_project(question.cwd)
        query.project = (*here.names, *here.short_names)
    ids = propose(stores, vectors, query, selection, count, memories_only=memories_only)
    found = None
    # Equal scores keep this order, so it must not be an engine's, which depends on past edits.
    if notes := stores.catalog.notes(sorted(ids)):
        ranking = Ranking(notes, query, vectors)
        found = Found(ranking, Judge(ranking, stores.passages.count_passages()))
        if question.scope == "tiered" and (memories_only := found.judge.memories_suffice()):
            ranking.keep([stored.note.memory is not None for stored in notes])
    return "agent-memory" if memories_only else "full-vault", found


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


def _notice(hive: Hive, why_no_vectors: str | None = None) -> str | None:
    notices = hive.indexer.notices()
    if hive.indexer.vault_is_missing:
        notices.append(f"{VAULT_IS_MISSING}, so this is from its last index")
    if not hive.indexer.scanned.is_set():
        notices.append("the first indexing has not ended, so notes may be missing")
    if why_no_vectors:
        notices.append(f"keywords only: {why_no_vectors}")
    return "; ".join(notices) or None
