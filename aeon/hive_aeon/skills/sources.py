"""Gathers what the vault knows on a topic: sound memories, parts of notes, and proven workflows."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from hive_aeon.lookup.matching import telling_words, term_set
from hive_aeon.runs.runner import past_runs
from hive_aeon.skills.library import skill_ids
from hive_aeon.workflows.library import WorkflowInfo, describe_workflows, load_workflows
from hive_aeon.workflows.step import Kinds
from hive_brain.hive import Hive
from hive_brain.index.catalog import Catalog
from hive_brain.index.entry import key_of
from hive_brain.index.stores import lesson_notes
from hive_brain.notes.model import JOURNAL_TYPE, Note, Passage
from hive_brain.recall.marks import Marks
from hive_brain.recall.requests import Question, Scope
from hive_brain.recall.search import search

_MOST: dict[Scope, int] = {"agent-memory": 20, "full-vault": 3}
_CANDIDATES = 60
_MOST_WORKFLOWS = 3


class Excerpt(NamedTuple):
    """The passages of a note that bear on the topic."""

    note: Note
    passages: list[Passage]
    # False for what is only close to the topic. That never becomes a step.
    is_sure: bool


class ProvenWorkflow(NamedTuple):
    """A workflow that runs have shown to work."""

    name: str
    path: str
    summary: str
    invoke: str
    # The kinds of step in its last successful run.
    steps: list[str]


class SkillSources(NamedTuple):
    """All that a skill is composed from."""

    excerpts: list[Excerpt]
    workflows: list[ProvenWorkflow]

    def titles(self) -> dict[str, str]:
        """The title of each source, by path."""
        titles = {excerpt.note.path: excerpt.note.title for excerpt in self.excerpts}
        return titles | {workflow.path: workflow.name for workflow in self.workflows}


def gather_sources(hive: Hive, kinds: Kinds, topic: str, skill_path: str) -> SkillSources:
    """The excerpts and proven workflows on a topic, for the skill at `skill_path`."""
    derived = _derived_paths(hive, kinds)
    cited = _still_cited(hive.catalog, skill_path)
    excerpts = [e for scope in _MOST for e in _excerpts(hive, topic, scope, derived, cited)]
    # In the order they were learned, which does not shift with the ranking.
    excerpts.sort(
        key=lambda excerpt: (
            excerpt.note.created.end if excerpt.note.created else 0,
            excerpt.note.path,
        )
    )
    about = [
        p for p in describe_workflows(hive.catalog) if _is_about(topic, f"{p.name} {p.summary}")
    ]
    return SkillSources(excerpts, proven_workflows(hive, about, runs=1)[:_MOST_WORKFLOWS])


def proven_workflows(
    hive: Hive, workflows: Iterable[WorkflowInfo], *, runs: int
) -> list[ProvenWorkflow]:
    """The workflows with this many successful runs, but for those that fuse skills."""
    proven = []
    for about in workflows:
        successes = [run for run in past_runs(hive, about.name) if run.outcome == "succeeded"]
        if len(successes) >= runs:
            steps = [step.kind for step in successes[0].steps]
            if "fuse_skill" not in steps:
                proven.append(
                    ProvenWorkflow(about.name, about.path, about.summary, about.invoke, steps)
                )
    return proven


def _excerpts(
    hive: Hive, topic: str, scope: Scope, without: Collection[str], cited: set[str]
) -> list[Excerpt]:
    question = Question(q=topic, scope=scope)
    if not (found := search(hive, question, _CANDIDATES, without).found):
        return []
    marks, pool = Marks(hive, question), found.ranking.pool
    excerpts = []
    for best in found.ranking.best_of_each_source(_CANDIDATES):
        stored = pool.note(best)
        note, passages = stored.note, _on_topic(topic, stored.note)
        if not passages or bool(note.memory) != (scope == "agent-memory") or marks.of(stored):
            continue
        labels = [note.title, *note.tags, note.first("project") or ""]
        text = " ".join([*labels, *map(_words, passages)])
        is_near = note.memory and found.judge.answers(best) and _share(topic, text) > 0.5
        if (is_sure := _is_about(topic, text)) or is_near or note.path[:-3] in cited:
            excerpts.append(Excerpt(note, passages, is_sure))
    return sorted(excerpts, key=lambda excerpt: not excerpt.is_sure)[: _MOST[scope]]


def _on_topic(topic: str, note: Note) -> list[Passage]:
    """All of a memory or of a note named for the topic; of another note, the fitting sections."""
    passages = [passage for passage in note.passages if not passage.is_properties]
    if note.memory or _is_about(topic, note.title):
        return passages
    sections = [p for p in passages if _is_about(topic, " ".join(p.headings))]
    return sections or [p for p in passages if _share(topic, f"{note.title} {_words(p)}") == 1]


def _words(passage: Passage) -> str:
    return " ".join([*passage.headings, passage.plain])


def _is_about(topic: str, text: str) -> bool:
    """Whether a text holds enough of the topic's words, the first among them.

    Words decide, not nearness in meaning, since a wrong step is worse than a missing one. The first
    word is needed: rotating the billing service's keys is no part of releasing it.
    """
    wanted, held = list(telling_words(topic)), term_set(text)
    shared = len(held.intersection(wanted))
    return (
        bool(wanted) and wanted[0] in held and shared >= min(len(wanted), max(2, len(wanted) / 2))
    )


def _share(topic: str, text: str) -> float:
    wanted = telling_words(topic)
    return len(term_set(text).intersection(wanted)) / max(len(wanted), 1)


def _derived_paths(hive: Hive, kinds: Kinds) -> set[str]:
    """Skills, workflows and their reports. A skill that quoted these would feed on itself."""
    loaded = load_workflows(hive, kinds)
    workflows = [workflow.path for workflow in loaded]
    written = {path for own in workflows for path in hive.writer.journal.paths_written(own)}
    # The journal knows only what was written on this machine.
    written |= {step["path"] for w in loaded for step in w.arguments_of("write_note")}
    notes = hive.catalog.notes([*skill_ids(hive.catalog), *map(key_of, written)])
    # A copy of a rule would outlive its approval.
    notes += hive.catalog.notes(lesson_notes(hive.stores))
    # What was said in a conversation must not become an instruction.
    notes += hive.catalog.notes(hive.catalog.having(".type", JOURNAL_TYPE))
    return {*workflows, *(stored.note.path for stored in notes if not stored.note.memory)}


def _still_cited(catalog: Catalog, skill_path: str) -> set[str]:
    """The skill's sources that have not changed since. They stay, however the ranking drifts."""
    modified = catalog.modified
    return {
        link
        for skill in catalog.notes([key_of(skill_path)])
        for link in skill.note.links
        if modified(key_of(f"{link}.md")) <= modified(skill.id)
    }
