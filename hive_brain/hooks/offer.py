"""The notes that a prompt calls for, though nobody asked for them."""

from collections.abc import Collection

from hive_brain.hive import Hive
from hive_brain.hooks.conversation import Conversation
from hive_brain.hooks.frame import with_sources
from hive_brain.hooks.subject import subject_of
from hive_brain.memory.links import memory_id
from hive_brain.memory.standing import Standing
from hive_brain.recall.pack import pack
from hive_brain.recall.requests import Question
from hive_brain.recall.search import search

TOKENS = 300
_NOTES_RANKED = 8
# On the starter notes, whose project does not exist.
_EXAMPLE_TAG = "hive-example"


def offer(
    hive: Hive, conversation: Conversation, question: Question, without: Collection[str]
) -> tuple[str, tuple[str, ...]]:
    """A framed pack of what the conversation has not had, and its notes. Mostly nothing."""
    subject = subject_of(question.q)
    # A search would wait for the first scan, and the person for the search.
    if not subject or not hive.indexer.scanned.is_set():
        return "", ()
    made_up = hive.catalog.notes(hive.catalog.having_tag(_EXAMPLE_TAG))
    without = [*without, *(stored.note.path for stored in made_up)]
    if not (found := search(hive, question, _NOTES_RANKED, without).found):
        return "", ()
    pool = found.ranking.pool
    passages = conversation.take_new(
        found.judge.worth_offering(subject),
        lambda passage: (pool.note(passage).note.path, pool.passage(passage).text),
    )
    if not passages:
        return "", ()
    text, cited = pack(found.ranking, TOKENS, Standing(hive.stores, question), passages)
    hive.usage.note(memory_id(hive.catalog, s.note) for s, _ in cited if s.note.memory)
    sources = [(stored.note.path, line) for stored, line in cited]
    return with_sources(text, sources), tuple(path for path, _ in sources)
