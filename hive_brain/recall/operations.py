"""The operations `recall` and `answer`."""

from collections.abc import Collection

from msgspec.structs import asdict

from hive_brain.conversations.model import source_path
from hive_brain.core.dates import local_day
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.memory.links import memory_id
from hive_brain.language.tokens import estimate_tokens
from hive_brain.recall.blend import Match, best_matches, evidence
from hive_brain.recall.excerpt import excerpt, highlights
from hive_brain.recall.marks import Marks
from hive_brain.recall.pack import pack
from hive_brain.recall.requests import (
    AnswerReply,
    AnswerRequest,
    Hit,
    RecallReply,
    RecallRequest,
    Source,
)
from hive_brain.recall.search import search
from hive_brain.recall.selection import select_history
from hive_brain.vault.names import obsidian_uri

NOTHING_FOUND = "The vault has nothing that answers this."
_NOTES_IN_A_PACK = 8


def recall(
    hive: Hive, request: RecallRequest, without: Collection[str] = (), *, with_history: bool = True
) -> RecallReply:
    """The notes and conversations that match a query, best first, each with its best passage."""
    exchanges = select_history(hive, request) if with_history else None
    result = search(hive, request, request.limit, without, exchanges=exchanges)
    matches, marks = best_matches(result, request.limit), Marks(hive, request)
    hits = [_hit(hive, match, marks, explain=request.explain) for match in matches]
    hive.last_used.mark(hit.id or hit.path for hit in hits if hit.type)
    corrections = matches[0].found.ranking.query.corrections if matches else {}
    return RecallReply(
        request.q, result.tier, hive.via, result.semantic, result.notice, corrections, hits
    )


def answer(hive: Hive, request: AnswerRequest, *, with_history: bool = True) -> AnswerReply:
    """The best evidence for a question, with citations, within a token budget."""
    exchanges = select_history(hive, request) if with_history else None
    result = search(hive, request, _NOTES_IN_A_PACK, exchanges=exchanges)
    text, spans, sources = NOTHING_FOUND, [], []
    if withheld := hive.indexer.why_withheld:
        text = f"The vault cannot answer: {withheld}."
    if offered := evidence(result, request.budget):
        marks = Marks(hive, request)
        text, cited = pack(offered, request.budget, marks)
        hive.last_used.mark(memory_id(hive.catalog, s.note) for s, _ in cited if s.note.memory)
        spans = highlights(text, offered[0].query.forms())
        sources = [_source(hive, stored, line, marks) for stored, line in cited]
    tier, _, _, semantic, notice = result
    tokens = estimate_tokens(text)
    return AnswerReply(
        text, spans, tokens, bool(sources), tier, hive.via, semantic, notice, sources
    )


def _source(hive: Hive, stored: Stored, line: int, marks: Marks) -> Source:
    note, id = stored.note, stored.note.conversation
    conversation = hive.history.get(id) if id else None
    return Source(
        path=source_path(note),
        line=line,
        title=conversation.title if conversation else note.title,
        date=local_day(stored.date),
        agent=note.memory.agent if note.memory else id and note.first("agent"),
        project=note.first("project"),
        conversation=id,
        changed_files=marks.changed_files(stored),
        stale=marks.is_stale(stored),
        disputed=bool(marks.rivals(stored)),
        uri="" if id else obsidian_uri(hive.dirs.vault, note.path),
    )


def _hit(hive: Hive, match: Match, marks: Marks, *, explain: bool) -> Hit:
    ranking, index = match.found.ranking, match.passage
    stored, passage = ranking.pool.note(index), ranking.pool.passage(index)
    memory = stored.note.memory
    text, spans, line = excerpt(passage, ranking.query.forms())
    return Hit(
        **asdict(_source(hive, stored, line, marks)),
        heading=passage.heading,
        excerpt=text,
        highlights=spans,
        score=round(ranking.source_score(index), 2),
        type=memory.type if memory else None,
        id=memory_id(hive.catalog, stored.note) if memory and memory.id else None,
        explain=ranking.explain(index) if explain else None,
    )
