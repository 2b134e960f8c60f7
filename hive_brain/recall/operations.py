"""The operations `recall` and `answer`."""

from collections.abc import Collection

from hive_brain.core.dates import local_day
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.memory.links import memory_id
from hive_brain.language.tokens import estimate_tokens
from hive_brain.recall.excerpt import excerpt, highlights
from hive_brain.recall.marks import Marks
from hive_brain.recall.pack import pack
from hive_brain.recall.ranker import Ranking
from hive_brain.recall.requests import (
    AnswerReply,
    AnswerRequest,
    Hit,
    RecallReply,
    RecallRequest,
    Source,
)
from hive_brain.recall.search import search
from hive_brain.vault.names import obsidian_uri

NOTHING_FOUND = "The vault has nothing that answers this."
_NOTES_IN_A_PACK = 8


def recall(hive: Hive, request: RecallRequest, without: Collection[str] = ()) -> RecallReply:
    """The notes that match a query, best first, each with its best passage."""
    tier, found, semantic, notice = search(hive, request, request.limit, without)
    reply = RecallReply(request.q, tier, hive.via, semantic, notice, {}, [])
    if found:
        ranking = found.ranking
        reply.corrections = ranking.query.corrections
        best = ranking.best_of_each_note(request.limit)
        reply.hits = [_hit(hive, ranking, passage, request) for passage in best]
        hive.last_used.mark(hit.id or hit.path for hit in reply.hits if hit.type)
    return reply


def answer(hive: Hive, request: AnswerRequest) -> AnswerReply:
    """The best evidence for a question, with citations, within a token budget."""
    tier, found, semantic, notice = search(hive, request, _NOTES_IN_A_PACK)
    text, spans, sources = NOTHING_FOUND, [], []
    if withheld := hive.indexer.why_withheld:
        text = f"The vault cannot answer: {withheld}."
    if found and found.judge.is_covered():
        marks = Marks(hive.stores, request)
        text, cited = pack(found.ranking, request.budget, marks)
        hive.last_used.mark(memory_id(hive.catalog, s.note) for s, _ in cited if s.note.memory)
        spans = highlights(text, found.ranking.query.forms())
        sources = [_source(hive, stored, line, marks) for stored, line in cited]
    tokens = estimate_tokens(text)
    return AnswerReply(
        text, spans, tokens, bool(sources), tier, hive.via, semantic, notice, sources
    )


def _source(hive: Hive, stored: Stored, line: int, marks: Marks) -> Source:
    return Source(
        path=stored.note.path,
        line=line,
        title=stored.note.title,
        date=local_day(stored.date),
        stale=marks.is_stale(stored),
        disputed=bool(marks.rivals(stored)),
        uri=obsidian_uri(hive.dirs.vault, stored.note.path),
    )


def _hit(hive: Hive, ranking: Ranking, index: int, request: RecallRequest) -> Hit:
    stored, passage = ranking.pool.note(index), ranking.pool.passage(index)
    note = stored.note
    marks = Marks(hive.stores, request)
    text, spans, line = excerpt(passage, ranking.query.forms())
    return Hit(
        path=note.path,
        title=note.title,
        heading=passage.heading,
        line=line,
        excerpt=text,
        highlights=spans,
        score=round(ranking.note_score(index), 2),
        date=local_day(stored.date),
        type=note.memory.type if note.memory else None,
        id=memory_id(hive.catalog, note) if note.memory and note.memory.id else None,
        stale=marks.is_stale(stored),
        disputed=bool(marks.rivals(stored)),
        uri=obsidian_uri(hive.dirs.vault, note.path),
        explain=ranking.explain(index) if request.explain else None,
        agent=note.memory.agent if note.memory else None,
    )
