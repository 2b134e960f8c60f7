"""Finds procedures that keep coming up, among memories and runs, and keeps their skills fresh."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from hive_aeon.lookup.matching import telling_words
from hive_aeon.skills.compose import SECTION_OF_TYPE, STEPS
from hive_aeon.skills.fuse import Fused, Reword, fuse_skill
from hive_aeon.skills.library import describe_skill, skill_path, vault_skills
from hive_aeon.skills.sources import proven_workflows
from hive_aeon.workflows.library import describe_workflows, load_workflows
from hive_aeon.workflows.machines import writes_shared_notes
from hive_aeon.workflows.step import Kinds
from hive_brain.core.errors import NotFoundError, WriteRefusedError
from hive_brain.hive import Hive
from hive_brain.index.memory.lifetimes import out_of_force
from hive_brain.language.analyzer import words
from hive_brain.notes.model import Note
from hive_brain.vault.journal import Act

# A procedure recurs when this many memories or successful runs are about it.
_TIMES = 3
# It takes this many steps to make a procedure.
_LEAST_STEPS = 2
# A person should be able to read what one pass wrote.
_MOST_NEW_SKILLS = 5
_WORDS_OF_A_TITLE, _WORDS_OF_A_NAME = 10, 2
# They place a step in a procedure, and do not say which.
_ORDERING = frozenset(telling_words("first finally last step always never avoid run"))


def fuse_recurring(
    hive: Hive, kinds: Kinds, act: Act, reword: Reword | None
) -> tuple[list[Fused], list[str]]:
    """Refresh fused skills and add new ones. Gives those, and why others were left alone."""
    hive.wait_until_current()
    fused: list[Fused] = []
    left: list[str] = []

    def fuse(topic: str, name: str) -> list[str]:
        try:
            fused.append(fuse_skill(hive, kinds, topic, name, act, reword))
        except (NotFoundError, WriteRefusedError) as error:
            left.append(str(error))
            return []
        return fused[-1].sources

    elsewhere = _fused_elsewhere(hive, kinds)
    for skill in vault_skills(hive):
        about = describe_skill(skill)
        path = skill_path(about.name)
        if about.topic and skill.path.casefold() == path.casefold() and path not in elsewhere:
            fuse(about.topic, about.name)
    cited = {f"{link}.md" for skill in vault_skills(hive) for link in skill.links}
    # What this duty wrote and is gone, someone has deleted.
    written = set(hive.writer.journal.paths_written(act.what)) | elsewhere
    most = len(fused) + _MOST_NEW_SKILLS
    for topic, paths in _procedures(hive):
        # The first words stay the same while the rest shift with the memories.
        name = " ".join(topic.split()[:_WORDS_OF_A_NAME]) if len(paths) > 1 else topic
        path = skill_path(name)
        if cited.isdisjoint(paths) and path not in written and not hive.writer.exists(path):
            cited.update(fuse(topic, name))
        cited.update(paths)
        if len(fused) >= most:
            break
    return fused, left


def _fused_elsewhere(hive: Hive, kinds: Kinds) -> set[str]:
    """The paths of the skills that a duty keeps up to date on another machine."""
    return {
        skill_path(name)
        for duty in load_workflows(hive, kinds)
        for step in duty.arguments_of("fuse_skill")
        if (name := step.get("name") or step.get("topic")) and words(name)
        if duty.enabled and not writes_shared_notes(hive, duty)
    }


def _procedures(hive: Hive) -> Iterator[tuple[str, list[str]]]:
    """Topics with the paths that gave them, the best supported first."""
    ids = {note for kind in SECTION_OF_TYPE for note in hive.catalog.having(".type", kind)}
    sharing: dict[tuple[str, str], list[Note]] = defaultdict(list)
    for stored in hive.catalog.notes(sorted(ids.difference(out_of_force(hive.stores)))):
        for pair in combinations(sorted(_subject(stored.note)), 2):
            sharing[pair].append(stored.note)
    for _, notes in sorted(sharing.items(), key=lambda item: (-len(item[1]), item[0])):
        steps = [n for n in notes if n.memory and SECTION_OF_TYPE[n.memory.type] == STEPS]
        if len(notes) >= _TIMES and len(steps) >= _LEAST_STEPS:
            yield _topic(notes, steps), [note.path for note in notes]
    for workflow in proven_workflows(hive, describe_workflows(hive.catalog), runs=_TIMES):
        if len(workflow.steps) >= _LEAST_STEPS and telling_words(workflow.name):
            yield workflow.name, [workflow.path]


def _subject(note: Note) -> dict[str, str]:
    """The telling words of a memory's title and, if that is short, of how it begins."""
    opening = next((p.plain for p in note.passages if not p.is_properties), "")
    named = telling_words(f"{note.title} {opening}").items()
    plain = [(term, word) for term, word in named if word.isalpha() and term not in _ORDERING]
    return dict(plain[:_WORDS_OF_A_TITLE])


def _topic(notes: list[Note], steps: list[Note]) -> str:
    """The words that all the notes share, in the order of the step that comes to them soonest."""
    shared = set.intersection(*(set(_subject(note)) for note in notes))
    subject = min(map(_subject, steps), key=lambda s: [term not in shared for term in s])
    return " ".join(dict.fromkeys(word for term, word in subject.items() if term in shared))
