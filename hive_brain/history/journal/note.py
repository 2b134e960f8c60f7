"""The text of a journal note: a conversation's summary, and links to the memories it bears on."""

import re
from collections.abc import Sequence
from functools import cached_property

from hive_brain.conversations.model import Conversation, Turn
from hive_brain.history.summary import Summary
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import scope_of
from hive_brain.index.memory.duplicates import claim_text
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.language.analyzer import analyze
from hive_brain.language.common_words import common_terms
from hive_brain.language.everyday_words import EVERYDAY
from hive_brain.memory.edits import timestamp
from hive_brain.memory.reports import bullets, link
from hive_brain.notes.edit_properties import render_properties
from hive_brain.notes.inline import as_code, as_plain_markdown
from hive_brain.notes.model import JOURNAL_TYPE, MACHINE_ID, Note
from hive_brain.notes.sentences import as_title
from hive_brain.projects.names import short_name

NEXT_STEPS = "Next steps"

_LONGEST_TITLE, _LONGEST_REQUEST = 70, 120
_MOST_REQUESTS, _MOST_FILES, _MOST_MEMORIES = 3, 10, 8
# Links and tags count in any property.
_MARKUP = re.compile(r"[\[\]#<%]")
# A memory bears on a conversation whose summary has this share of its terms, at least so many, and
# so many of them no everyday words.
_SHARE_OF_TERMS, _LEAST_TERMS, _LEAST_UNUSUAL = 0.7, 3, 2
_IN_ANY_RULE = EVERYDAY.union(analyze("always never every without prefer avoid"))
_REMEMBERS = re.compile(r"hive-brain (?:remember|evolve)\b")
# How far from a turn of a conversation a memory can still be its doing.
_SECONDS_TO_REMEMBER = 60


def note_text(
    conversation: Conversation, summary: Summary, memories: list[Note], machine_id: str
) -> str:
    """The whole note. Nothing that was said in the conversation acts as markup in it."""
    if (project := conversation.project).startswith("/"):
        project = short_name(project)  # A folder's path is of no use on another machine.
    labels = {"project": project, "branch": conversation.branch, "agent": conversation.agent}
    properties = {
        "type": JOURNAL_TYPE,
        "conversation": conversation.id,
        **{name: _MARKUP.sub("", label) or None for name, label in labels.items()},
        "created": timestamp(conversation.started),
        "updated": timestamp(conversation.ended),
        MACHINE_ID: machine_id,
    }
    later = [as_title(text, _LONGEST_REQUEST) for text in summary.later_requests[-_MOST_REQUESTS:]]
    files = list(map(as_code, summary.files[:_MOST_FILES]))
    links = list(map(link, memories))
    sections = {
        "Goal": as_plain_markdown(summary.goal),
        "Later requests": _list(later),
        "Outcome": as_plain_markdown(summary.outcome),
        "Decisions": _list(summary.decisions),
        NEXT_STEPS: _list(summary.next_steps),
        "Files": bullets(files, len(summary.files)),
        "Memories": bullets(links, 0),
    }
    title = as_plain_markdown(title_of(conversation, summary))
    body = "".join(f"\n## {heading}\n\n{text}\n" for heading, text in sections.items() if text)
    return f"{render_properties(properties)}# {title}\n{body}"


def title_of(conversation: Conversation, summary: Summary) -> str:
    """The name that the conversation was given, or else what it was for."""
    return as_title(conversation.title or summary.goal, _LONGEST_TITLE) or "Conversation"


def _list(items: list[str]) -> str:
    return bullets(list(map(as_plain_markdown, items)), 0)


class Memories:
    """The memories in force, to which notes link."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive
        self._terms: dict[int, set[str]] = {}

    def of(self, conversation: Conversation, turns: Sequence[Turn], summary: Summary) -> list[Note]:
        """Those that a conversation wrote, then those whose words its summary holds."""
        told = [summary.goal, *summary.later_requests, summary.outcome, *summary.decisions]
        said = set(analyze(" ".join([*told, *summary.next_steps])))
        scopes = ("", scope_of(conversation.project))
        near = [stored for scope, stored in self._in_force if scope in scopes]
        from_here = (s for s in near if s.note.first(MACHINE_ID) == self._hive.machine_id)
        wrote = [s for s in from_here if _was_written_in(conversation, turns, s)]
        bearing = [s for s in near if s not in wrote and self._bears_on(s, said)]
        return [stored.note for stored in [*wrote, *bearing][:_MOST_MEMORIES]]

    @cached_property
    def _in_force(self) -> list[tuple[str, Stored]]:
        """Each with its project, the newest first."""
        catalog = self._hive.catalog
        found = catalog.notes(catalog.memories() - out_of_force(self._hive.stores))
        found.sort(key=lambda stored: (-stored.date, stored.note.path))
        return [(scope_of(stored.note.first("project")), stored) for stored in found]

    def _bears_on(self, memory: Stored, said: set[str]) -> bool:
        if memory.id not in self._terms:
            claim = claim_text(memory.note)
            self._terms[memory.id] = set(analyze(claim)) - common_terms(claim)
        shared = (terms := self._terms[memory.id]) & said
        is_most = len(shared) >= max(_LEAST_TERMS, _SHARE_OF_TERMS * len(terms))
        return is_most and len(shared - _IN_ANY_RULE) >= _LEAST_UNUSUAL


def _was_written_in(conversation: Conversation, turns: Sequence[Turn], memory: Stored) -> bool:
    """A memory does not name its conversation, but its time and its agent or command tell."""
    if not conversation.started - 1 <= memory.date <= conversation.ended + _SECONDS_TO_REMEMBER:
        return False
    near = [turn for turn in turns if abs(turn.at - memory.date) <= _SECONDS_TO_REMEMBER]
    if memory.note.first("agent") == conversation.agent:
        return bool(near)
    return any(turn.kind == "command" and _REMEMBERS.search(turn.text) for turn in near)
