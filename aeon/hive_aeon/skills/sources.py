"""Gathers what the vault knows on a topic: sound memories, parts of notes, and proven workflows."""

from collections.abc import Collection
from typing import NamedTuple

from hive_aeon.fusion.matching import telling_words, term_set
from hive_aeon.fusion.parts.vault import workflow_parts
from hive_aeon.library import workflow_notes
from hive_aeon.skills.library import skill_ids
from hive_aeon.skills.proven import Proven, proven_workflows
from hive_brain.hive import Hive
from hive_brain.index.catalog import Stored
from hive_brain.index.entry import key_of
from hive_brain.memory.standing import Standing
from hive_brain.notes.model import Note, Passage
from hive_brain.recall.requests import Question, Scope
from hive_brain.recall.search import search

_MOST: dict[Scope, int] = {"agent-memory": 20, "full-vault": 3}
_CANDIDATES = 60
_MOST_WORKFLOWS = 3


class Excerpt(NamedTuple):
    note: Note
    passages: list[Passage]


class Sources(NamedTuple):
    excerpts: list[Excerpt]
    workflows: list[Proven]

    def titles(self) -> dict[str, str]:
        """By path."""
        titles = {note.path: note.title for note, _ in self.excerpts}
        return titles | {workflow.path: workflow.name for workflow in self.workflows}


def gather(hive: Hive, topic: str, skill_path: str) -> Sources:
    derived = _derived_paths(hive)
    cited = _still_cited(hive, skill_path)
    excerpts = [e for scope in _MOST for e in _excerpts(hive, topic, scope, derived, cited)]
    # In the order they were learned, which does not shift with the ranking.
    excerpts.sort(key=lambda excerpt: (excerpt.note.created or 0, excerpt.note.path))
    about = [p for p in workflow_parts(hive) if _share(topic, f"{p.name} {p.summary}") > 0.5]
    return Sources(excerpts, proven_workflows(hive, about, runs=1)[:_MOST_WORKFLOWS])


def _excerpts(
    hive: Hive, topic: str, scope: Scope, without: Collection[str], cited: set[str]
) -> list[Excerpt]:
    question = Question(q=topic, scope=scope)
    _, found, is_semantic, _ = search(hive, question, _CANDIDATES, without)
    if not found:
        return []
    standing, pool = Standing(hive.stores, question), found.ranking.pool
    excerpts = []
    for best in found.ranking.best_of_each_note(_CANDIDATES):
        stored = pool.note(best)
        if bool(stored.note.memory) != (scope == "agent-memory") or standing.marks(stored):
            continue
        passages = _on_topic(topic, stored)
        share = _share(topic, " ".join([stored.note.title, *map(_words, passages)]))
        is_near = found.judge.answers(best) and bool(is_semantic or share) and stored.note.memory
        if passages and (share > 0.5 or is_near or stored.note.path[:-3] in cited):
            excerpts.append(Excerpt(stored.note, passages))
    return excerpts[: _MOST[scope]]


def _on_topic(topic: str, stored: Stored) -> list[Passage]:
    """All of a memory or of a note named for the topic; of another note, the fitting sections."""
    note = stored.note
    passages = [passage for passage in note.passages if not passage.is_properties]
    if note.memory or _share(topic, note.title) > 0.5:
        return passages
    sections = [p for p in passages if _share(topic, " ".join(p.headings)) > 0.5]
    return sections or [p for p in passages if _share(topic, f"{note.title} {_words(p)}") == 1]


def _words(passage: Passage) -> str:
    return " ".join([*passage.headings, passage.text])


def _share(topic: str, text: str) -> float:
    """How much of the topic a text names.

    The first word is needed: rotating the billing service's keys is no part of releasing it.
    """
    wanted, held = list(telling_words(topic) or term_set(topic)), term_set(text)
    return len(held.intersection(wanted)) / len(wanted) if wanted and wanted[0] in held else 0


def _derived_paths(hive: Hive) -> set[str]:
    """Skills, workflows and their reports. A skill that quoted these would feed on itself."""
    workflows = [stored.note.path for stored in hive.catalog.notes(workflow_notes(hive))]
    written = {path for own in workflows for path in hive.writer.journal.paths_written(own)}
    notes = hive.catalog.notes([*skill_ids(hive), *map(key_of, written)])
    return {*workflows, *(stored.note.path for stored in notes if not stored.note.memory)}


def _still_cited(hive: Hive, skill_path: str) -> set[str]:
    """The skill's sources that have not changed since. They stay, however the ranking drifts."""
    modified = hive.catalog.modified
    return {
        link
        for skill in hive.catalog.notes([key_of(skill_path)])
        for link in skill.note.links
        if modified(key_of(f"{link}.md")) <= modified(skill.id)
    }
