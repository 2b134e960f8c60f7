"""The notes and earlier findings that a prompt calls for, though nobody asked for them."""

import re
from collections.abc import Collection

from hive_brain.conversations.model import source_path
from hive_brain.conversations.projects import projects_at
from hive_brain.hive import Hive
from hive_brain.hooks.call import Told
from hive_brain.hooks.quoting import with_sources
from hive_brain.index.entry import facet_value
from hive_brain.index.memory.links import memory_id
from hive_brain.language.analyzer import analyze
from hive_brain.language.common_words import common_terms
from hive_brain.language.everyday_words import EVERYDAY, SMALL_TALK
from hive_brain.notes.model import JOURNAL_TYPE, MACHINE_ID
from hive_brain.projects.names import project_names
from hive_brain.recall.marks import Marks
from hive_brain.recall.pack import Pick, pack, picks
from hive_brain.recall.requests import Question
from hive_brain.recall.search import search
from hive_brain.recall.selection import select_exchanges

_ABOUT_THE_TEAM = re.compile(r"\b(?:our|(?:do|did|should) we)\b", re.IGNORECASE)

TOKENS = 300
_NOTES_RANKED = 8
# On the starter notes, whose project does not exist.
_EXAMPLE_TAG = "hive-example"


def is_small_talk(prompt: str) -> bool:
    """Whether a prompt has no words but such as "ok", "thanks" and "go ahead"."""
    return SMALL_TALK.issuperset(_terms(prompt))


def subject_of(prompt: str) -> set[str]:
    """The terms that say what a prompt is about.

    Everyday words count only in a question about the team, such as "how do we run the tests".
    """
    terms = _terms(prompt)
    return terms if len(terms) > 1 and _ABOUT_THE_TEAM.search(prompt) else terms - EVERYDAY


def _terms(prompt: str) -> set[str]:
    return set(analyze(prompt)) - common_terms(prompt)


def notes_for_prompt(
    hive: Hive, told: Told, question: Question, without: Collection[str]
) -> tuple[str, tuple[str, ...]]:
    """A quoted answer pack of what the conversation has not had, and its notes' paths.

    For most prompts both are empty.
    """
    subject = subject_of(question.q)
    # A search would wait for the first scan, and the person for the search.
    if not subject or not hive.indexer.scanned.is_set():
        return "", ()
    made_up = hive.catalog.notes(hive.catalog.having_tag(_EXAMPLE_TAG))
    without = [*without, *(stored.note.path for stored in made_up)]
    without += _journal_not_offered(hive, question.cwd or "")
    here = projects_at(hive.history, question.cwd or "")
    exchanges = select_exchanges(hive, question, here, but_for=told.conversation)
    result = search(hive, question, _NOTES_RANKED, without, exchanges=exchanges)
    offered = [
        pick
        for found in filter(None, (result.found, result.history))
        for pick in picks(found.ranking, found.judge.worth_offering(subject))
    ]
    if not (new := told.take_new(offered, _what_it_says)):
        return "", ()
    text, cited = pack(new, TOKENS, Marks(hive, question))
    hive.last_used.mark(memory_id(hive.catalog, s.note) for s, _ in cited if s.note.memory)
    sources = [(source_path(stored.note), line) for stored, line in cited]
    return with_sources(text, sources), tuple(path for path, _ in sources)


def _what_it_says(pick: Pick) -> tuple[str, str]:
    return pick.source.note.path, pick.source.note.passages[pick.position].text


def _journal_not_offered(hive: Hive, cwd: str) -> list[str]:
    """The journal's notes on other projects, and this machine's own, for which there is history."""

    def paths() -> list[str]:
        catalog = hive.catalog
        ids = catalog.having(".type", JOURNAL_TYPE)
        here = catalog.having_any(".project", map(facet_value, names)) if ids else set()
        offered = here - catalog.having(f".{MACHINE_ID}", hive.machine_id) if here else here
        hidden = ids - offered
        return [path for id, path in catalog.paths().items() if id in hidden] if hidden else []

    names = project_names(cwd)
    return hive.stores.memo(f"journal not offered in {names}", paths)
